package columnar

import (
	"errors"
	"io"
	"reflect"

	"github.com/sluice-engine/sluice/connectors/format"
)

// BulkRows is the most rows that a reader puts in one record of many.
const BulkRows = 64 << 10

// Bulk converts a record that holds many rows. Such a record is a struct with
// a blank field whose type is its Bulk. So a format needs neither to import the
// record's package nor a method that users would see.
type Bulk[T any] interface {
	// Pack copies some rows.
	Pack(table Type, v *Vector, from, to int) (T, error)
	// Unpack lends the rows to use, a few at a time. It calls it at least once if there are columns.
	Unpack(record T, use func(table Type, v *Vector) error) error
}

func bulkOf[T any]() (bulk Bulk[T], ok bool) {
	for t, i := reflect.TypeFor[T](), 0; !ok && t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		if t.Field(i).Name == "_" {
			bulk, ok = reflect.Zero(t.Field(i).Type).Interface().(Bulk[T])
		}
	}
	return bulk, ok
}

type bulkBinding[T any] struct {
	Bulk[T]
	names []string
}

func (b bulkBinding[T]) Reading(table Type) (Reading[T], error) {
	table, err := selectSupported(table, b.names)
	return Reading[T]{table, func(_ string, rows Scanner) format.Reader[T] {
		return &bulkReader[T]{Scanner: rows, bulk: b.Bulk, table: table, rows: new(NewVector(table))}
	}}, err
}

type bulkReader[T any] struct {
	Scanner
	bulk  Bulk[T]
	table Type
	rows  *Vector
	next  int
}

// ErrNoRows is what a Scanner returns once, before io.EOF, for a file with no rows.
// A record of many rows can still say what the columns are.
var ErrNoRows = errors.New("the file has no rows")

func (r *bulkReader[T]) Read(dst []T) (_ int, err error) {
	if r.next == r.rows.Len {
		switch v, err := r.Next(BulkRows); {
		case err == nil:
			r.rows, r.next = v, 0
		case !errors.Is(err, ErrNoRows):
			r.next = r.rows.Len
			return 0, err
		case len(r.table.Fields) == 0:
			return 0, io.EOF
		}
	}
	// Strings that a dictionary holds once may be far larger side by side.
	from, to := r.next, r.rows.Len
	for to-from > 1 && r.rows.Weight(from, to) > 4*BatchBytes {
		to = from + (to-from)/2
	}
	if dst[0], err = r.bulk.Pack(r.table, r.rows, from, to); err != nil {
		return 0, err
	}
	r.next = to
	return 1, nil
}

func (r *bulkReader[T]) Rest() format.Part { return r.Scanner.Rest(r.rows.Len - r.next) }

func (b bulkBinding[T]) NewWriter(sink Sink) (format.Writer[T], error) {
	return &bulkWriter[T]{bulk: b.Bulk, sink: sink}, nil
}

type bulkWriter[T any] struct {
	bulk Bulk[T]
	sink Sink
	err  error
}

func (w *bulkWriter[T]) Write(batch []T) error {
	for i := 0; i < len(batch) && w.err == nil; i++ {
		w.err = w.bulk.Unpack(batch[i], w.sink.Write)
	}
	return w.err
}

func (w *bulkWriter[T]) Close() error {
	if w.err != nil {
		return w.err
	}
	return w.sink.Close()
}
