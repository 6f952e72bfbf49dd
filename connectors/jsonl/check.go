package jsonl

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"

	json "github.com/goccy/go-json"

	"github.com/sluice-engine/sluice/connectors/row"
)

var marshalers = []reflect.Type{
	reflect.TypeFor[json.Marshaler](), reflect.TypeFor[json.Unmarshaler](),
	reflect.TypeFor[encoding.TextMarshaler](), reflect.TypeFor[encoding.TextUnmarshaler](),
}

func marshals(t reflect.Type) bool {
	return slices.ContainsFunc(marshalers, reflect.PointerTo(t).Implements)
}

// nullable reports whether a record of type t can be written as null.
func nullable(t reflect.Type) bool {
	return t == reflect.TypeFor[row.Value]() ||
		slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface}, t.Kind())
}

func checkRecord(t reflect.Type) error {
	if t.Kind() == reflect.Struct && !marshals(t) && !slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported) {
		return fmt.Errorf("jsonl: %v cannot be a record: it has no exported fields", t)
	}
	return checkType(t, t.String(), map[reflect.Type]bool{})
}

func checkType(t reflect.Type, path string, seen map[reflect.Type]bool) error {
	if seen[t] || marshals(t) {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Struct:
		for f := range t.Fields() {
			if (f.IsExported() || f.Anonymous) && f.Tag.Get("json") != "-" {
				if err := checkType(f.Type, path+"."+f.Name, seen); err != nil {
					return err
				}
			}
		}
		return nil
	case reflect.Map:
		if key := reflect.Zero(t.Key()); key.Kind() != reflect.String && !key.CanInt() && !key.CanUint() && !marshals(t.Key()) {
			break
		}
		fallthrough
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return checkType(t.Elem(), path, seen)
	case reflect.Func, reflect.Chan, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer:
	default:
		return nil
	}
	return fmt.Errorf(`jsonl: %s has a %v, which JSON cannot hold: tag the field json:"-" to leave it out`, path, t)
}
