package arrow

import (
	"unsafe"

	"github.com/apache/arrow/go/v14/arrow"
	"github.com/apache/arrow/go/v14/arrow/memory"

	"github.com/sluice-engine/sluice/connectors/internal/columnar"
)

// maxBatchSize is the most bytes that a batch in a file may take, and one of its buffers once decompressed.
const maxBatchSize = 2 << 30

func tooLarge(size int64) error {
	return columnar.Refusef("a batch is said to take %d bytes, and the limit is %d GiB", size, maxBatchSize>>30)
}

// boundedAllocator keeps the library from believing any size that it reads. It also
// reuses the room that the library reads each batch into, and copies it out of.
type boundedAllocator struct {
	memory.GoAllocator
	spare []byte
}

func (a *boundedAllocator) Free(b []byte) {
	if cap(b) > cap(a.spare) {
		a.spare = b
	}
}

func (a *boundedAllocator) Allocate(size int) []byte {
	if size > maxBatchSize {
		panic(tooLarge(int64(size)))
	}
	if spare := a.spare; size <= cap(spare) && size > cap(spare)*3/4 {
		a.spare = nil
		clear(spare[:size])
		return spare[:size]
	}
	return a.GoAllocator.Allocate(size)
}

func bufferOf(data arrow.ArrayData, i int) []byte {
	if buffer := data.Buffers()[i]; buffer != nil {
		return buffer.Bytes()
	}
	return nil
}

// view is the memory of s as another type.
func view[To, From any](s []From) []To {
	size := len(s) * int(unsafe.Sizeof(*new(From))) / int(unsafe.Sizeof(*new(To)))
	if size == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), size)
}

// offsets say where the strings or lists of an array start and end.
type offsets struct {
	narrow []int32
	wide   []int64
	stride int // if there are neither
}

func offsetsOf(data arrow.ArrayData) offsets {
	switch t := storageOf(data.DataType()).(type) {
	case *arrow.FixedSizeListType:
		return offsets{stride: int(t.Len())}
	case *arrow.FixedSizeBinaryType:
		return offsets{stride: t.ByteWidth}
	case *arrow.LargeStringType, *arrow.LargeBinaryType, *arrow.LargeListType:
		return offsets{wide: view[int64](bufferOf(data, 1))}
	}
	return offsets{narrow: view[int32](bufferOf(data, 1))}
}

func (o *offsets) at(i int) int {
	if o.narrow != nil {
		return int(o.narrow[i])
	} else if o.wide != nil {
		return int(o.wide[i])
	}
	return i * o.stride
}

func storageOf(t arrow.DataType) arrow.DataType {
	if extension, ok := t.(arrow.ExtensionType); ok {
		return extension.StorageType()
	}
	return t
}
