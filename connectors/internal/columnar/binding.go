package columnar

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/row"
)

// Binding turns vectors into records of type T, and back.
type Binding[T any] interface {
	// Reading plans how to read one part of a file that has these columns.
	Reading(table Type) (Reading[T], error)
	NewWriter(sink Sink) (format.Writer[T], error)
}

// Reading is the plan for one reader.
type Reading[T any] struct {
	// Columns are those to scan.
	Columns Type
	Open    func(file string, rows Scanner) format.Reader[T]
}

// Bind returns the binding of a struct or a single value, whose tags have the key
// given, of row.Row, or of a type with a Bulk. Only the last two take names of columns.
func Bind[T any](key string, names []string) (Binding[T], error) {
	t := reflect.TypeFor[T]()
	if rows, ok := any(rowBinding{names}).(Binding[T]); ok {
		return rows, nil
	} else if bulk, ok := bulkOf[T](); ok {
		return bulkBinding[T]{bulk, names}, nil
	} else if len(names) > 0 {
		return nil, errors.New(key + ": Columns is for untyped records: a struct's fields say which columns it needs")
	}
	root, err := compiler{key}.record(t)
	if err != nil {
		return nil, fmt.Errorf("%s: %v cannot be a row: %w", key, t, err)
	}
	return structBinding[T]{root}, nil
}

var _ Binding[row.Row] = rowBinding{}

type structBinding[T any] struct{ root *field }

func (b structBinding[T]) Reading(table Type) (Reading[T], error) {
	if err := b.root.lacking(unmarshaler); err != nil {
		return Reading[T]{}, fmt.Errorf("%v cannot be read: %w", b.root.value, err)
	}
	d, err := newDecoder(b.root, table, "")
	if err != nil && len(table.Fields) > 0 { // A file with no columns has no rows either.
		return Reading[T]{}, err
	}
	var owners []unsafe.Pointer
	return rowByRow(d.source, func(v *Vector, dst []T) (faults []fault) {
		clear(dst)
		owners = addresses(owners, dst)
		d.decode(v, owners, &faults)
		slices.SortStableFunc(faults, func(a, b fault) int { return a.index - b.index })
		return slices.CompactFunc(faults, func(a, b fault) bool { return a.index == b.index })
	}), nil
}

func (b structBinding[T]) NewWriter(sink Sink) (format.Writer[T], error) {
	if err := b.root.lacking(marshaler); err != nil {
		return nil, fmt.Errorf("%v cannot be written: %w", b.root.value, err)
	}
	e := newEncoder(b.root, "")
	var owners []unsafe.Pointer
	return newWriter(sink, b.root.column, func(v *Vector, batch []T) error {
		owners = addresses(owners, batch)
		return e.encode(v, owners)
	}), nil
}
