package typeinfo

import (
	"encoding"
	"fmt"
	"reflect"
	"time"
	"unsafe"

	"google.golang.org/protobuf/proto"
)

// These match encoding/gob's interfaces, without linking that package.
type (
	gobEncoder interface{ GobEncode() ([]byte, error) }
	gobDecoder interface{ GobDecode([]byte) error }
)

// A Marshaler calls the methods of a type that brings its own encoding.
type Marshaler struct {
	Name string // the type's package path and name
	Gob  bool   // by GobEncode and GobDecode, not MarshalBinary and UnmarshalBinary

	// Protobuf says that it is a generated message, which has no methods for that.
	Protobuf bool
	// Frozen says that the type's first field is a Frozen.
	Frozen bool

	typ     reflect.Type
	appends bool
}

// Frozen is the first field of a marshaler whose memory never changes, and says how
// many bytes that is. Even a clone shares the memory, and weighing marshals nothing.
type Frozen struct{ Bytes int }

func isFrozen(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() > 0 && t.Field(0).Type == reflect.TypeFor[Frozen]()
}

// MarshalerOf returns nil unless t has a pair of encoding methods of its own.
// It is nil for time.Time too, which callers encode themselves.
func MarshalerOf(t reflect.Type) *Marshaler {
	m := &Marshaler{Name: t.PkgPath() + "." + t.Name(), Frozen: isFrozen(t), typ: t}
	switch {
	case t == reflect.TypeFor[time.Time]():
		return nil
	case declares[proto.Message](t):
		// Its own rules let a message gain and lose fields, and its name outlasts a move of the Go package.
		m.Name, m.Protobuf = "protobuf "+string(proto.MessageName(reflect.New(t).Interface().(proto.Message))), true
	case declares[encoding.BinaryMarshaler](t) && declares[encoding.BinaryUnmarshaler](t):
		m.appends = declares[encoding.BinaryAppender](t)
	case declares[gobEncoder](t) && declares[gobDecoder](t):
		m.Gob = true
	default:
		return nil
	}
	return m
}

// declares reports whether t has I's method and cannot have it by promotion. A
// promoted method would encode the embedded field and lose the others, and
// reflection cannot tell it from one that overrides it, so neither counts.
func declares[I any](t reflect.Type) bool {
	method := reflect.TypeFor[I]()
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if f.Anonymous && (f.Type.Implements(method) || reflect.PointerTo(f.Type).Implements(method)) {
				return false
			}
		}
	}
	return reflect.PointerTo(t).Implements(method)
}

// Append appends the encoding of the value at p, which must be in the heap.
func (m *Marshaler) Append(dst []byte, p unsafe.Pointer) (out []byte, err error) {
	switch v := reflect.NewAt(m.typ, p).Interface(); {
	case m.Protobuf:
		out, err = proto.MarshalOptions{AllowPartial: true}.MarshalAppend(dst, v.(proto.Message))
	case m.appends:
		out, err = v.(encoding.BinaryAppender).AppendBinary(dst)
	case m.Gob:
		out, err = v.(gobEncoder).GobEncode()
		out = append(dst, out...)
	default:
		out, err = v.(encoding.BinaryMarshaler).MarshalBinary()
		out = append(dst, out...)
	}
	if err != nil {
		return dst, fmt.Errorf("marshal %v: %w", m.typ, err)
	}
	return out, nil
}

// Unmarshal fills the zero value at p, which must be in the heap and may keep
// data. A method that panics on damaged data gives an error.
func (m *Marshaler) Unmarshal(data []byte, p unsafe.Pointer) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("unmarshal %v: panic: %v", m.typ, cause)
		}
	}()
	switch v := reflect.NewAt(m.typ, p).Interface(); {
	case m.Protobuf:
		err = proto.UnmarshalOptions{AllowPartial: true}.Unmarshal(data, v.(proto.Message))
	case m.Gob:
		err = v.(gobDecoder).GobDecode(data)
	default:
		err = v.(encoding.BinaryUnmarshaler).UnmarshalBinary(data)
	}
	if err != nil {
		return fmt.Errorf("unmarshal %v: %w", m.typ, err)
	}
	return nil
}
