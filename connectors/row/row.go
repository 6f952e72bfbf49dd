// Package row is the record of a job that does not know its columns until it
// runs. Every format that names its columns reads and writes it.
package row

import (
	"fmt"
	"slices"
)

// Row is ordered, named values. Rows of one flow may differ in their columns and
// in the kinds of their values. The zero Row has no columns.
type Row struct {
	columns Columns
	values  []Value
}

// New makes a row that keeps values. It panics unless there is one for each column.
func New(columns Columns, values ...Value) Row {
	if len(values) != columns.Len() {
		panic(fmt.Sprintf("row.New: %d values for %d columns", len(values), columns.Len()))
	}
	return Row{columns, slices.Clip(values)}
}

// Columns names the row's values.
func (r Row) Columns() Columns { return r.columns }

// Values are the row's own, not a copy.
func (r Row) Values() []Value { return r.values }

// Get is the first value of that name, or null if there is none.
func (r Row) Get(name string) Value {
	if i := r.columns.Index(name); i >= 0 {
		return r.values[i]
	}
	return Value{}
}

// Equal reports whether the rows have the same columns, in order, and equal values.
func (r Row) Equal(other Row) bool {
	return r.columns == other.columns && slices.EqualFunc(r.values, other.values, Value.Equal)
}

// String is the row as a JSON object.
func (r Row) String() string { return Nested(r).String() }
