package keys

import (
	"bytes"
	"encoding/binary"
	"unsafe"
)

const (
	terminator = 0
	// escape comes before a byte up to itself, which is written plus one.
	escape = 1
)

// bytesOf returns the bytes of s, for reading only.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func appendBytes(dst, b []byte) []byte {
	if !needsEscape(b) {
		return append(append(dst, b...), terminator)
	}
	for _, c := range b {
		if c <= escape {
			dst = append(dst, escape, c+1)
		} else {
			dst = append(dst, c)
		}
	}
	return append(dst, terminator)
}

// lowBytes is not zero if any byte of word needs an escape.
func lowBytes(word uint64) uint64 {
	const ones = 0x0101010101010101
	return (word - (escape+1)*ones) &^ word & (0x80 * ones)
}

// needsEscape looks at a word at a time. The last word may
// overlap the one before, which spares short keys a loop of uncertain length.
func needsEscape(b []byte) bool {
	switch n := len(b); {
	case n >= 8:
		found := lowBytes(binary.LittleEndian.Uint64(b[n-8:]))
		for ; len(b) > 8; b = b[8:] {
			found |= lowBytes(binary.LittleEndian.Uint64(b))
		}
		return found != 0
	case n >= 4:
		return lowBytes(uint64(binary.LittleEndian.Uint32(b))<<32|uint64(binary.LittleEndian.Uint32(b[n-4:]))) != 0
	default:
		return n > 0 && min(b[0], b[n/2], b[n-1]) <= escape
	}
}

// decodeBytes returns newly allocated bytes, or nil for none.
func decodeBytes(src []byte) (b, rest []byte, err error) {
	end := bytes.IndexByte(src, terminator)
	switch {
	case end < 0:
		return nil, nil, errTruncated
	case end == 0:
		return nil, src[1:], nil
	}
	escaped := src[:end]
	b = make([]byte, 0, end)
	for {
		at := bytes.IndexByte(escaped, escape)
		if at < 0 {
			return append(b, escaped...), src[end+1:], nil
		}
		if at+1 == len(escaped) || escaped[at+1] > escape+1 {
			return nil, nil, errDamaged
		}
		b = append(append(b, escaped[:at]...), escaped[at+1]-1)
		escaped = escaped[at+2:]
	}
}
