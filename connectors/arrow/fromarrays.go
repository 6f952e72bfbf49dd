package arrow

import (
	"math"
	"slices"

	"github.com/apache/arrow/go/v14/arrow"
	"github.com/apache/arrow/go/v14/arrow/bitutil"

	"github.com/sluice-engine/sluice/connectors/internal/columnar"
)

// fillRows replaces what v holds by some rows of a record, with the columns of table.
func fillRows(v *columnar.Vector, table *columnar.Type, record arrow.Record, from, to int) error {
	v.Reset()
	v.Len = to - from
	for i := range table.Fields {
		if t := &table.Fields[i]; !appendValues(&v.Children[i], t, record.Column(t.Index).Data(), from, to) {
			return columnar.TooManyItems(t.Name)
		}
	}
	return nil
}

// appendValues reports false if v would grow beyond the limit. Its strings are cut from data.
func appendValues(v *columnar.Vector, t *columnar.Type, data arrow.ArrayData, from, to int) bool {
	if v.Len+to-from > columnar.MaxItems {
		return false
	} else if from == to {
		return true
	}
	from, to = from+data.Offset(), to+data.Offset()
	dataType := storageOf(data.DataType())
	if dictionary, ok := dataType.(*arrow.DictionaryType); ok {
		return appendLookedUp(v, t, dictionary, data, from, to)
	}
	v.Len += to - from
	appendNulls(&v.Nulls, data, from, to)
	switch t.Kind {
	case columnar.Unsupported, columnar.Null:
	case columnar.List, columnar.Map:
		ends, items := offsetsOf(data), data.Children()[0]
		first, last := ends.at(from), ends.at(to)
		for i := from + 1; i <= to; i++ {
			v.Offsets = append(v.Offsets, int32(v.Children[0].Len+ends.at(i)-first))
		}
		if t.Kind == columnar.List {
			return appendValues(&v.Children[0], &t.Fields[0], items, first, last)
		}
		data, from, to = items, first+items.Offset(), last+items.Offset()
		fallthrough
	case columnar.Struct:
		for i := range t.Fields {
			if field := &t.Fields[i]; !appendValues(&v.Children[i], field, data.Children()[field.Index], from, to) {
				return false
			}
		}
	case columnar.String, columnar.Bytes, columnar.UUID:
		ends, text := stringsIn(data)
		for i, dst := 0, columnar.Extend(&v.Strings, to-from); i < len(dst); i++ {
			dst[i] = text[ends.at(from+i):ends.at(from+i+1)]
		}
	default:
		appendNumbers(v, dataType, bufferOf(data, 1), from, to)
	}
	return true
}

func stringsIn(data arrow.ArrayData) (offsets, string) {
	if storageOf(data.DataType()).ID() == arrow.FIXED_SIZE_BINARY {
		return offsetsOf(data), columnar.TextOf(bufferOf(data, 1))
	}
	return offsetsOf(data), columnar.TextOf(bufferOf(data, 2))
}

func appendNulls(nulls *[]bool, data arrow.ArrayData, from, to int) {
	dst, isNull := columnar.Extend(nulls, to-from), data.DataType().ID() == arrow.NULL
	if !isNull && (data.NullN() == 0 || len(bufferOf(data, 0)) == 0) {
		clear(dst)
		return
	}
	var valid []byte
	if !isNull {
		valid = bufferOf(data, 0)
	}
	for i := range dst {
		dst[i] = isNull || bitutil.BitIsNotSet(valid, from+i)
	}
}

// indicesOf returns those of a dictionary's array, with -1 for a null.
func indicesOf(t *arrow.DictionaryType, data arrow.ArrayData, from, to int) []int64 {
	var indices columnar.Vector
	appendNulls(&indices.Nulls, data, from, to)
	appendNumbers(&indices, t.IndexType, bufferOf(data, 1), from, to)
	for i, isNull := range indices.Nulls {
		if isNull {
			indices.Ints[i] = -1
		} else if indices.Ints[i] < 0 {
			indices.Ints[i] = math.MaxInt64
		}
	}
	return indices.Ints
}

func appendLookedUp(v *columnar.Vector, t *columnar.Type, dataType *arrow.DictionaryType, data arrow.ArrayData, from, to int) bool {
	values := data.Dictionary()
	isText := t.Kind == columnar.String && values.NullN() == 0 && values.DataType().ID() != arrow.DICTIONARY
	var ends offsets
	var text string
	if isText {
		ends, text = stringsIn(values)
	}
	for _, index := range indicesOf(dataType, data, from, to) {
		if at := int(index); at < 0 {
			v.AppendNull(t)
		} else if isText {
			at += values.Offset()
			v.Len, v.Nulls, v.Strings = v.Len+1, append(v.Nulls, false), append(v.Strings, text[ends.at(at):ends.at(at+1)])
		} else if !appendValues(v, t, values, at, at+1) {
			return false
		}
	}
	return true
}

func appendNumbers(v *columnar.Vector, t arrow.DataType, content []byte, from, to int) {
	const millisPerDay = 24 * 60 * 60 * 1000
	switch t.ID() {
	case arrow.BOOL:
		for i := from; i < to; i++ {
			v.Ints = append(v.Ints, int64(content[i/8]>>(i%8)&1))
		}
	case arrow.INT8:
		widen(&v.Ints, view[int8](content)[from:to])
	case arrow.UINT8:
		widen(&v.Ints, content[from:to])
	case arrow.INT16:
		widen(&v.Ints, view[int16](content)[from:to])
	case arrow.UINT16:
		widen(&v.Ints, view[uint16](content)[from:to])
	case arrow.INT32, arrow.DATE32, arrow.TIME32:
		widen(&v.Ints, view[int32](content)[from:to])
	case arrow.UINT32:
		widen(&v.Ints, view[uint32](content)[from:to])
	case arrow.DATE64:
		for _, millis := range view[int64](content)[from:to] {
			v.Ints = append(v.Ints, columnar.FloorDiv(millis, millisPerDay))
		}
	case arrow.FLOAT16:
		for _, bits := range view[uint16](content)[from:to] {
			v.Floats = append(v.Floats, columnar.HalfFloat(bits))
		}
	case arrow.FLOAT32:
		widen(&v.Floats, view[float32](content)[from:to])
	case arrow.FLOAT64:
		v.Floats = append(v.Floats, view[float64](content)[from:to]...)
	case arrow.DECIMAL128, arrow.DECIMAL256:
		var room [32]byte
		for i, value := from, room[:bitsOf(t)/8]; i < to; i++ {
			copy(value, content[i*len(value):][:len(value)])
			slices.Reverse(value)
			v.AppendTwosComplement(value)
		}
	default:
		v.Ints = append(v.Ints, view[int64](content)[from:to]...)
	}
}

func widen[To int64 | float64, From int8 | uint8 | int16 | uint16 | int32 | uint32 | float32](dst *[]To, values []From) {
	wide := columnar.Extend(dst, len(values))
	for i, value := range values {
		wide[i] = To(value)
	}
}
