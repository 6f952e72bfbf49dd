package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/codec/typeinfo"
)

// A Codec encodes, decodes, copies and weighs values of T. It is safe for
// concurrent use.
type Codec[T any] struct {
	program
	contents typeinfo.Contents
	image    *image // set if batches move as one copy
}

var codecs sync.Map // reflect.Type to *Codec[T]

// For returns T's codec, or an error naming the field that cannot be encoded.
func For[T any]() (*Codec[T], error) {
	t := reflect.TypeFor[T]()
	if c, ok := codecs.Load(t); ok {
		return c.(*Codec[T]), nil
	}
	if unsafe.Sizeof(0) != 8 || binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		return nil, errors.New("records can be encoded only on 64-bit little-endian machines")
	}
	schema, err := describe(t)
	if err != nil {
		return nil, err
	}
	prog, err := compile(schema, t)
	if err != nil {
		return nil, err
	}
	c := &Codec[T]{program: prog, contents: typeinfo.ContentsOf(t), image: imageOf(prog.root)}
	cached, _ := codecs.LoadOrStore(t, c)
	return cached.(*Codec[T]), nil
}

// HasStrings reports whether a T can hold a string at any depth.
func (c *Codec[T]) HasStrings() bool { return c.contents.Strings }

// Mutable reports whether a T holds slices, maps or pointers, through which the
// holders of two shallow copies could see each other's changes.
func (c *Codec[T]) Mutable() bool { return c.contents.Mutable }

// Schema describes what Append writes.
func (c *Codec[T]) Schema() Schema {
	schema, _ := describe(c.root.typ) // For has done the same without error.
	return *schema
}

// Append appends the encoding of *v. On error it returns dst as it was.
func (c *Codec[T]) Append(dst []byte, v *T) ([]byte, error) {
	p := typeinfo.Borrow(v)
	if c.needsHeap {
		held := *v
		p = unsafe.Pointer(&held)
	}
	e := encoder{out: dst}
	if err := e.values(c.root, p, 1, trail{}); err != nil {
		return dst, fmt.Errorf("encode %v: %w", c.root.typ, err)
	}
	return e.out, nil
}

// Decode overwrites *v with the value at the start of src, with which it shares
// no memory. On error *v is the zero value.
func (c *Codec[T]) Decode(src []byte, v *T) (rest []byte, err error) {
	return decodeValue(c.program, src, v)
}

// DecoderFrom returns a function like Decode for what Append wrote when T had
// the stored schema. Struct fields are matched by name at any depth: added ones
// are zero and dropped ones are passed over. Any other change is refused.
func (c *Codec[T]) DecoderFrom(stored Schema) (func(src []byte, v *T) (rest []byte, err error), error) {
	prog, err := compile(&stored, c.root.typ)
	if err != nil {
		return nil, err
	}
	return func(src []byte, v *T) ([]byte, error) { return decodeValue(prog, src, v) }, nil
}

func decodeValue[T any](prog program, src []byte, v *T) (rest []byte, err error) {
	var zero T
	d := newDecoder(src)
	if prog.needsHeap {
		held := new(T)
		err = d.values(prog.root, unsafe.Pointer(held), 1, 0)
		*v = *held
	} else {
		*v = zero
		err = d.values(prog.root, typeinfo.Borrow(v), 1, 0)
	}
	if err != nil {
		*v = zero
		return nil, fmt.Errorf("decode %v: %w", prog.root.typ, err)
	}
	return src[d.pos:], nil
}

// AppendBatch appends the records and their count. On error it returns dst as
// it was.
func (c *Codec[T]) AppendBatch(dst []byte, batch []T) ([]byte, error) {
	out := binary.AppendUvarint(dst, uint64(len(batch)))
	if c.image != nil {
		return c.image.append(out, bytesAt(base(batch), len(batch)*c.root.size)), nil
	}
	textAt := len(out)
	e := encoder{out: slices.Grow(out, 8+len(batch)*c.root.minBytes)[:textAt+8]}
	if err := e.values(c.root, base(batch), len(batch), trail{}); err != nil {
		return dst, fmt.Errorf("encode %v: %w", c.root.typ, err)
	}
	binary.LittleEndian.PutUint64(e.out[textAt:], uint64(e.text))
	return e.out, nil
}

// DecodeBatch appends to dst the batch at the start of src, with which it shares
// no memory. The batch's strings are cut from one allocation. On error it
// returns dst at its old length.
func (c *Codec[T]) DecodeBatch(dst []T, src []byte) (batch []T, rest []byte, err error) {
	d := newDecoder(src)
	if batch, err = c.decodeBatch(dst, &d); err != nil {
		return dst, nil, fmt.Errorf("decode a batch of %v: %w", c.root.typ, err)
	}
	return batch, src[d.pos:], nil
}

func (c *Codec[T]) decodeBatch(dst []T, d *decoder) ([]T, error) {
	count, err := d.uvarint()
	if err != nil {
		return nil, err
	}
	recordBytes := c.root.minBytes
	if c.image != nil {
		recordBytes = c.root.size
	}
	if !d.claim(count, recordBytes) {
		return nil, errTruncated
	}
	n := int(count)
	batch := slices.Grow(dst, n)[:len(dst)+n]
	added := batch[len(dst):]
	if c.image != nil {
		return batch, d.image(c.image, bytesAt(base(added), n*c.root.size))
	}
	clear(added)
	return batch, d.batch(c.root, base(added), n)
}

// Clone makes dst a deep copy of src that shares no memory with it, strings
// included. The two must be equally long, and may be the same slice. Short
// strings are packed into blocks of at most 16 KiB.
func (c *Codec[T]) Clone(dst, src []T) error {
	if len(dst) != len(src) {
		return fmt.Errorf("clone %v: room for %d records, not %d", c.root.typ, len(dst), len(src))
	}
	// Measuring first finds cycles, so the cloner need not look for them.
	var m sizer
	err := m.values(c.root, base(src), len(src), trail{})
	if err == nil {
		copy(dst, src)
		cl := cloner{textLeft: m.text}
		err = cl.values(c.root, base(dst), len(dst))
	}
	if err != nil {
		return fmt.Errorf("clone %v: %w", c.root.typ, err)
	}
	return nil
}

// Size estimates the heap bytes that the records hold, their own included.
// Shared memory counts once for each holder. A record that Append would refuse
// as cyclic or too deep counts as far as the point of refusal.
func (c *Codec[T]) Size(batch []T) int {
	m := sizer{bytes: len(batch) * c.root.size, estimating: true}
	_ = m.values(c.root, base(batch), len(batch), trail{})
	return m.bytes + m.text
}

func base[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

func bytesAt(p unsafe.Pointer, n int) []byte { return unsafe.Slice((*byte)(p), n) }
