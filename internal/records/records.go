// Package records lets code that knows no record type hold, copy and encode
// records. Whatever is generic is compiled again for each type of each job, so
// joins and spills are written against Batch.
package records

import (
	"slices"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/memory"
)

// Batch is a *Slice of any type. The Batches given to a method are of its receiver's type.
type Batch interface {
	Len() int
	// New returns an empty Batch.
	New() Batch
	// Reset empties the Batch, and keeps its memory.
	Reset()
	// Grow makes room for n more records.
	Grow(n int)
	// Cap is how many records there is room for, and Width the bytes of each place.
	Cap() int
	Width() int
	// Size is the bytes of the records with all that they point to.
	Size() int
	// Gather appends some of another Batch's records, and Extend all of them.
	Gather(from Batch, picked []int32)
	Extend(from Batch)
	// Put sets the record at places[i] to the i-th of another Batch. A place may be the next free one.
	Put(places []int32, from Batch)
	// Detach replaces all that the records point to by copies.
	Detach() error
	// Encode appends the records as one frame, and Decode appends a frame's records.
	Encode(dst []byte) ([]byte, error)
	Decode(src []byte) (rest []byte, err error)
}

// Slice is the Batch of a type.
type Slice[T any] struct {
	Records []T
	codec   *codec.Codec[T]
}

// New returns an empty Slice.
func New[T any](c *codec.Codec[T]) *Slice[T] { return &Slice[T]{codec: c} }

// Of returns the records of a Batch of that type.
func Of[T any](b Batch) []T { return b.(*Slice[T]).Records }

// Len implements Batch.
func (s *Slice[T]) Len() int { return len(s.Records) }

// New implements Batch.
func (s *Slice[T]) New() Batch { return New(s.codec) }

// Reset implements Batch.
func (s *Slice[T]) Reset() { s.Records = s.Records[:0] }

// Grow implements Batch.
func (s *Slice[T]) Grow(n int) {
	if have := len(s.Records); have+n > cap(s.Records) {
		s.Records = append(memory.Table[T](0, have+max(n, have/2)), s.Records...)
	}
}

// Cap implements Batch.
func (s *Slice[T]) Cap() int { return cap(s.Records) }

// Width implements Batch.
func (s *Slice[T]) Width() int { return int(unsafe.Sizeof(s.Records[0])) }

// Size implements Batch.
func (s *Slice[T]) Size() int { return s.codec.Size(s.Records) }

// Gather implements Batch.
func (s *Slice[T]) Gather(from Batch, picked []int32) {
	source, have := Of[T](from), len(s.Records)
	s.Records = slices.Grow(s.Records, len(picked))[:have+len(picked)]
	added := s.Records[have:]
	for i, place := range picked {
		added[i] = source[place]
	}
}

// Extend implements Batch.
func (s *Slice[T]) Extend(from Batch) { s.Records = append(s.Records, Of[T](from)...) }

// Put implements Batch.
func (s *Slice[T]) Put(places []int32, from Batch) {
	source := Of[T](from)
	for i, place := range places {
		if int(place) == len(s.Records) {
			s.Records = append(s.Records, source[i])
		} else {
			s.Records[place] = source[i]
		}
	}
}

// Detach implements Batch.
func (s *Slice[T]) Detach() error { return s.codec.Clone(s.Records, s.Records) }

// Encode implements Batch.
func (s *Slice[T]) Encode(dst []byte) ([]byte, error) { return s.codec.AppendBatch(dst, s.Records) }

// Decode implements Batch.
func (s *Slice[T]) Decode(src []byte) (rest []byte, err error) {
	s.Records, rest, err = s.codec.DecodeBatch(s.Records, src)
	return rest, err
}
