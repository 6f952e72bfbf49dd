package codec

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/sluice-engine/sluice/internal/codec/typeinfo"
)

// A Schema describes the structure of a type's encoding. It is stored as JSON
// beside the values, and names no type except those that marshal themselves.
type Schema struct {
	// Kind is bool, int8 to int64, uint8 to uint64, float32, float64,
	// complex64, complex128, string, time, array, slice, map, pointer, struct,
	// binary or gob (a marshaler), or ref.
	Kind string `json:"kind"`
	// ID is set on a schema that a ref stands for, and on that ref.
	ID     int     `json:"id,omitempty"`
	Name   string  `json:"name,omitempty"` // of a marshaler
	Len    int     `json:"len,omitempty"`  // of an array
	Key    *Schema `json:"key,omitempty"`
	Elem   *Schema `json:"elem,omitempty"`
	Fields []Field `json:"fields,omitempty"`
}

// A Field is one field of a struct's schema.
type Field struct {
	Name     string  `json:"name"`
	Embedded bool    `json:"embedded,omitempty"`
	Type     *Schema `json:"type"`
}

const (
	kindBool    = "bool"
	kindString  = "string"
	kindTime    = "time"
	kindArray   = "array"
	kindSlice   = "slice"
	kindMap     = "map"
	kindPointer = "pointer"
	kindStruct  = "struct"
	kindBinary  = "binary"
	kindGob     = "gob"
	kindRef     = "ref"
)

// numberWidths has every kind that is stored as its bytes in memory.
var numberWidths = map[string]int{
	"int8": 1, "int16": 2, "int32": 4, "int64": 8,
	"uint8": 1, "uint16": 2, "uint32": 4, "uint64": 8,
	"float32": 4, "float64": 8, "complex64": 8, "complex128": 16,
}

// outline is t's schema without its parts.
func outline(t reflect.Type) Schema {
	if m := typeinfo.MarshalerOf(t); m != nil {
		if m.Gob {
			return Schema{Kind: kindGob, Name: m.Name}
		}
		return Schema{Kind: kindBinary, Name: m.Name}
	}
	if typeinfo.IsTime(t) {
		return Schema{Kind: kindTime}
	}
	switch t.Kind() {
	case reflect.Int:
		return Schema{Kind: "int64"}
	case reflect.Uint, reflect.Uintptr:
		return Schema{Kind: "uint64"}
	case reflect.Pointer:
		return Schema{Kind: kindPointer}
	case reflect.Array:
		return Schema{Kind: kindArray, Len: t.Len()}
	default:
		return Schema{Kind: t.Kind().String()}
	}
}

// label names the outline of s. Schemas with one label differ only in parts.
func (s *Schema) label() string {
	switch s.Kind {
	case kindArray:
		return fmt.Sprintf("array of %d", s.Len)
	case kindBinary, kindGob:
		return fmt.Sprintf("%s (%s marshaler)", s.Name, s.Kind)
	default:
		return s.Kind
	}
}

func describe(t reflect.Type) (*Schema, error) {
	d := describer{named: map[reflect.Type]*Schema{}}
	return d.describe(t, t.String())
}

// A describer spells out a named type with parts once, and refers to it after.
type describer struct {
	named  map[reflect.Type]*Schema
	lastID int
}

func (d *describer) describe(t reflect.Type, path string) (s *Schema, err error) {
	if first := d.named[t]; first != nil {
		if first.ID == 0 {
			d.lastID++
			first.ID = d.lastID
		}
		return &Schema{Kind: kindRef, ID: first.ID}, nil
	}
	s = new(outline(t))
	if s.Name != "" {
		return s, nil
	}
	if what := typeinfo.Refusal(t); what != "" {
		return nil, fmt.Errorf("cannot encode %s: it is %s", path, what)
	}
	switch s.Kind {
	case kindStruct, kindMap, kindArray, kindSlice, kindPointer:
		if t.Name() != "" {
			d.named[t] = s
		}
	}
	switch s.Kind {
	case kindStruct:
		s.Fields, err = d.fields(t, path)
	case kindMap:
		if s.Key, err = d.describe(t.Key(), path+"[key]"); err == nil {
			s.Elem, err = d.describe(t.Elem(), path+"[]")
		}
	case kindArray, kindSlice:
		s.Elem, err = d.describe(t.Elem(), path+"[]")
	case kindPointer:
		s.Elem, err = d.describe(t.Elem(), path)
	}
	return s, err
}

func (d *describer) fields(t reflect.Type, path string) ([]Field, error) {
	var fields []Field
	for f := range t.Fields() {
		if f.Name == "_" {
			continue
		}
		s, err := d.describe(f.Type, path+"."+f.Name)
		if err != nil {
			return nil, err
		}
		fields = append(fields, Field{Name: f.Name, Embedded: f.Anonymous, Type: s})
	}
	return fields, nil
}

// maxSchemaDepth bounds the nesting of types, not of values.
const maxSchemaDepth = 1000

// index checks that s is well formed and records the schemas that have an ID.
func (s *Schema) index(ids map[int]*Schema, depth int) error {
	switch {
	case s == nil:
		return errors.New("a type is missing")
	case depth > maxSchemaDepth:
		return fmt.Errorf("types nest more than %d deep", maxSchemaDepth)
	case s.Kind == kindRef && ids[s.ID] == nil:
		return fmt.Errorf("ref %d has no definition before it", s.ID)
	case s.Kind == kindRef:
		return nil
	case ids[s.ID] != nil:
		return fmt.Errorf("id %d is defined twice", s.ID)
	case s.Len < 0:
		return fmt.Errorf("an array has length %d", s.Len)
	case s.ID != 0:
		ids[s.ID] = s
	}
	switch s.Kind {
	case kindStruct:
		names := map[string]bool{}
		for _, f := range s.Fields {
			if names[f.Name] {
				return fmt.Errorf("field %s appears twice", f.Name)
			}
			names[f.Name] = true
			if err := f.Type.index(ids, depth+1); err != nil {
				return err
			}
		}
	case kindMap:
		if err := s.Key.index(ids, depth+1); err != nil {
			return err
		}
		return s.Elem.index(ids, depth+1)
	case kindArray, kindSlice, kindPointer:
		return s.Elem.index(ids, depth+1)
	case kindBool, kindString, kindTime, kindBinary, kindGob:
	default:
		if numberWidths[s.Kind] == 0 {
			return fmt.Errorf("kind %q is unknown", s.Kind)
		}
	}
	return nil
}
