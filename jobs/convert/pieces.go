package convert

import (
	"io"
	"slices"

	"github.com/sluice-engine/sluice/connectors/arrow"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/connectors/row"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

const pieceRows = 4096

// A piece is one of these: some rows; a batch, which keeps the types of its file; the
// columns of a split that has no rows.
type piece struct {
	Rows   []row.Row
	Batch  arrow.Batch
	Header row.Columns
}

func (p piece) RowCount() int { return len(p.Rows) + p.Batch.RowCount() }

func (p piece) isHeader() bool { return p.Header.Len() > 0 }

// addTo notes the piece's rows, or its header as a row of nulls.
func (p piece) addTo(shape *arrow.Shape) {
	if p.isHeader() {
		shape.Add(row.New(p.Header, make([]row.Value, p.Header.Len())...))
	}
	for _, r := range p.Rows {
		shape.Add(r)
	}
}

func pieceOfRows(rows []row.Row, header row.Columns) piece {
	return piece{Rows: slices.Clone(rows), Header: header}
}

func (j *job) rowPiecesOf(k kind) format.Input[piece] {
	size := pieceRows
	if j.to == kindCSV {
		size /= 8 // Each row may grow to all the columns there are.
	}
	return gathered[row.Row, piece]{j.rowsOf(k), size, pieceOfRows}
}

func (j *job) readPieces(env *dataflow.Env, as func(kind) format.Input[piece]) dataflow.DataSet[piece] {
	if !kafka.IsAddress(j.input) {
		return read(env, j, as)
	}
	return op.MapBatches(read(env, j, j.rowsOf), func(rows []row.Row, emit func(piece)) { emit(piece{Rows: slices.Clone(rows)}) })
}

// gathered makes one P of each read of up to size records, or of the header if there are none.
type gathered[T, P any] struct {
	format.Input[T]
	size int
	wrap func(records []T, header row.Columns) P
}

func (g gathered[T, P]) Open(file format.File, part format.Part) (format.Reader[P], error) {
	r, err := g.Input.Open(file, part)
	return &gatherer[T, P]{Reader: r, records: make([]T, g.size), wrap: g.wrap}, err
}

type gatherer[T, P any] struct {
	format.Reader[T]
	records []T
	wrap    func([]T, row.Columns) P
	begun   bool
}

func (g *gatherer[T, P]) Read(dst []P) (int, error) {
	n, err := g.Reader.Read(g.records)
	var header row.Columns
	if table, ok := g.Reader.(format.TableReader); ok && !g.begun && n == 0 && err == io.EOF { //nolint:errorlint // a wrapped io.EOF is a failure
		header = row.NewColumns(table.ColumnNames()...)
	}
	if n == 0 && header.Len() == 0 {
		return 0, err
	}
	g.begun, dst[0] = true, g.wrap(g.records[:n], header)
	return 1, err
}
