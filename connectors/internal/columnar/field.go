package columnar

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/connectors/internal/naming"
)

// A form is a way in which Go holds a value.
type form uint8

const (
	formNone form = iota
	formBool
	formInt
	formUint
	formFloat
	formString
	formBytes // a slice or an array of them
	formMarshaled
	formTime
	formDuration
	formList // a slice or an array
	formMap
	formStruct
)

// A field is a part of a record type, or all of it.
type field struct {
	column Type     // that it is written as
	names  []string // that it is read from, the best first
	path   string   // as Go names it, for errors
	offset uintptr

	form     form
	value    reflect.Type // without the pointer
	pointer  bool
	optional bool
	fields   []*field
}

var (
	marshaler   = reflect.TypeFor[encoding.TextMarshaler]()
	unmarshaler = reflect.TypeFor[encoding.TextUnmarshaler]()
)

// A compiler finds the fields of a type, going by the tags with one key.
type compiler struct{ key string }

func (c compiler) record(t reflect.Type) (*field, error) {
	root := &field{form: formStruct, value: t, column: Type{Kind: Struct}}
	if formOf(t) == formStruct {
		return root, c.describe(root, t, tag{}, 0)
	}
	only := &field{names: []string{"value"}, path: "value"}
	err := c.describe(only, t, tag{}, 1)
	root.add(only)
	return root, err
}

func (f *field) add(child *field) {
	child.column.Name = child.names[0]
	f.fields, f.column.Fields = append(f.fields, child), append(f.column.Fields, child.column)
}

// describe completes f, whose type is t. The options go to the first thing in t that is no list or map.
func (c compiler) describe(f *field, t reflect.Type, options tag, depth int) error {
	if depth > MaxDepth {
		return fmt.Errorf("field %.100s contains itself, or is nested more than %d deep", f.path, MaxDepth)
	}
	if f.value, f.pointer = t, t.Kind() == reflect.Pointer; f.pointer {
		f.value = t.Elem()
	}
	f.form = formOf(f.value)
	f.column.Nullable = f.pointer || f.form != formMarshaled && (t.Kind() == reflect.Slice || t.Kind() == reflect.Map)
	part := func(name string, t reflect.Type, options tag) error {
		child := &field{names: []string{name}, path: f.path + "[]", optional: f.optional && name != "key"}
		err := c.describe(child, t, options, depth+1)
		f.add(child)
		return err
	}
	switch f.form {
	case formNone:
		return fmt.Errorf(`field %s has type %v, which cannot be a column: tag it %s:"-" to leave it out`, f.path, t, c.key)
	case formList:
		f.column.Kind = List
		return part("element", f.value.Elem(), options)
	case formMap:
		f.column.Kind = Map
		if key := f.value.Key(); formOf(key) >= formList || formOf(key) == formNone {
			return fmt.Errorf("field %s has keys of type %v, and they must be single values", f.path, key)
		}
		return errors.Join(part("key", f.value.Key(), tag{}), part("value", f.value.Elem(), options))
	}
	if err := options.apply(f); err != nil || f.form != formStruct {
		return err
	}
	if err := c.addFields(f, f.value, 0, depth); err != nil || len(f.fields) > 0 {
		return err
	} else if depth == 0 {
		return errors.New("it has no exported fields")
	}
	return fmt.Errorf(`field %s has no exported fields: tag it %s:"-" to leave it out`, f.path, c.key)
}

// addFields adds those of group, which is f's type or is embedded in it at offset.
func (c compiler) addFields(f *field, group reflect.Type, offset uintptr, depth int) error {
	for member := range group.Fields() {
		text := member.Tag.Get(c.key)
		if text == "-" || text == "" && member.Type.Size() == 0 {
			continue
		}
		if member.Anonymous && text == "" && formOf(member.Type) == formStruct {
			if err := c.addFields(f, member.Type, offset+member.Offset, depth); err != nil {
				return err
			}
			continue
		}
		child := &field{path: strings.TrimPrefix(f.path+"."+member.Name, "."), offset: offset + member.Offset}
		options, err := parseTag(text)
		switch {
		case !member.IsExported() && text == "" && !member.Anonymous:
			continue
		case !member.IsExported() && !member.Anonymous:
			return fmt.Errorf("field %s has a tag but is not exported", child.path)
		case err != nil:
			return fmt.Errorf("field %s %w", child.path, err)
		case options.names == nil:
			options.names = []string{naming.SnakeCase(member.Name)}
		}
		child.names, child.optional = options.names, options.optional
		if err := c.describe(child, member.Type, options, depth+1); err != nil {
			return err
		}
		if at := slices.IndexFunc(f.fields, func(other *field) bool { return other.names[0] == child.names[0] }); at >= 0 {
			return fmt.Errorf("fields %s and %s are both the column %q", f.fields[at].path, child.path, child.names[0])
		}
		f.add(child)
	}
	return nil
}

func formOf(t reflect.Type) form {
	zero, kind := reflect.Zero(t), t.Kind()
	switch {
	case t == reflect.TypeFor[time.Time]():
		return formTime
	case t == reflect.TypeFor[time.Duration]():
		return formDuration
	case marshals(t):
		return formMarshaled
	case kind == reflect.Bool:
		return formBool
	case zero.CanInt():
		return formInt
	case zero.CanUint():
		return formUint
	case zero.CanFloat():
		return formFloat
	case kind == reflect.String:
		return formString
	case kind == reflect.Slice || kind == reflect.Array:
		if t.Elem().Kind() == reflect.Uint8 && !marshals(t.Elem()) {
			return formBytes
		}
		return formList
	case kind == reflect.Map:
		return formMap
	case kind == reflect.Struct:
		return formStruct
	}
	return formNone
}

// marshals is false for a struct that may do so only by a field that it embeds,
// since its other fields would be lost.
func marshals(t reflect.Type) bool {
	has := func(t reflect.Type) bool {
		return reflect.PointerTo(t).Implements(marshaler) || reflect.PointerTo(t).Implements(unmarshaler)
	}
	if t.Kind() == reflect.Struct && t.NumField() > 1 {
		for member := range t.Fields() {
			if member.Anonymous && has(member.Type) {
				return false
			}
		}
	}
	return has(t)
}

// lacking finds a marshaled field that does not have one of the two methods.
func (f *field) lacking(method reflect.Type) error {
	if f.form == formMarshaled && !reflect.PointerTo(f.value).Implements(method) {
		return fmt.Errorf("field %s has no %s method", f.path, method.Method(0).Name)
	}
	for _, child := range f.fields {
		if err := child.lacking(method); err != nil {
			return err
		}
	}
	return nil
}
