package spill

import (
	"bytes"
	"encoding/binary"
)

// In a sorter's memory and in the blocks of a run, an entry is two uvarints, the
// key and the value. The first is twice the key's length, plus one if the value
// starts with the key, which is then not repeated. The second is the value's length.

// maxEntryHead is the most bytes that the two uvarints take.
const maxEntryHead = 2 * binary.MaxVarintLen32

func appendEntry(dst, key, value []byte) []byte {
	first := len(key) << 1
	if len(key) > 0 && len(value) > 0 && key[0] == value[0] && bytes.HasPrefix(value, key) {
		first, key = first|1, nil
	}
	if first|len(value) < 0x80 {
		dst = append(dst, byte(first), byte(len(value)))
	} else {
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(first)), uint64(len(value)))
	}
	return append(append(dst, key...), value...)
}

// bounds returns the key of the entry at the start of src, and where its value starts and ends.
func bounds(src []byte) (key []byte, value, end int) {
	first, length, head := int(src[0]), int(src[1]), 2
	if first|length >= 0x80 {
		a, n := binary.Uvarint(src)
		b, m := binary.Uvarint(src[n:])
		first, length, head = int(a), int(b), n+m
	}
	value = head + first>>1&(first&1-1)
	return src[head : head+first>>1], value, value + length
}

func keyOf(entry []byte) []byte {
	key, _, _ := bounds(entry)
	return key
}

// prefixOf is a key's first eight bytes as a number, with zeros for those it lacks.
func prefixOf(key []byte) uint64 {
	if cap(key) >= 8 {
		return binary.BigEndian.Uint64(key[:8]) &^ (^uint64(0) >> (8 * uint(min(len(key), 8))))
	}
	var padded [8]byte
	copy(padded[:], key)
	return binary.BigEndian.Uint64(padded[:])
}
