package columnar

import (
	"errors"
	"fmt"
	"reflect"
	"sort"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/codec/typeinfo"
	"github.com/sluice-engine/sluice/internal/task"
)

// A fault is a value that does not fit its field.
type fault struct {
	index  int
	column string
	err    error
}

var errNull = errors.New("it is null: make the field a pointer, or tag it optional")

// A decoder stores a file's column in a field.
type decoder struct {
	*field
	source Type // with only the fields that are needed
	name   string
	parts  []*decoder // one for each of those, unless none is needed
	store  store      // if there are no parts

	// Scratch space.
	targets, items []unsafe.Pointer
	scratch        Vector
}

func newDecoder(f *field, source Type, name string) (*decoder, error) {
	d := &decoder{field: f, source: source, name: name}
	switch {
	case source.Kind == Null:
		return d, nil
	case source.Kind == Struct && f.form == formStruct:
		return d, d.matchFields()
	case source.Kind == List && f.form == formList, source.Kind == Map && f.form == formMap:
		d.source.Fields = nil
		for i, child := range f.fields {
			if err := d.addPart(child, source.Fields[i], source.Path(name, i)); err != nil {
				return nil, err
			}
		}
		return d, nil
	}
	if d.store = storeFor(f, source); d.store == nil {
		return nil, fmt.Errorf("column %.200q is %.200s, which field %s, of type %v, cannot hold", name, source, f.path, f.value)
	}
	return d, nil
}

func (d *decoder) addPart(f *field, source Type, name string) error {
	part, err := newDecoder(f, source, name)
	if err == nil {
		d.parts, d.source.Fields = append(d.parts, part), append(d.source.Fields, part.source)
	}
	return err
}

func (d *decoder) matchFields() error {
	m := newMatcher(d.source, d.name)
	d.source.Fields = nil
	var absent []string
	for _, child := range d.fields {
		at, err := m.find(child.names...)
		if err == nil && at >= 0 {
			err = d.addPart(child, m.group.Fields[at], m.group.Path(d.name, at))
		} else if !child.optional {
			absent = append(absent, child.names[0])
		}
		if err != nil {
			return err
		}
	}
	if len(d.parts) == 0 && d.name != "" {
		// Parquet says only in its fields whether a struct is null.
		d.source.Fields = m.group.Fields[:min(1, len(m.group.Fields))]
	}
	return m.missing(absent)
}

// decode stores each value in its owner, which is zero. It passes over those whose owner is nil.
func (d *decoder) decode(v *Vector, owners []unsafe.Pointer, faults *[]fault) {
	at, offset := owners, d.offset
	if d.pointer || v.HasNulls() {
		at, offset = d.targetsOf(v, owners, faults), 0
	}
	switch d.source.Kind {
	case Null:
	case Struct:
		if offset != 0 {
			at = d.targetsOf(v, owners, faults)
		}
		for i, part := range d.parts {
			part.decode(&v.Children[i], at, faults)
		}
	case List:
		d.decodeLists(v, at, offset, faults)
	case Map:
		d.decodeMaps(v, at, offset, faults)
	default:
		d.store(d, v, at, offset, faults)
	}
}

// targetsOf returns where each value goes, or nil for a null.
func (d *decoder) targetsOf(v *Vector, owners []unsafe.Pointer, faults *[]fault) []unsafe.Pointer {
	d.targets = task.Resize(d.targets, len(owners))
	var fresh unsafe.Pointer
	if d.pointer {
		fresh = allocate(d.value, len(owners))
	}
	size := d.value.Size()
	for i, owner := range owners {
		var target unsafe.Pointer
		switch {
		case owner == nil:
		case v.IsNull(i):
			if !d.column.Nullable && !d.optional {
				d.fail(faults, i, errNull)
			}
		case d.pointer:
			target = unsafe.Add(fresh, uintptr(i)*size)
			*(*unsafe.Pointer)(unsafe.Add(owner, d.offset)) = target
		default:
			target = unsafe.Add(owner, d.offset)
		}
		d.targets[i] = target
	}
	return d.targets
}

func (d *decoder) fail(faults *[]fault, index int, err error) {
	*faults = append(*faults, fault{index, d.name, err})
}

func allocate(t reflect.Type, n int) unsafe.Pointer {
	return reflect.MakeSlice(reflect.SliceOf(t), n, n).UnsafePointer()
}

// decodeItems decodes a child of a list or map, and blames its faults on the lists.
func (d *decoder) decodeItems(v *Vector, child int, faults *[]fault) {
	before := len(*faults)
	d.parts[child].decode(&v.Children[child], d.items, faults)
	for i := before; i < len(*faults); i++ {
		item := int32((*faults)[i].index)
		(*faults)[i].index = sort.Search(v.Len, func(list int) bool { return v.Offsets[list+1] > item })
	}
}

// placeItems has the items from from to to stored side by side.
func (d *decoder) placeItems(from, to int, first unsafe.Pointer, size uintptr) {
	for i := range d.items[from:to] {
		d.items[from+i] = unsafe.Add(first, uintptr(i)*size)
	}
}

func (d *decoder) decodeLists(v *Vector, at []unsafe.Pointer, offset uintptr, faults *[]fault) {
	d.items = task.Resize(d.items, v.Children[0].Len)
	clear(d.items)
	size, isArray := d.value.Elem().Size(), d.value.Kind() == reflect.Array
	var fresh unsafe.Pointer
	if !isArray {
		fresh = allocate(d.value.Elem(), len(d.items))
	}
	for i, owner := range at {
		switch from, to := v.Items(i); {
		case owner == nil:
		case isArray && to-from != d.value.Len():
			d.fail(faults, i, fmt.Errorf("it has %d items, which do not fit %v", to-from, d.value))
		case isArray:
			d.placeItems(from, to, unsafe.Add(owner, offset), size)
		case from == to:
			*(*typeinfo.Slice)(unsafe.Add(owner, offset)) = typeinfo.Slice{Data: fresh}
		default:
			first := unsafe.Add(fresh, uintptr(from)*size)
			*(*typeinfo.Slice)(unsafe.Add(owner, offset)) = typeinfo.Slice{Data: first, Len: to - from, Cap: to - from}
			d.placeItems(from, to, first, size)
		}
	}
	d.decodeItems(v, 0, faults)
}

func (d *decoder) decodeMaps(v *Vector, at []unsafe.Pointer, offset uintptr, faults *[]fault) {
	d.items = task.Resize(d.items, v.Children[0].Len)
	var sides [2]reflect.Value
	for side, t := range []reflect.Type{d.value.Key(), d.value.Elem()} {
		sides[side] = reflect.MakeSlice(reflect.SliceOf(t), len(d.items), len(d.items))
		clear(d.items)
		for i, owner := range at {
			if from, to := v.Items(i); owner != nil && from < to {
				d.placeItems(from, to, sides[side].Index(from).Addr().UnsafePointer(), t.Size())
			}
		}
		d.decodeItems(v, side, faults)
	}
	for i, owner := range at {
		if from, to := v.Items(i); owner != nil {
			entries := reflect.MakeMapWithSize(d.value, to-from)
			for item := from; item < to; item++ {
				entries.SetMapIndex(sides[0].Index(item), sides[1].Index(item))
			}
			reflect.NewAt(d.value, unsafe.Add(owner, offset)).Elem().Set(entries)
		}
	}
}

// addresses fills at with those of records.
func addresses[T any](at []unsafe.Pointer, records []T) []unsafe.Pointer {
	at = task.Resize(at, len(records))
	for i := range records {
		at[i] = unsafe.Pointer(&records[i])
	}
	return at
}
