package arrow

import (
	"unsafe"

	"github.com/apache/arrow/go/v14/arrow"
)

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
