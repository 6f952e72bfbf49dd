package keys

import (
	"errors"
	"math/big"
	"reflect"
	"time"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/codec/typeinfo"
)

var (
	errTruncated = errors.New("the key is truncated")
	errDamaged   = errors.New("the key is damaged")
	errRange     = errors.New("a stored integer is too large for its type")
)

// decodeValue fills the zero value at value. It accepts canonical bytes alone.
func decodeValue(src []byte, steps []step, value unsafe.Pointer) (rest []byte, err error) {
	for i := range steps {
		s := &steps[i]
		if src, err = s.decode(src, unsafe.Add(value, s.offset)); err != nil {
			return nil, err
		}
	}
	return src, nil
}

func (s *step) decode(src []byte, p unsafe.Pointer) (rest []byte, err error) {
	switch s.op {
	case opBool:
		*(*bool)(p), rest, err = decodeFlag(src)
	case opSigned, opUnsigned, opFloat:
		return s.decodeNumber(src, p)
	case opString:
		var b []byte
		b, rest, err = decodeBytes(src)
		*(*string)(p) = unsafe.String(unsafe.SliceData(b), len(b))
	case opBytes:
		*(*[]byte)(p), rest, err = decodeBytes(src)
	case opByteArray:
		if len(src) < s.size {
			return nil, errTruncated
		}
		rest = src[copy(unsafe.Slice((*byte)(p), s.size), src):]
	case opTime:
		*(*time.Time)(p), rest, err = decodeTime(src)
	case opBigInt:
		return decodeBigInt(src, (*big.Int)(p))
	case opMarshal:
		var b []byte
		if b, rest, err = decodeBytes(src); err == nil {
			err = s.marshaler.Unmarshal(b, p)
		}
	case opArray:
		rest = src
		for i := 0; i < s.count && err == nil; i++ {
			rest, err = decodeValue(rest, s.elem, unsafe.Add(p, i*s.size))
		}
	case opSlice:
		return s.decodeSlice(src, p)
	case opPointer:
		var present bool
		if present, rest, err = decodeFlag(src); present {
			target := reflect.New(s.typ.Elem()).UnsafePointer()
			*(*unsafe.Pointer)(p) = target
			return decodeValue(rest, s.elem, target)
		}
	}
	return rest, err
}

func (s *step) decodeNumber(src []byte, p unsafe.Pointer) (rest []byte, err error) {
	var word uint64
	fits := true
	switch s.op {
	case opSigned:
		var v int64
		v, rest, err = decodeSigned(src)
		word, fits = uint64(v), signExtend(uint64(v), s.size) == v
	case opUnsigned:
		word, rest, err = decodeUnsigned(src)
		fits = word>>(8*s.size) == 0
	default:
		word, rest, err = decodeFloat(src, s.size)
	}
	if err == nil && !fits {
		return nil, errRange
	}
	store(p, s.size, word)
	return rest, err
}

func (s *step) decodeSlice(src []byte, p unsafe.Pointer) ([]byte, error) {
	header := (*typeinfo.Slice)(p)
	for {
		more, rest, err := decodeFlag(src)
		if !more {
			return rest, err
		}
		if header.Len == header.Cap {
			reflect.NewAt(s.typ, p).Elem().Grow(1)
		}
		header.Len++
		if src, err = decodeValue(rest, s.elem, unsafe.Add(header.Data, (header.Len-1)*s.size)); err != nil {
			return nil, err
		}
	}
}

func decodeFlag(src []byte) (set bool, rest []byte, err error) {
	switch {
	case len(src) == 0:
		return false, nil, errTruncated
	case src[0] > 1:
		return false, nil, errDamaged
	}
	return src[0] == 1, src[1:], nil
}

func decodeTime(src []byte) (t time.Time, rest []byte, err error) {
	seconds, rest, err := decodeSigned(src)
	if err != nil {
		return t, nil, err
	}
	nanos, rest, err := decodeUnsigned(rest)
	if err != nil {
		return t, nil, err
	}
	if nanos >= 1e9 {
		return t, nil, errDamaged
	}
	return time.Unix(seconds, int64(nanos)).UTC(), rest, nil
}
