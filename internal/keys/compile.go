package keys

import (
	"fmt"
	"math/big"
	"reflect"
	"strings"

	"github.com/sluice-engine/sluice/internal/codec/typeinfo"
)

type op uint8

const (
	opBool op = iota
	opSigned
	opUnsigned
	opFloat
	opString
	opBytes
	opByteArray
	opTime
	opBigInt
	opMarshal
	opArray
	opSlice
	opPointer
)

// A step encodes the part of a key at one offset. Structs have no step of their
// own, only those of their fields.
type step struct {
	op        op
	offset    int
	size      int // of a number, a byte array, or one element
	count     int // of an array
	elem      []step
	typ       reflect.Type // of a slice or pointer
	marshaler *typeinfo.Marshaler
}

// maxUnrolled is the most steps that take the place of an array's.
const maxUnrolled = 16

// unrolled returns the steps of all of a short array's elements, which spares a call for each.
func (array step) unrolled() (steps []step) {
	if array.count > maxUnrolled || array.count*len(array.elem) > maxUnrolled {
		return []step{array}
	}
	for i := range array.count {
		steps = appendMoved(steps, array.elem, i*array.size)
	}
	return steps
}

func appendMoved(steps, parts []step, offset int) []step {
	for _, s := range parts {
		s.offset += offset
		steps = append(steps, s)
	}
	return steps
}

type compiler struct {
	open        map[reflect.Type]bool // the types being compiled
	description strings.Builder
	marshals    bool
}

func refuse(path, what string) error {
	return fmt.Errorf("cannot use %s as a key or in one: it is %s", path, what)
}

// compile returns t's steps and adds t to the description.
func (c *compiler) compile(t reflect.Type, path string) ([]step, error) {
	if what := typeinfo.Refusal(t); what != "" {
		return nil, refuse(path, what)
	}
	if c.open[t] {
		return nil, refuse(path, "recursive")
	}
	c.open[t] = true
	defer delete(c.open, t)

	size := int(t.Size())
	switch kind := t.Kind(); kind {
	case reflect.Bool:
		return c.leaf("bool", step{op: opBool})
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return c.leaf("int", step{op: opSigned, size: size})
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		return c.leaf("uint", step{op: opUnsigned, size: size})
	case reflect.Float32, reflect.Float64:
		return c.leaf(kind.String(), step{op: opFloat, size: size})
	case reflect.Complex64, reflect.Complex128:
		return c.leaf(kind.String(), step{op: opFloat, size: size / 2}, step{op: opFloat, size: size / 2, offset: size / 2})
	case reflect.String:
		return c.leaf("string", step{op: opString})
	case reflect.Array:
		if t.Elem().Kind() == reflect.Uint8 {
			return c.leaf(fmt.Sprintf("[%d]byte", size), step{op: opByteArray, size: size})
		}
		steps, err := c.container(fmt.Sprintf("[%d]", t.Len()), step{op: opArray, count: t.Len()}, t, path+"[]")
		return steps[0].unrolled(), err
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return c.leaf("[]byte", step{op: opBytes})
		}
		return c.container("[]", step{op: opSlice}, t, path+"[]")
	case reflect.Pointer:
		return c.container("*", step{op: opPointer}, t, path)
	case reflect.Struct:
		return c.structure(t, path)
	default:
		return nil, refuse(path, "a map, which has no order (use a sorted slice)")
	}
}

func (c *compiler) leaf(description string, steps ...step) ([]step, error) {
	c.description.WriteString(description)
	return steps, nil
}

func (c *compiler) container(prefix string, s step, t reflect.Type, elemPath string) (_ []step, err error) {
	c.description.WriteString(prefix)
	s.typ, s.size = t, int(t.Elem().Size())
	s.elem, err = c.compile(t.Elem(), elemPath)
	return []step{s}, err
}

func (c *compiler) structure(t reflect.Type, path string) ([]step, error) {
	switch m := typeinfo.MarshalerOf(t); {
	case typeinfo.IsTime(t):
		return c.leaf("time", step{op: opTime})
	case t.ConvertibleTo(reflect.TypeFor[big.Int]()):
		return c.leaf("bigint", step{op: opBigInt})
	case m == nil:
		return c.fields(t, path)
	case m.Protobuf:
		return nil, refuse(path, "a protobuf message, whose equal values may have different bytes")
	case m.Gob:
		return nil, refuse(path, "encoded by GobEncode, which may give equal values different bytes")
	case typeinfo.ContentsOf(t).Maps:
		return nil, refuse(path, "marshalled from a map, which has no order")
	default:
		c.marshals = true
		return c.leaf("binary("+m.Name+")", step{op: opMarshal, marshaler: m})
	}
}

func (c *compiler) fields(t reflect.Type, path string) ([]step, error) {
	var steps []step
	c.description.WriteString("struct{")
	separator := ""
	for f := range t.Fields() {
		if f.Name == "_" {
			continue
		}
		c.description.WriteString(separator + f.Name + " ")
		separator = "; "
		parts, err := c.compile(f.Type, path+"."+f.Name)
		if err != nil {
			return nil, err
		}
		steps = appendMoved(steps, parts, int(f.Offset))
	}
	c.description.WriteString("}")
	return steps, nil
}
