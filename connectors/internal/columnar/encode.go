package columnar

import (
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/codec/typeinfo"
	"github.com/sluice-engine/sluice/internal/task"
)

// An encoder appends a field's values to a vector.
type encoder struct {
	*field
	name  string
	parts []*encoder

	// Scratch space.
	values []unsafe.Pointer
	items  [2][]unsafe.Pointer
}

func newEncoder(f *field, name string) *encoder {
	e := &encoder{field: f, name: name}
	for i, child := range f.fields {
		e.parts = append(e.parts, newEncoder(child, f.column.Path(name, i)))
	}
	return e
}

// encode appends a value for each owner. A nil owner is a null struct.
func (e *encoder) encode(v *Vector, owners []unsafe.Pointer) error {
	at, offset := owners, e.offset
	if e.column.Nullable || e.form == formStruct && offset != 0 {
		at, offset = e.valuesOf(v, owners), 0
	}
	v.Len += len(at)
	switch e.form {
	case formStruct:
		for i, part := range e.parts {
			if err := part.encode(&v.Children[i], at); err != nil {
				return err
			}
		}
		return nil
	case formList, formMap:
		return e.encodeItems(v, at, offset)
	}
	if err := e.encodeScalars(v, at, offset); err != nil {
		return fmt.Errorf("column %q: %w", e.name, err)
	}
	return nil
}

// valuesOf notes the nulls, and returns where the other values are.
func (e *encoder) valuesOf(v *Vector, owners []unsafe.Pointer) []unsafe.Pointer {
	e.values = task.Resize(e.values, len(owners))
	for i, at := range owners {
		if at != nil {
			// The first word of a pointer, slice or map is nil just if the value is.
			if at = unsafe.Add(at, e.offset); e.pointer || e.column.Nullable && *(*unsafe.Pointer)(at) == nil {
				at = *(*unsafe.Pointer)(at)
			}
		}
		if e.values[i] = at; e.column.Nullable {
			v.Nulls = append(v.Nulls, at == nil)
		}
	}
	return e.values
}

// elementsAt finds those of a slice or an array.
func (e *encoder) elementsAt(p unsafe.Pointer) (first unsafe.Pointer, n int) {
	if e.value.Kind() == reflect.Array {
		return p, e.value.Len()
	}
	return (*typeinfo.Slice)(p).Data, (*typeinfo.Slice)(p).Len
}

func (e *encoder) encodeItems(v *Vector, at []unsafe.Pointer, offset uintptr) error {
	e.items = [2][]unsafe.Pointer{e.items[0][:0], e.items[1][:0]}
	for _, owner := range at {
		if owner != nil && e.form == formMap {
			e.addEntries(reflect.NewAt(e.value, unsafe.Add(owner, offset)).Elem())
		} else if owner != nil {
			first, n := e.elementsAt(unsafe.Add(owner, offset))
			for i, size := 0, e.value.Elem().Size(); i < n && len(e.items[0]) <= MaxItems; i++ {
				e.items[0] = append(e.items[0], unsafe.Add(first, uintptr(i)*size))
			}
		}
		end := v.Children[0].Len + len(e.items[0])
		if end > MaxItems {
			return TooManyItems(e.name)
		}
		v.Offsets = append(v.Offsets, int32(end))
	}
	for i, part := range e.parts {
		if err := part.encode(&v.Children[i], e.items[i]); err != nil {
			return err
		}
	}
	return nil
}

// addEntries goes by the order of the keys, where they have one, so that a map is always written alike.
func (e *encoder) addEntries(m reflect.Value) {
	n := m.Len()
	keys, values := reflect.MakeSlice(reflect.SliceOf(e.value.Key()), n, n), reflect.MakeSlice(reflect.SliceOf(e.value.Elem()), n, n)
	order := make([]int, 0, n)
	for entry := m.MapRange(); entry.Next(); order = append(order, len(order)) {
		keys.Index(len(order)).SetIterKey(entry)
		values.Index(len(order)).SetIterValue(entry)
	}
	slices.SortFunc(order, func(i, j int) int {
		switch a, b := keys.Index(i), keys.Index(j); {
		case a.Kind() == reflect.String:
			return cmp.Compare(a.String(), b.String())
		case a.CanInt():
			return cmp.Compare(a.Int(), b.Int())
		case a.CanUint():
			return cmp.Compare(a.Uint(), b.Uint())
		}
		return 0
	})
	for _, i := range order {
		e.items[0] = append(e.items[0], keys.Index(i).Addr().UnsafePointer())
		e.items[1] = append(e.items[1], values.Index(i).Addr().UnsafePointer())
	}
}

func gather[From, To integer | float32 | float64](dst []To, at []unsafe.Pointer, offset uintptr) []To {
	dst = slices.Grow(dst, len(at))
	for _, owner := range at {
		var value To
		if owner != nil {
			value = To(*(*From)(unsafe.Add(owner, offset)))
		}
		dst = append(dst, value)
	}
	return dst
}

var gatherInts = map[reflect.Kind]func([]int64, []unsafe.Pointer, uintptr) []int64{
	reflect.Int8: gather[int8, int64], reflect.Int16: gather[int16, int64], reflect.Int32: gather[int32, int64],
	reflect.Bool: gather[uint8, int64], reflect.Uint8: gather[uint8, int64], reflect.Uint16: gather[uint16, int64], reflect.Uint32: gather[uint32, int64],
}

func (e *encoder) encodeScalars(v *Vector, at []unsafe.Pointer, offset uintptr) error {
	switch kind := e.column.Kind; {
	case kind == Float && e.column.Bits == 32:
		v.Floats = gather[float32](v.Floats, at, offset)
	case kind == Float:
		v.Floats = gather[float64](v.Floats, at, offset)
	case kind == Bool || kind == Int || kind == Uint || kind == Duration:
		if narrow := gatherInts[e.value.Kind()]; narrow != nil {
			v.Ints = narrow(v.Ints, at, offset)
		} else {
			v.Ints = gather[int64](v.Ints, at, offset)
		}
	default:
		for _, owner := range at {
			if owner == nil {
				v.appendZero(kind)
			} else if err := e.encodeOne(v, unsafe.Add(owner, offset)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *encoder) encodeOne(v *Vector, p unsafe.Pointer) error {
	var text string
	switch e.form {
	case formTime:
		return v.appendTime(&e.column, *(*time.Time)(p))
	case formString:
		text = *(*string)(p)
	case formBytes:
		first, n := e.elementsAt(p)
		text = unsafe.String((*byte)(first), n)
	case formInt:
		units := Vector{Ints: []int64{reflect.NewAt(e.value, p).Elem().Int()}}
		text = TextOf(units.appendDecimalText(nil, 0, e.column.Scale))
	case formFloat:
		text = strconv.FormatFloat(reflect.NewAt(e.value, p).Elem().Float(), 'f', e.column.Scale, e.value.Bits())
	default:
		marshaled, err := reflect.NewAt(e.value, p).Interface().(encoding.TextMarshaler).MarshalText()
		if text = TextOf(marshaled); err != nil {
			return err
		}
	}
	if e.column.Kind == Decimal {
		return v.appendDecimal(&e.column, text)
	}
	return v.appendString(&e.column, text)
}
