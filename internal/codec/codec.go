package codec

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/codec/typeinfo"
)

// A Codec encodes, decodes, copies and weighs values of T. It is safe for
// concurrent use. The work is all in Untyped, because whatever is generic is
// compiled again for each type of each job.
type Codec[T any] Untyped

// For returns T's codec, or an error naming the field that cannot be encoded.
func For[T any]() (*Codec[T], error) {
	u, err := untypedFor(reflect.TypeFor[T]())
	return (*Codec[T])(u), err
}

// HasStrings reports whether a T can hold a string at any depth.
func (c *Codec[T]) HasStrings() bool { return c.contents.Strings }

// Mutable reports whether a T holds slices, maps or pointers, through which the
// holders of two shallow copies could see each other's changes.
func (c *Codec[T]) Mutable() bool { return c.contents.Mutable }

// Append appends the encoding of *v. On error it returns dst as it was.
func (c *Codec[T]) Append(dst []byte, v *T) ([]byte, error) {
	if c.code.needsHeap {
		return (*Untyped)(c).Append(dst, unsafe.Pointer(onHeap(*v)))
	}
	return (*Untyped)(c).Append(dst, typeinfo.Borrow(v))
}

// Decode overwrites *v with the value at the start of src, with which it shares
// no memory. On error *v is the zero value.
func (c *Codec[T]) Decode(src []byte, v *T) (rest []byte, err error) {
	return decodeValue(Decoder{c.code}, src, v)
}

//go:noinline
func onHeap[T any](v T) *T { return &v }

//go:noinline
func decodeValue[T any](d Decoder, src []byte, v *T) (rest []byte, err error) {
	var zero T
	if *v = zero; d.code.needsHeap {
		held := onHeap(zero)
		rest, err = d.Decode(src, unsafe.Pointer(held))
		*v = *held
	} else {
		rest, err = d.Decode(src, typeinfo.Borrow(v))
	}
	if err != nil {
		*v = zero
	}
	return rest, err
}

// AppendBatch appends the records and their count. On error it returns dst as
// it was.
func (c *Codec[T]) AppendBatch(dst []byte, batch []T) ([]byte, error) {
	return (*Untyped)(c).appendBatch(dst, base(batch), len(batch))
}

// DecodeBatch appends to dst the batch at the start of src, with which it shares
// no memory. The batch's strings are cut from one allocation. On error it
// returns dst at its old length.
//
//go:noinline
func (c *Codec[T]) DecodeBatch(dst []T, src []byte) (batch []T, rest []byte, err error) {
	batch = dst
	rest, err = (*Untyped)(c).decodeBatch(src, func(n int) unsafe.Pointer {
		if batch = slices.Grow(dst, n)[:len(dst)+n]; c.image == nil {
			clear(batch[len(dst):])
		}
		return base(batch[len(dst):])
	})
	if err != nil {
		return dst, nil, err
	}
	return batch, rest, nil
}

// DecodeAll overwrites dst with as many values, which Append wrote one after
// another to make src. Their strings are cut from one allocation.
func (c *Codec[T]) DecodeAll(dst []T, src []byte) error {
	if !(*Untyped)(c).Dense() {
		clear(dst)
	}
	return (*Untyped)(c).decodeAll(src, base(dst), len(dst))
}

// Clone makes dst a deep copy of src that shares no memory with it, strings
// included. The two must be equally long, and may be the same slice. Short
// strings are packed into blocks of at most 16 KiB.
func (c *Codec[T]) Clone(dst, src []T) error {
	if len(dst) != len(src) {
		return (*Untyped)(c).lengthsDiffer(len(dst), len(src))
	}
	copy(dst, src)
	return (*Untyped)(c).Detach(base(dst), len(dst))
}

// Size estimates the heap bytes that the records hold, their own included.
// Shared memory counts once for each holder. A record that Append would refuse
// as cyclic or too deep counts as far as the point of refusal.
func (c *Codec[T]) Size(batch []T) int { return (*Untyped)(c).Size(base(batch), len(batch)) }

func base[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }
