package convert

import (
	"fmt"
	"io"

	"github.com/sluice-engine/sluice/connectors/arrow"
	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/connectors/row"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
	op "github.com/sluice-engine/sluice/operators"
)

func (j *job) writeCSV(env *dataflow.Env) {
	pieces, out := withColumns(env, j, j.readPieces(env, j.rowPiecesOf), "Fill columns", newFiller), csv.Rows(j.csvFlags)
	if !kafka.IsAddress(j.output) {
		endpoint.Write(pieces, j.output, csvPieces{out, j.csvFlags}, j.ioFlags)
		return
	}
	endpoint.Write(op.FlatMap(pieces, func(p piece, emit func(row.Row)) {
		for _, r := range p.Rows {
			emit(r)
		}
	}), j.output, out, j.ioFlags)
}

// newFiller returns what gives every row the columns of shape, if that has any.
func newFiller(shape *arrow.Shape) func(piece) (piece, error) {
	all, places := shape.Columns(), map[string][]int{}
	for i, name := range all.Names() {
		places[name] = append(places[name], i)
	}
	return func(p piece) (_ piece, err error) {
		if all.Len() == 0 {
			return p, nil
		} else if p.isHeader() {
			return piece{Header: all}, nil
		}
		rows := make([]row.Row, len(p.Rows))
		for i := 0; i < len(rows) && err == nil; i++ {
			rows[i], err = fill(p.Rows[i], all, places)
		}
		return piece{Rows: rows}, err
	}
}

func fill(r row.Row, all row.Columns, places map[string][]int) (row.Row, error) {
	if r.Columns() == all {
		return r, nil
	}
	values, taken := make([]row.Value, all.Len()), make([]bool, all.Len())
	for i, value := range r.Values() {
		free := places[r.Columns().Name(i)]
		for len(free) > 0 && taken[free[0]] {
			free = free[1:]
		}
		if len(free) == 0 {
			return r, fmt.Errorf("the rows have too many different columns for a table: %d, and then %.100q", all.Len(), r.Columns().Name(i))
		}
		values[free[0]], taken[free[0]] = value, true
	}
	return row.New(all, values...), nil
}

// csvPieces writes the columns of a file's first piece as its header.
type csvPieces struct {
	format.Output[row.Row]
	flags csv.Option
}

func (c csvPieces) Create(w io.Writer) (format.Writer[piece], error) {
	return &csvWriter{out: w, flags: c.flags}, nil
}

type csvWriter struct {
	out   io.Writer
	flags csv.Option
	rows  format.Writer[row.Row] // nil before the first piece
}

func (w *csvWriter) Write(pieces []piece) (err error) {
	for i := 0; i < len(pieces) && err == nil; i++ {
		if w.rows == nil {
			options := []csv.Option{w.flags}
			if pieces[i].isHeader() {
				options = append(options, csv.Columns(pieces[i].Header.Names()...))
			}
			w.rows, err = csv.Rows(options...).Create(w.out)
		}
		if err == nil {
			err = w.rows.Write(pieces[i].Rows)
		}
	}
	return err
}

func (w *csvWriter) Close() error {
	if w.rows == nil {
		return nil
	}
	return w.rows.Close()
}
