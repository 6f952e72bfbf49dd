package arrow

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v14/arrow"
	"github.com/apache/arrow/go/v14/arrow/array"
	"github.com/apache/arrow/go/v14/arrow/memory"

	"github.com/sluice-engine/sluice/connectors/internal/columnar"
)

// recordOf copies some rows of a vector.
func recordOf(table columnar.Type, v *columnar.Vector, from, to int) (arrow.Record, error) {
	fields := fieldsFor(table.Fields)
	columns := make([]arrow.Array, len(fields))
	for i, field := range fields {
		data, err := dataOf(&table.Fields[i], field.Type, &v.Children[i], from, to)
		if err != nil {
			return nil, fmt.Errorf("column %.200q: %w", field.Name, err)
		}
		columns[i] = array.MakeFromData(data)
	}
	return array.NewRecord(arrow.NewSchema(fields, nil), columns, int64(to-from)), nil
}

func dataOf(t *columnar.Type, dataType arrow.DataType, v *columnar.Vector, from, to int) (_ arrow.ArrayData, err error) {
	if t.Kind == columnar.Null {
		return array.NewData(dataType, to-from, []*memory.Buffer{nil}, nil, to-from, 0), nil
	}
	buffers, nulls := []*memory.Buffer{nil}, 0
	if t.Nullable && len(v.Nulls) > 0 && slices.Contains(v.Nulls[from:to], true) {
		valid, count := bitmapOf(v.Nulls[from:to], false)
		buffers[0], nulls = memory.NewBufferBytes(valid), to-from-count
	}
	var children []arrow.ArrayData
	var contents [][]byte
	switch t.Kind {
	case columnar.Struct:
		children, err = childrenOf(t, dataType, v, from, to)
	case columnar.List, columnar.Map:
		first, last := int(v.Offsets[from]), int(v.Offsets[to])
		ends := slices.Clone(v.Offsets[from : to+1])
		for i := range ends {
			ends[i] -= int32(first)
		}
		if contents = [][]byte{view[byte](ends)}; t.Kind == columnar.List {
			children, err = childrenOf(t, dataType, v, first, last)
			break
		}
		entry := dataType.(*arrow.MapType).Elem()
		if children, err = childrenOf(t, entry, v, first, last); err == nil && children[0].NullN() > 0 {
			err = errors.New("a map has a null key")
		} else if err == nil {
			children = []arrow.ArrayData{array.NewData(entry, last-first, []*memory.Buffer{nil}, children, 0, 0)}
		}
	default:
		contents, err = scalarsOf(t, dataType, v, from, to)
	}
	if err != nil {
		return nil, err
	}
	for _, content := range contents {
		buffers = append(buffers, memory.NewBufferBytes(content))
	}
	return array.NewData(dataType, to-from, buffers, children, nulls, 0), nil
}

func childrenOf(t *columnar.Type, dataType arrow.DataType, v *columnar.Vector, from, to int) (children []arrow.ArrayData, _ error) {
	for i, field := range dataType.(arrow.NestedType).Fields() {
		child, err := dataOf(&t.Fields[i], field.Type, &v.Children[i], from, to)
		if err != nil {
			return nil, err
		}
		children = append(children, child)
	}
	return children, nil
}

// bitmapOf sets a bit for each value that is the one given.
func bitmapOf[T comparable](values []T, set T) (bitmap []byte, count int) {
	bitmap = make([]byte, (len(values)+7)/8)
	for i, value := range values {
		if value == set {
			bitmap[i/8] |= 1 << (i % 8)
			count++
		}
	}
	return bitmap, count
}

func scalarsOf(t *columnar.Type, dataType arrow.DataType, v *columnar.Vector, from, to int) ([][]byte, error) {
	if _, varies := dataType.(arrow.BinaryDataType); varies {
		return stringsOf(v.Strings[from:to])
	}
	var content []byte
	switch width := bitsOf(dataType) / 8; {
	case t.Kind == columnar.Bool:
		content, _ = bitmapOf(v.Ints[from:to], 1)
	case t.Kind == columnar.Decimal:
		content = make([]byte, (to-from)*width)
		for i := from; i < to; i++ {
			value := content[(i-from)*width:][:width]
			if !v.PutTwosComplement(value, i) {
				return nil, fmt.Errorf("a value is out of range for %v", t)
			}
			slices.Reverse(value)
		}
	case t.Kind > columnar.Float:
		content = make([]byte, (to-from)*width)
		for i, s := range v.Strings[from:to] {
			copy(content[i*width:][:width], s)
		}
	case t.Kind == columnar.Float && width == 4:
		content = narrowed[float32](v.Floats[from:to])
	case t.Kind == columnar.Float:
		content = view[byte](slices.Clone(v.Floats[from:to]))
	case width == 1:
		content = narrowed[int8](v.Ints[from:to])
	case width == 2:
		content = narrowed[int16](v.Ints[from:to])
	case width == 4:
		content = narrowed[int32](v.Ints[from:to])
	default:
		content = view[byte](slices.Clone(v.Ints[from:to]))
	}
	return [][]byte{content}, nil
}

func narrowed[To int8 | int16 | int32 | float32, From int64 | float64](values []From) []byte {
	narrow := make([]To, len(values))
	for i, value := range values {
		narrow[i] = To(value)
	}
	return view[byte](narrow)
}

func stringsOf(values []string) ([][]byte, error) {
	ends, size := make([]int32, len(values)+1), 0
	for i, s := range values {
		size += len(s)
		ends[i+1] = int32(size)
	}
	if size > math.MaxInt32 {
		return nil, tooLarge(int64(size))
	}
	text := make([]byte, 0, size)
	for _, s := range values {
		text = append(text, s...)
	}
	return [][]byte{view[byte](ends), text}, nil
}
