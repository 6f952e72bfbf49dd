package keys

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/codec/typeinfo"
)

// Shape tells which keys may be read by an unsafe cast. Two keys of a shape
// other than ShapeOther are equal exactly if the cast values are.
type Shape uint8

// The shapes.
const (
	ShapeOther  Shape = iota
	ShapeString       // the underlying type is string
	ShapeInt64        // a signed or unsigned integer of 8 bytes
)

// An Encoding turns keys of type K into their canonical bytes and back. It is
// safe for concurrent use.
type Encoding[K any] struct {
	steps       []step
	description string
	shape       Shape
	// held is set if K has marshalers. Their methods may keep their receiver's
	// address, so they get a *K from here and never the caller's.
	held *sync.Pool
}

var encodings sync.Map // reflect.Type to *Encoding[K]

// For returns K's encoding, or an error naming the field that cannot be in a key.
func For[K any]() (*Encoding[K], error) {
	t := reflect.TypeFor[K]()
	if e, ok := encodings.Load(t); ok {
		return e.(*Encoding[K]), nil
	}
	c := compiler{open: map[reflect.Type]bool{}}
	steps, err := c.compile(t, t.String())
	if err != nil {
		return nil, err
	}
	e := &Encoding[K]{steps: steps, description: c.description.String()}
	switch {
	case t.Kind() == reflect.String:
		e.shape = ShapeString
	case t.Size() == 8 && reflect.Int <= t.Kind() && t.Kind() <= reflect.Uintptr:
		e.shape = ShapeInt64
	case c.marshals:
		e.held = &sync.Pool{New: func() any { return new(K) }}
	}
	cached, _ := encodings.LoadOrStore(t, e)
	return cached.(*Encoding[K]), nil
}

// Shape returns K's shape.
func (e *Encoding[K]) Shape() Shape { return e.shape }

// Describe spells out the structure of the encoding, as in
// "struct{Sensor string; At time}". Types with one description read each other's
// bytes. It has the names of fields and marshalers, but not integers' widths.
func (e *Encoding[K]) Describe() string { return e.description }

// Append appends the canonical bytes of *k. It panics if a MarshalBinary
// method in the key fails.
func (e *Encoding[K]) Append(dst []byte, k *K) []byte {
	switch {
	case e.shape == ShapeString:
		return appendBytes(dst, bytesOf(*(*string)(unsafe.Pointer(k))))
	case e.held == nil:
		return appendValue(dst, e.steps, typeinfo.Borrow(k))
	}
	var zero K
	held := e.held.Get().(*K)
	*held = *k
	dst = appendValue(dst, e.steps, unsafe.Pointer(held))
	*held = zero
	e.held.Put(held)
	return dst
}

// Decode overwrites *k with the key at the start of src, with which it shares no
// memory. Times come back in UTC and empty slices as nil. On error *k is zero.
func (e *Encoding[K]) Decode(src []byte, k *K) (rest []byte, err error) {
	var zero K
	if e.held == nil {
		*k = zero
		rest, err = decodeValue(src, e.steps, typeinfo.Borrow(k))
	} else {
		held := new(K)
		rest, err = decodeValue(src, e.steps, unsafe.Pointer(held))
		*k = *held
	}
	if err != nil {
		*k = zero
		return nil, fmt.Errorf("decode a key of %v: %w", reflect.TypeFor[K](), err)
	}
	return rest, nil
}
