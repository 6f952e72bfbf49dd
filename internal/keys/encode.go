package keys

import (
	"math/big"
	"sync"
	"time"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/codec/typeinfo"
)

func appendValue(dst []byte, steps []step, value unsafe.Pointer) []byte {
	for i := range steps {
		s := &steps[i]
		p := unsafe.Add(value, s.offset)
		switch s.op {
		case opBool:
			dst = append(dst, *(*byte)(p))
		case opSigned:
			dst = appendSigned(dst, signExtend(load(p, s.size), s.size))
		case opUnsigned:
			dst = appendUnsigned(dst, load(p, s.size))
		case opFloat:
			dst = appendFloat(dst, load(p, s.size), s.size)
		case opString:
			dst = appendBytes(dst, bytesOf(*(*string)(p)))
		case opBytes:
			dst = appendBytes(dst, *(*[]byte)(p))
		case opByteArray:
			dst = append(dst, unsafe.Slice((*byte)(p), s.size)...)
		case opTime:
			t := (*time.Time)(p)
			dst = appendUnsigned(appendSigned(dst, t.Unix()), uint64(t.Nanosecond()))
		case opBigInt:
			dst = appendBigInt(dst, (*big.Int)(p))
		case opMarshal:
			dst = appendMarshalled(dst, s.marshaler, p)
		case opArray:
			for j := range s.count {
				dst = appendValue(dst, s.elem, unsafe.Add(p, j*s.size))
			}
		case opSlice:
			slice := (*typeinfo.Slice)(p)
			for j := range slice.Len {
				dst = appendValue(append(dst, 1), s.elem, unsafe.Add(slice.Data, j*s.size))
			}
			dst = append(dst, 0)
		case opPointer:
			if target := *(*unsafe.Pointer)(p); target != nil {
				dst = appendValue(append(dst, 1), s.elem, target)
			} else {
				dst = append(dst, 0)
			}
		}
	}
	return dst
}

// marshalBuffers keeps dst from marshalers, which would force every caller's
// buffer to the heap.
var marshalBuffers = sync.Pool{New: func() any { return new([]byte) }}

func appendMarshalled(dst []byte, m *typeinfo.Marshaler, p unsafe.Pointer) []byte {
	buf := marshalBuffers.Get().(*[]byte)
	var err error
	if *buf, err = m.Append((*buf)[:0], p); err != nil {
		panic(err)
	}
	dst = appendBytes(dst, *buf)
	marshalBuffers.Put(buf)
	return dst
}
