package csv

// Cells are searched eight bytes at a time, in a word, which for such short text
// beats a call to a vector search.

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// indexOf3 returns the position of the first a, b or c from pos, or len(text).
func indexOf3(text string, pos int, a, b, c byte) int {
	as, bs, cs := uint64(a)*lowBits, uint64(b)*lowBits, uint64(c)*lowBits
	for ; pos+8 <= len(text); pos += 8 {
		w := word(text[pos : pos+8])
		x, y, z := w^as, w^bs, w^cs
		if found := ((x-lowBits)&^x | (y-lowBits)&^y | (z-lowBits)&^z) & highBits; found != 0 {
			return pos + firstMarked(found)
		}
	}
	for pos < len(text) && text[pos] != a && text[pos] != b && text[pos] != c {
		pos++
	}
	return pos
}

// plainEnd returns the position of the first byte from pos that is the separator,
// a control character up to CR, or not ASCII. Close to the end of text, it may
// stop sooner. separators holds the separator in each byte.
func plainEnd(text string, pos int, separators uint64) int {
	for ; pos+8 <= len(text); pos += 8 {
		w := word(text[pos : pos+8])
		if found := (w | (w - ('\r'+1)*lowBits) | ((w ^ separators) - lowBits)) & highBits; found != 0 {
			return pos + firstMarked(found)
		}
	}
	return pos
}

// firstMarked returns the index of the first byte of w whose high bit is set. It
// avoids bits.TrailingZeros64, whose baseline amd64 instruction is slow on AMD.
func firstMarked(w uint64) int { return int((w & -w >> 7) * 0x0001020304050607 >> 56) }

func isASCII(text string) bool {
	var seen uint64
	if len(text) < 8 {
		for i := range len(text) {
			seen |= uint64(text[i])
		}
		return seen&highBits == 0
	}
	for i := 0; i+8 < len(text); i += 8 {
		seen |= word(text[i : i+8])
	}
	return (seen|word(text[len(text)-8:]))&highBits == 0
}

// word returns the first eight bytes of s, the first lowest. It compiles to one load.
func word(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}
