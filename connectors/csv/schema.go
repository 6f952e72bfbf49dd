package csv

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/connectors/internal/naming"
)

// A kind is a way to turn a cell into a value and back.
type kind uint8

const (
	kindNone kind = iota
	kindString
	kindMarshaled
	kindBool
	kindInt
	kindUint
	kindFloat
	kindTime
	kindDuration
)

func (k kind) isText() bool   { return k == kindString || k == kindMarshaled }
func (k kind) isNumber() bool { return k == kindInt || k == kindUint || k == kindFloat }

// A schema is the columns of a record type.
type schema struct {
	record  reflect.Type
	columns []column
	// Why records can only be written, or only be read.
	unreadable, unwritable error
}

// A column is one field, or with spread the elements of one.
type column struct {
	names   []string // the first is written
	parents []string // of the structs around the field, not yet part of its names
	field   string   // as Go names it, for errors
	offset  uintptr

	kind            kind
	value           reflect.Type // what is left without the slice and the pointer
	size            uintptr      // of value
	pointer, spread bool

	optional, required, nfc, finite, unsigned bool
}

var (
	marshaler   = reflect.TypeFor[encoding.TextMarshaler]()
	unmarshaler = reflect.TypeFor[encoding.TextUnmarshaler]()
)

func compile(record reflect.Type) (*schema, error) {
	s := &schema{record: record}
	var err error
	if isGroup(record) {
		err = s.addFields(record, column{})
	} else {
		err = s.add(record, column{names: []string{"value"}, field: "value"}, true)
	}
	if err == nil && len(s.columns) == 0 {
		err = errors.New("it has no exported fields")
	}
	if err == nil {
		err = resolveClashes(s.columns)
	}
	if err != nil {
		return nil, fmt.Errorf("csv: %v cannot be a row: %w", record, err)
	}
	return s, nil
}

// isGroup reports whether t is a struct whose fields are columns. One that may
// marshal only because it embeds a field that does is a group too, since its
// other fields would be lost.
func isGroup(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for field := range t.Fields() {
		if field.Anonymous && t.NumField() > 1 && marshals(field.Type) {
			return true
		}
	}
	return !marshals(t)
}

func marshals(t reflect.Type) bool {
	t = reflect.PointerTo(t)
	return t.Implements(marshaler) || t.Implements(unmarshaler)
}

func (s *schema) addFields(group reflect.Type, parent column) error {
	for field := range group.Fields() {
		tag := field.Tag.Get("csv")
		promotes := field.Anonymous && (field.Type.Kind() == reflect.Struct || field.Type.Kind() == reflect.Pointer)
		if tag == "-" || tag == "" && !field.IsExported() && !promotes {
			continue
		}
		c := column{
			parents:  parent.parents,
			field:    strings.TrimPrefix(parent.field+"."+field.Name, "."),
			offset:   parent.offset + field.Offset,
			optional: parent.optional,
		}
		if !field.IsExported() && !promotes {
			return fmt.Errorf("field %s has a tag but is not exported", c.field)
		}
		if err := c.parseTag(tag); err != nil {
			return fmt.Errorf("field %s %w", c.field, err)
		}
		named := c.names != nil
		if !named {
			c.names = []string{naming.SnakeCase(field.Name)}
		}
		if err := s.add(field.Type, c, named); err != nil {
			return err
		}
	}
	return nil
}

func (c *column) parseTag(tag string) error {
	parts := strings.Split(tag, ",")
	if parts[0] != "" {
		c.names = strings.Split(parts[0], "|")
	}
	if slices.ContainsFunc(c.names, func(name string) bool { return naming.Key(name) == "" }) {
		return fmt.Errorf("has an empty name in its tag %q", tag)
	}
	options := map[string]*bool{"optional": &c.optional, "required": &c.required, "nfc": &c.nfc, "finite": &c.finite, "unsigned": &c.unsigned}
	for _, name := range parts[1:] {
		option, ok := options[strings.TrimSpace(name)]
		if !ok {
			return fmt.Errorf("has the tag option %q: expected optional, required, nfc, finite or unsigned", name)
		}
		*option = true
	}
	return nil
}

// add adds the columns of a field of type t. Only a named slice spreads.
func (s *schema) add(t reflect.Type, c column, named bool) error {
	c.value = t
	if t.Kind() == reflect.Slice && !marshals(t) && t.Elem().Kind() != reflect.Uint8 {
		c.spread, c.value = true, t.Elem()
	}
	if c.value.Kind() == reflect.Pointer {
		c.pointer, c.value = true, c.value.Elem()
	}
	c.kind, c.size = kindOf(c.value), c.value.Size()
	switch {
	case c.nfc && c.kind != kindString:
		return fmt.Errorf("field %s is tagged nfc but is not a string", c.field)
	case c.unsigned && c.kind != kindFloat:
		return fmt.Errorf("field %s is tagged unsigned but is not a float", c.field)
	case c.finite && c.kind != kindFloat:
		return fmt.Errorf("field %s is tagged finite but is not a float", c.field)
	case isGroup(t):
		before := len(s.columns)
		c.parents = append(slices.Clip(c.parents), c.names[0])
		err := s.addFields(t, c)
		if err == nil && len(s.columns) == before && t.Size() > 0 {
			err = fmt.Errorf(`field %s has no exported fields: tag it csv:"-" to leave it out`, c.field)
		}
		return err
	case c.kind == kindNone:
		return fmt.Errorf(`field %s has type %v, which cannot be a column: tag it csv:"-" to leave it out`, c.field, t)
	case c.spread && !named:
		return fmt.Errorf(`field %s is a slice: tag it, as in csv:"x", to write it as columns x1, x2 and so on`, c.field)
	}
	s.columns = append(s.columns, c)
	s.noteOneWay(c)
	return nil
}

func (s *schema) noteOneWay(c column) {
	refusal := func(verb, reason string) error {
		return fmt.Errorf("csv: %v cannot be %s: field %s %s", s.record, verb, c.field, reason)
	}
	methods := reflect.PointerTo(c.value)
	switch {
	case c.spread:
		s.unreadable = cmp.Or(s.unreadable, refusal("read", "is a slice"))
	case c.kind == kindMarshaled && !methods.Implements(unmarshaler):
		s.unreadable = cmp.Or(s.unreadable, refusal("read", "has no UnmarshalText method"))
	}
	if c.kind == kindMarshaled && !methods.Implements(marshaler) {
		s.unwritable = cmp.Or(s.unwritable, refusal("written", "has no MarshalText method"))
	}
}

func kindOf(t reflect.Type) kind {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Time]():
		return kindTime
	case t == reflect.TypeFor[time.Duration]():
		return kindDuration
	case isGroup(t):
		return kindNone
	case marshals(t):
		return kindMarshaled
	case t.Kind() == reflect.String:
		return kindString
	case t.Kind() == reflect.Bool:
		return kindBool
	case zero.CanInt():
		return kindInt
	case zero.CanUint():
		return kindUint
	case zero.CanFloat():
		return kindFloat
	}
	return kindNone
}

// allText reports whether any row of the right width could be a record.
func (s *schema) allText() bool {
	return !slices.ContainsFunc(s.columns, func(c column) bool { return !c.kind.isText() })
}
