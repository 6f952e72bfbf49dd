package columnar

import (
	"errors"
	"fmt"
	"time"

	"github.com/sluice-engine/sluice/connectors/row"
)

// RowEncoder appends untyped rows to a vector. A column that a row lacks is null.
type RowEncoder struct {
	Type
	path  string
	names places
	parts []*RowEncoder
}

// NewEncoder returns one for the rows that s has seen, and for others like them.
func (s *Shape) NewEncoder() (*RowEncoder, error) {
	table, err := s.table()
	if err != nil {
		return nil, err
	}
	return newRowEncoder(table, ""), nil
}

func newRowEncoder(t Type, path string) *RowEncoder {
	e := &RowEncoder{Type: t, path: path}
	e.names.of(row.NewColumns(t.Names()...))
	for i, field := range t.Fields {
		e.parts = append(e.parts, newRowEncoder(field, t.Path(path, i)))
	}
	return e
}

// Append fails on a row that does not fit, and then leaves v unusable.
func (e *RowEncoder) Append(v *Vector, rows []row.Row) error {
	if len(e.parts) == 0 && len(rows) > 0 && rows[0].Columns().Len() == 0 {
		return errors.New("rows with no columns cannot be written")
	}
	for _, r := range rows {
		if err := e.appendFields(v, r); err != nil {
			return err
		}
	}
	return nil
}

func (e *RowEncoder) appendFields(v *Vector, r row.Row) error {
	values := r.Values()
	for i, at := range e.names.of(r.Columns()) {
		if at >= len(e.parts) {
			name := Type{Kind: Struct, Fields: []Type{{Name: r.Columns().Name(i)}}}.Path(e.path, 0)
			return fmt.Errorf("column %.200q is in none of the earlier rows, which settled the columns", name)
		}
		if err := e.parts[at].appendValue(&v.Children[at], &values[i]); err != nil {
			return err
		}
	}
	v.Len++
	for i := 0; len(values) < len(e.parts) && i < len(e.parts); i++ {
		if v.Children[i].Len < v.Len {
			v.Children[i].AppendNull(&e.Fields[i])
		}
	}
	return nil
}

func (e *RowEncoder) appendValue(v *Vector, value *row.Value) (err error) {
	kind := value.Kind()
	if kind == row.KindNull {
		v.AppendNull(&e.Type)
		return nil
	}
	v.Nulls = append(v.Nulls, false)
	switch {
	case e.Kind == String:
		err = v.appendString(&e.Type, value.String())
	case e.Kind == Int && kind == row.KindInt:
		v.Ints = append(v.Ints, value.Int())
	case e.Kind == Float && (kind == row.KindFloat || kind == row.KindInt || kind == row.KindDecimal):
		v.Floats = append(v.Floats, value.Float())
	case e.Kind == Decimal && (kind == row.KindDecimal || kind == row.KindInt):
		err = v.appendDecimal(&e.Type, value.String())
	case e.Kind == Bool && kind == row.KindBool:
		if v.Ints = append(v.Ints, 0); value.Bool() {
			v.Ints[v.Len] = 1
		}
	case e.Kind == Bytes && kind == row.KindBytes:
		v.Strings = append(v.Strings, TextOf(value.Bytes()))
	case e.Kind == Timestamp && kind == row.KindTime && time.Duration(value.Time().Nanosecond())%e.Unit == 0:
		err = v.appendTime(&e.Type, value.Time())
	case e.Kind == List && kind == row.KindList:
		return e.appendItems(v, value.List())
	case e.Kind == Struct && kind == row.KindNested:
		return e.appendFields(v, value.Nested())
	default:
		err = fmt.Errorf("the %v %.100s does not fit %.200s, which the earlier rows settled", kind, value, e.Type)
	}
	if v.Len++; err != nil {
		return fmt.Errorf("column %.200q: %w", e.path, err)
	}
	return nil
}

func (e *RowEncoder) appendItems(v *Vector, items []row.Value) error {
	if v.Children[0].Len+len(items) > MaxItems {
		return TooManyItems(e.path)
	}
	for i := range items {
		if err := e.parts[0].appendValue(&v.Children[0], &items[i]); err != nil {
			return err
		}
	}
	v.Len, v.Offsets = v.Len+1, append(v.Offsets, int32(v.Children[0].Len))
	return nil
}
