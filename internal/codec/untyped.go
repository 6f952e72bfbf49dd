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

// Untyped is a Codec that is given its values by address. They must be of its
// type, and on the heap.
type Untyped struct {
	code     program
	contents typeinfo.Contents
	image    *image // set if batches move as one copy
}

var codecs sync.Map // reflect.Type to *Untyped

func untypedFor(t reflect.Type) (*Untyped, error) {
	if u, ok := codecs.Load(t); ok {
		return u.(*Untyped), nil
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
	cached, _ := codecs.LoadOrStore(t, &Untyped{prog, typeinfo.ContentsOf(t), imageOf(prog.root)})
	return cached.(*Untyped), nil
}

// Contents says what a value can hold.
func (u *Untyped) Contents() typeinfo.Contents { return u.contents }

// Schema describes what Append writes.
func (u *Untyped) Schema() Schema {
	schema, _ := describe(u.code.root.typ) // untypedFor has done the same without error.
	return *schema
}

// Append is Codec.Append.
func (u *Untyped) Append(dst []byte, value unsafe.Pointer) ([]byte, error) {
	e := encoder{out: dst}
	if err := e.values(u.code.root, value, 1, trail{}); err != nil {
		return dst, fmt.Errorf("encode %v: %w", u.code.root.typ, err)
	}
	return e.out, nil
}

// Decoder reads what Append wrote under one schema.
type Decoder struct{ code program }

// Decoder reads what Append writes now.
func (u *Untyped) Decoder() Decoder { return Decoder{u.code} }

// DecoderFrom returns a Decoder for what Append wrote when the type had the stored
// schema. Struct fields are matched by name at any depth: added ones are zero and
// dropped ones are passed over. Any other change is refused.
func (u *Untyped) DecoderFrom(stored Schema) (Decoder, error) {
	prog, err := compile(&stored, u.code.root.typ)
	return Decoder{prog}, err
}

// Decode fills in a value that is zero.
func (c Decoder) Decode(src []byte, value unsafe.Pointer) (rest []byte, err error) {
	d := newDecoder(src)
	if err := d.values(c.code.root, value, 1, 0); err != nil {
		return nil, fmt.Errorf("decode %v: %w", c.code.root.typ, err)
	}
	return src[d.pos:], nil
}

func (u *Untyped) appendBatch(dst []byte, batch unsafe.Pointer, n int) ([]byte, error) {
	root, out := u.code.root, binary.AppendUvarint(dst, uint64(n))
	if u.image != nil {
		return u.image.append(out, bytesAt(batch, n*root.size)), nil
	}
	textAt := len(out)
	e := encoder{out: slices.Grow(out, 8+n*root.minBytes)[:textAt+8]}
	if err := e.values(root, batch, n, trail{}); err != nil {
		return dst, fmt.Errorf("encode %v: %w", root.typ, err)
	}
	binary.LittleEndian.PutUint64(e.out[textAt:], uint64(e.text))
	return e.out, nil
}

// decodeBatch decodes into what room returns, which must be zero unless batches
// move as one copy.
func (u *Untyped) decodeBatch(src []byte, room func(n int) unsafe.Pointer) (rest []byte, err error) {
	root, d := u.code.root, newDecoder(src)
	recordBytes := root.minBytes
	if u.image != nil {
		recordBytes = root.size
	}
	count, err := d.uvarint()
	switch n := int(count); {
	case err != nil:
	case !d.claim(count, recordBytes):
		err = errTruncated
	case u.image != nil:
		err = d.image(u.image, bytesAt(room(n), n*root.size))
	default:
		err = d.batch(root, room(n), n)
	}
	if err != nil {
		return nil, fmt.Errorf("decode a batch of %v: %w", root.typ, err)
	}
	return src[d.pos:], nil
}

// Detach replaces all that some values point to by copies.
func (u *Untyped) Detach(values unsafe.Pointer, n int) error {
	// Measuring first finds cycles, so the cloner need not look for them.
	var m sizer
	err := m.values(u.code.root, values, n, trail{})
	if err == nil {
		cl := cloner{textLeft: m.text}
		err = cl.values(u.code.root, values, n)
	}
	if err != nil {
		return fmt.Errorf("clone %v: %w", u.code.root.typ, err)
	}
	return nil
}

//go:noinline
func (u *Untyped) lengthsDiffer(room, records int) error {
	return fmt.Errorf("clone %v: room for %d records, not %d", u.code.root.typ, room, records)
}

// Size is Codec.Size.
func (u *Untyped) Size(values unsafe.Pointer, n int) int {
	m := sizer{bytes: n * u.code.root.size, estimating: true}
	_ = m.values(u.code.root, values, n, trail{})
	return m.bytes + m.text
}

func bytesAt(p unsafe.Pointer, n int) []byte { return unsafe.Slice((*byte)(p), n) }

// Dense reports whether a value's encoding is its memory.
func (u *Untyped) Dense() bool { return u.code.root.dense() }

// decodeAll fills in n values from what Append wrote for each, which is all of src.
func (u *Untyped) decodeAll(src []byte, values unsafe.Pointer, n int) error {
	root, d := u.code.root, newDecoder(src)
	if u.contents.Strings {
		d.text = make([]byte, max(0, len(src)-n*root.minBytes))
	}
	err := d.values(root, values, n, 0)
	if err == nil && d.pos < len(src) {
		err = errDamaged
	}
	if err != nil {
		return fmt.Errorf("decode %v: %w", root.typ, err)
	}
	return nil
}
