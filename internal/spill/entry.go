package spill

import "encoding/binary"

// In a sorter's memory and in the blocks of a run, an entry is the lengths of
// its key and its value (uvarints), the key and the value.

// maxEntryHead is the most bytes that the two lengths take.
const maxEntryHead = 2 * binary.MaxVarintLen32

func appendEntry(dst, key, value []byte) []byte {
	if len(key)|len(value) < 0x80 {
		dst = append(dst, byte(len(key)), byte(len(value)))
	} else {
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(len(key))), uint64(len(value)))
	}
	return append(append(dst, key...), value...)
}

// bounds returns where the key of the entry at the start of src starts, where
// its value starts, and where that ends.
func bounds(src []byte) (key, value, end int) {
	if a, b := int(src[0]), int(src[1]); a|b < 0x80 {
		return 2, 2 + a, 2 + a + b
	}
	return longBounds(src)
}

func longBounds(src []byte) (key, value, end int) {
	keyLength, a := binary.Uvarint(src)
	valueLength, b := binary.Uvarint(src[a:])
	return a + b, a + b + int(keyLength), a + b + int(keyLength+valueLength)
}

func keyOf(entry []byte) []byte {
	key, value, _ := bounds(entry)
	return entry[key:value]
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
