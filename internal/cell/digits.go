package cell

import "math/bits"

// Digits are read eight at a time from a word: eight bytes of text in a
// uint64, the first byte lowest.

const (
	eachByte = 0x0101010101010101
	zeros    = '0' * eachByte

	// maxExactDigits is how many decimal digits always fit a uint64.
	maxExactDigits = 19
)

var powersOfTen = [16]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

func isDigit(c byte) bool { return c-'0' < 10 }

// word returns the first eight bytes of s. It compiles to one load.
func word(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

func halfWord(s string) uint64 {
	_ = s[3]
	return uint64(uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24)
}

// lastWord returns s[i:], which is under eight bytes long, padded with NULs.
func lastWord(s string, i int) uint64 {
	var w uint64
	switch n := uint(len(s)); {
	case n >= 8:
		return word(s[n-8:]) >> (8 * (uint(i) + 8 - n))
	case n >= 4:
		w = halfWord(s) | halfWord(s[n-4:])<<(8*(n-4)&63)
	case n >= 1:
		w = uint64(s[0]) | uint64(s[n/2])<<(8*(n/2)&63) | uint64(s[n-1])<<(8*(n-1)&63)
	}
	return w >> (8 * uint(i) & 63)
}

// countDigits returns how many digits w starts with.
func countDigits(w uint64) int {
	w ^= zeros
	// A carry spoils only bytes after one that is no digit.
	return bits.TrailingZeros64(((w+(0x80-10)*eachByte)|w)&(0x80*eachByte)) >> 3
}

// digitsValue returns the number that the first n bytes of w spell.
func digitsValue(w uint64, n int) uint64 {
	w = w & (0x0f * eachByte) << (64 - 8*uint(n))
	w = w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	w = w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32
}

// readDigits appends the run of digits at s[i:] to the number v, and returns
// the result and where the run ends. Past maxExactDigits the result wraps.
func readDigits(s string, i int, v uint64) (uint64, int) {
	for {
		var w uint64
		if i+8 <= len(s) {
			w = word(s[i : i+8])
		} else {
			w = lastWord(s, i)
		}
		n := countDigits(w)
		v = v*powersOfTen[n&15] + digitsValue(w, n)
		if n < 8 {
			return v, i + n
		}
		i += 8
	}
}

// readSign returns 1 or 0 for whether c is a minus, and for whether it is a
// sign at all. Signs are unpredictable, so it does not branch.
func readSign(c byte) (minus uint64, width int) {
	if c == '-' {
		minus = 1
	}
	if (c-'+')&^2 == 0 {
		width = 1
	}
	return minus, width
}
