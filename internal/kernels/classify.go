package kernels

import "encoding/binary"

// Window is how many bytes Classify looks at.
const Window = 64

// Classify describes up to the first Window bytes of s, byte i in bit i. Wide
// bytes are those outside ASCII; word bytes are those, and ASCII's letters and
// digits; capital bytes are A to Z. Bits past the end of s are clear.
func Classify(s string) (word, capital, wide uint64) {
	if useAVX2 {
		return classifyAVX2(s)
	}
	return classifyPortable(s)
}

const (
	eachByte = 0x0101010101010101
	topBits  = 0x80 * eachByte
)

func classifyPortable(s string) (word, capital, wide uint64) {
	var padded [Window]byte
	n := copy(padded[:], s)
	for i := 0; i < n; i += 8 {
		w := binary.LittleEndian.Uint64(padded[i:])
		low := w &^ topBits
		word |= gatherTops(between(low|0x20*eachByte, 'a', 'z')|between(low, '0', '9')|w) << i
		capital |= gatherTops(between(low, 'A', 'Z')&^w) << i
		wide |= gatherTops(w) << i
	}
	return word, capital, wide
}

// between sets the top bit of each seven-bit byte of w that is in the range.
func between(w, first, last uint64) uint64 {
	return (w + (0x80-first)*eachByte) &^ (w + (0x7f-last)*eachByte)
}

// gatherTops packs the top bits of w's bytes into one byte.
func gatherTops(w uint64) uint64 { return (w & topBits) * 0x0002040810204081 >> 56 }
