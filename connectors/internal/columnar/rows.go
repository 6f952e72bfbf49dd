package columnar

import (
	"strconv"

	"github.com/sluice-engine/sluice/connectors/row"
)

type rowBinding struct{ names []string }

func (b rowBinding) Reading(table Type) (Reading[row.Row], error) {
	table, err := selectSupported(table, b.names)
	columns := row.NewColumns(table.Names()...)
	return rowByRow(table, func(v *Vector, dst []row.Row) []fault {
		width, cells := len(table.Fields), cellsOf(&table, v)
		for i := range dst {
			dst[i] = row.New(columns, cells[i*width:][:width]...)
		}
		return nil
	}), err
}

// cellsOf returns the fields of some structs, one struct after another.
func cellsOf(t *Type, v *Vector) []row.Value {
	cells := make([]row.Value, v.Len*len(t.Fields))
	for i := range min(len(t.Fields), len(cells)) {
		fillValues(cells[i:], len(t.Fields), &t.Fields[i], &v.Children[i])
	}
	return cells
}

func valuesOf(t *Type, v *Vector) []row.Value {
	values := make([]row.Value, v.Len)
	fillValues(values, 1, t, v)
	return values
}

func fillValues(dst []row.Value, stride int, t *Type, v *Vector) {
	valueAt := valueMaker(t, v)
	for i := range v.Len {
		if !v.IsNull(i) {
			dst[i*stride] = valueAt(i)
		}
	}
}

func decimalValue(text string) row.Value {
	value, _ := row.Decimal(text) // It was spelled here.
	return value
}

func valueMaker(t *Type, v *Vector) func(i int) row.Value {
	switch t.Kind {
	case Bool:
		return func(i int) row.Value { return row.Bool(v.Ints[i] != 0) }
	case Int, Uint:
		return func(i int) row.Value {
			if t.Kind == Uint && v.Ints[i] < 0 {
				return decimalValue(strconv.FormatUint(uint64(v.Ints[i]), 10))
			}
			return row.Int(v.Ints[i])
		}
	case Float:
		return func(i int) row.Value { return row.Float(v.Floats[i]) }
	case Decimal:
		return func(i int) row.Value { return decimalValue(v.textAt(t, i)) }
	case String:
		return func(i int) row.Value { return row.Text(v.Strings[i]) }
	case Bytes:
		return func(i int) row.Value { return row.Bytes(BytesOf(v.Strings[i])) }
	case Timestamp:
		return func(i int) row.Value { return row.Time(v.timeAt(t, i)) }
	case Duration:
		return func(i int) row.Value {
			if d, err := v.durationAt(t, i); err == nil {
				return row.Text(d.String())
			}
			return row.Text(strconv.FormatInt(v.Ints[i], 10) + unitNames[t.Unit])
		}
	case List, Map, Struct:
		return nestedMaker(t, v)
	}
	return func(i int) row.Value { return row.Text(v.textAt(t, i)) }
}

func nestedMaker(t *Type, v *Vector) func(i int) row.Value {
	if t.Kind == Struct {
		columns, width, cells := row.NewColumns(t.Names()...), len(t.Fields), cellsOf(t, v)
		return func(i int) row.Value { return row.Nested(row.New(columns, cells[i*width:][:width]...)) }
	}
	items := valuesOf(&t.Fields[0], &v.Children[0])
	if t.Kind == List {
		return func(i int) row.Value { return row.List(items[v.Offsets[i]:v.Offsets[i+1]]...) }
	}
	values := valuesOf(&t.Fields[1], &v.Children[1])
	var names []string
	return func(i int) row.Value {
		from, to := v.Items(i)
		names = names[:0]
		for _, key := range items[from:to] {
			names = append(names, key.String())
		}
		return row.Nested(row.New(row.NewColumns(names...), values[from:to]...))
	}
}
