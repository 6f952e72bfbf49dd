package columnar

import (
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/internal/control"
)

// Sink writes one file.
type Sink interface {
	// Gather is how many bytes are worth gathering for each Write.
	Gather() int
	// Write is lent some rows, or none. The first rows set the file's columns, and
	// the others must have the same. A call with none sets them only if no rows ever come.
	Write(table Type, v *Vector) error
	// Close ends the file. If there was no Write, it has no columns.
	Close() error
}

// writer gathers records in a vector.
type writer[T any] struct {
	sink   Sink
	table  Type
	encode func(v *Vector, batch []T) error
	rows   Vector
	weight int
	err    error
}

func newWriter[T any](sink Sink, table Type, encode func(*Vector, []T) error) format.Writer[T] {
	return &writer[T]{sink: sink, table: table, encode: encode, rows: NewVector(table)}
}

func (w *writer[T]) Write(batch []T) error {
	if w.err != nil || len(batch) == 0 {
		return w.err
	}
	before := w.rows.Len
	if err := w.encode(&w.rows, batch); err != nil {
		w.err = control.Permanent(err)
	} else if w.weight += w.rows.Weight(before, w.rows.Len); w.weight >= w.sink.Gather() {
		w.flush()
	}
	return w.err
}

func (w *writer[T]) flush() {
	w.err = w.sink.Write(w.table, &w.rows)
	w.rows.Reset()
	w.weight = 0
}

func (w *writer[T]) Close() error {
	if w.err == nil {
		w.flush()
	}
	if w.err != nil {
		return w.err
	}
	return w.sink.Close()
}
