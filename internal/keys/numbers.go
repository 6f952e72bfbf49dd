package keys

import (
	"encoding/binary"
	"math/big"
	"math/bits"
	"slices"
	"unsafe"
)

const (
	// lastInline is the highest first byte that is an integer by itself.
	lastInline = 0xf7
	// signedBias is the byte of a signed 0.
	signedBias = 128
	minInline  = 8 - signedBias
	maxInline  = lastInline - signedBias
)

func load(p unsafe.Pointer, size int) uint64 {
	switch size {
	case 8:
		return *(*uint64)(p)
	case 4:
		return uint64(*(*uint32)(p))
	case 2:
		return uint64(*(*uint16)(p))
	default:
		return uint64(*(*uint8)(p))
	}
}

func store(p unsafe.Pointer, size int, word uint64) {
	switch size {
	case 8:
		*(*uint64)(p) = word
	case 4:
		*(*uint32)(p) = uint32(word)
	case 2:
		*(*uint16)(p) = uint16(word)
	default:
		*(*uint8)(p) = uint8(word)
	}
}

func signExtend(word uint64, size int) int64 {
	unused := uint(64-8*size) & 63
	return int64(word<<unused) >> unused
}

func byteLen(v uint64) int { return (bits.Len64(v) + 7) >> 3 }

// appendInteger appends first and the low n bytes of word. It never writes past
// them: the rest of dst's capacity may be in use.
func appendInteger(dst []byte, first byte, word uint64, n int) []byte {
	at := len(dst)
	dst = slices.Grow(dst, 1+n)[:at+1+n]
	switch room, be := dst[at:], binary.BigEndian; {
	case n >= 7:
		be.PutUint64(room[n-7:], word)
	case n >= 3:
		be.PutUint32(room, uint32(word>>(8*(n-3)&63)))
		be.PutUint32(room[n-3:], uint32(word))
	case n >= 1:
		be.PutUint16(room[n-1:], uint16(word))
	}
	dst[at] = first
	return dst
}

func readLow(src []byte, n int) (word uint64, rest []byte, err error) {
	if len(src) < n {
		return 0, nil, errTruncated
	}
	var padded [8]byte
	copy(padded[8-n:], src)
	return binary.BigEndian.Uint64(padded[:]), src[n:], nil
}

// unsignedHead returns v's first byte and how many follow it.
func unsignedHead(v uint64) (first byte, n int) {
	if v <= lastInline {
		return byte(v), 0
	}
	n = byteLen(v)
	return byte(lastInline + n), n
}

func appendUnsigned(dst []byte, v uint64) []byte {
	first, n := unsignedHead(v)
	return appendInteger(dst, first, v, n)
}

func decodeUnsigned(src []byte) (v uint64, rest []byte, err error) {
	if len(src) == 0 {
		return 0, nil, errTruncated
	}
	if src[0] <= lastInline {
		return uint64(src[0]), src[1:], nil
	}
	n := int(src[0] - lastInline)
	if v, rest, err = readLow(src[1:], n); err == nil && (v <= lastInline || byteLen(v) != n) {
		err = errDamaged
	}
	return v, rest, err
}

// signedHead returns v's first byte and how many follow it.
func signedHead(v int64) (first byte, n int) {
	switch n = byteLen(uint64(v ^ v>>63)); {
	case v > maxInline:
		return byte(lastInline + n), n
	case v < minInline:
		return byte(8 - n), n
	default:
		return byte(v + signedBias), 0
	}
}

func appendSigned(dst []byte, v int64) []byte {
	first, n := signedHead(v)
	return appendInteger(dst, first, uint64(v), n)
}

func decodeSigned(src []byte) (v int64, rest []byte, err error) {
	if len(src) == 0 {
		return 0, nil, errTruncated
	}
	var word uint64
	var canonical bool
	switch v = int64(src[0]) - signedBias; {
	case v > maxInline:
		n := int(v - maxInline)
		word, rest, err = readLow(src[1:], n)
		canonical = int64(word) > maxInline && byteLen(word) == n
	case v < minInline:
		n := int(minInline - v)
		word, rest, err = readLow(src[1:], n)
		word |= ^uint64(0) << (8 * n)
		canonical = int64(word) < minInline && byteLen(^word) == n
	default:
		return v, src[1:], nil
	}
	if err == nil && !canonical {
		err = errDamaged
	}
	return int64(word), rest, err
}

// floatLayout returns the sign bit and +Inf of a float of size bytes.
func floatLayout(size int) (sign, infinity uint64) {
	if size == 4 {
		return 1 << 31, 0xff << 23
	}
	return 1 << 63, 0x7ff << 52
}

// orderedFloat maps a float's bits to a number that sorts as the float does.
func orderedFloat(word uint64, size int) uint64 {
	sign, infinity := floatLayout(size)
	switch magnitude := word &^ sign; {
	case magnitude > infinity:
		return 0
	case word&sign == 0 || magnitude == 0:
		return magnitude | sign
	default:
		return sign - 1 - magnitude
	}
}

func appendFloat(dst []byte, word uint64, size int) []byte {
	if size == 4 {
		return binary.BigEndian.AppendUint32(dst, uint32(orderedFloat(word, 4)))
	}
	return binary.BigEndian.AppendUint64(dst, orderedFloat(word, 8))
}

func decodeFloat(src []byte, size int) (word uint64, rest []byte, err error) {
	ordered, rest, err := readLow(src, size)
	if err != nil {
		return 0, nil, err
	}
	sign, _ := floatLayout(size)
	if word = ordered &^ sign; ordered&sign == 0 {
		word = sign | (sign - 1 - ordered)
	}
	if orderedFloat(word, size) != ordered {
		return 0, nil, errDamaged
	}
	return word, rest, nil
}

func appendBigInt(dst []byte, v *big.Int) []byte {
	n := (v.BitLen() + 7) / 8
	dst = appendSigned(dst, int64(n*v.Sign()))
	dst = slices.Grow(dst, n)[:len(dst)+n]
	if magnitude := v.FillBytes(dst[len(dst)-n:]); v.Sign() < 0 {
		invert(magnitude)
	}
	return dst
}

func decodeBigInt(src []byte, v *big.Int) ([]byte, error) {
	length, rest, err := decodeSigned(src)
	if err != nil {
		return nil, err
	}
	if length > int64(len(rest)) || length < -int64(len(rest)) {
		return nil, errTruncated
	}
	magnitude := slices.Clone(rest[:max(length, -length)])
	if length < 0 {
		invert(magnitude)
	}
	if length != 0 && magnitude[0] == 0 {
		return nil, errDamaged
	}
	if v.SetBytes(magnitude); length < 0 {
		v.Neg(v)
	}
	return rest[len(magnitude):], nil
}

func invert(b []byte) {
	for i := range b {
		b[i] = ^b[i]
	}
}
