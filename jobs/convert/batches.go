package convert

import (
	"slices"

	"github.com/sluice-engine/sluice/connectors/arrow"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/connectors/parquet"
	"github.com/sluice-engine/sluice/connectors/row"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// A piece is some rows of a text file, or a batch, which keeps the types of its file.
type piece struct {
	Rows  []row.Row
	Batch arrow.Batch
}

// batches returns the input as batches.
func (j *job) batches(env *dataflow.Env) dataflow.DataSet[arrow.Batch] {
	pieces := j.readPieces(env)
	survey := j.survey(env, func() dataflow.DataSet[row.Row] {
		return op.FlatMap(pieces, func(p piece, emit func(row.Row)) {
			for _, r := range p.Rows {
				emit(r)
			}
		})
	})
	options := []dataflow.Option{dataflow.Name("Make batches")}
	if survey != nil {
		options = append(options, op.Uses(survey))
	}
	return op.MapWith(pieces, func(s *dataflow.Subtask) (_ func(piece) (arrow.Batch, error), err error) {
		shape, rows := &arrow.Shape{}, s.Counter("rows") // The job's records are batches.
		if survey != nil {
			shape, err = shapeOf(survey, s)
		}
		return func(p piece) (arrow.Batch, error) {
			if rows.Add(int64(len(p.Rows)) + p.Batch.Record().NumRows()); len(p.Rows) == 0 {
				return p.Batch, nil
			} else if survey == nil {
				shape.Add(p.Rows[0]) // It is CSV, whose rows are all alike.
			}
			batch, err := shape.Pack(p.Rows)
			if err != nil {
				err = dataflow.Permanent(err)
			}
			return batch, err
		}, err
	}, options...)
}

func (j *job) readPieces(env *dataflow.Env) dataflow.DataSet[piece] {
	if !kafka.IsAddress(j.input) {
		return read(env, j, j.piecesOf)
	}
	return op.MapBatches(read(env, j, j.rowsOf), func(rows []row.Row, emit func(piece)) { emit(piece{Rows: slices.Clone(rows)}) })
}

func (j *job) piecesOf(k kind) format.Input[piece] {
	if !k.isColumnar() {
		return pieces[row.Row]{j.rowsOf(k), 4096, func(rows []row.Row) piece { return piece{Rows: slices.Clone(rows)} }}
	}
	var batches format.Input[arrow.Batch] = arrow.Batches()
	if k == kindParquet {
		batches = parquet.Of[arrow.Batch]()
	}
	return pieces[arrow.Batch]{batches, 1, func(one []arrow.Batch) piece { return piece{Batch: one[0]} }}
}

// pieces makes one piece of each read of up to size records.
type pieces[T any] struct {
	format.Input[T]
	size int
	wrap func([]T) piece
}

func (p pieces[T]) Open(file format.File, part format.Part) (format.Reader[piece], error) {
	r, err := p.Input.Open(file, part)
	return &pieceReader[T]{r, make([]T, p.size), p.wrap}, err
}

type pieceReader[T any] struct {
	format.Reader[T]
	records []T
	wrap    func([]T) piece
}

func (r *pieceReader[T]) Read(dst []piece) (int, error) {
	n, err := r.Reader.Read(r.records)
	if n > 0 {
		dst[0] = r.wrap(r.records[:n])
	}
	return min(n, 1), err
}
