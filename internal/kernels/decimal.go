package kernels

// MaxDigits is how many decimal digits always fit a uint64.
const MaxDigits = 19

// Decimal reads the start of s: perhaps a + or -, then 1 to 19 digits with
// perhaps one mark, a point or a comma, among or beside them. It returns the digits
// as a number, how many follow the mark, and the bytes read. If there are no
// digits or too many, all results are 0.
func Decimal(s string, mark byte) (mantissa uint64, decimals, n int) {
	if useAVX2 && s != "" && pageHolds(s, decimalReach, decimalReach) {
		return decimalAVX2(s, mark)
	}
	return decimalPortable(s, mark)
}

// decimalReach is how far decimalAVX2 reads before and after the start of s.
const decimalReach = 32

func decimalPortable(s string, mark byte) (uint64, int, int) {
	first, second, third := leadingWords(s)
	first, signs := unsign(first)
	whole := countDigits(first)
	mantissa := digitsValue(first, whole)
	if whole == 8 {
		var more uint
		mantissa, more = moreDigits(mantissa, second, third)
		if whole += more; whole < 16 {
			first, second, third = second, third, 0
		} else {
			first, second, third = third, 0, 0
		}
	}
	end, decimals := int(whole), uint(0)
	if shift := whole % 8 * 8; byte(first>>shift) == mark {
		// Move the words down to start after the mark.
		first = first>>8>>shift | second<<((56-shift)&63)
		decimals = countDigits(first)
		mantissa = mantissa*powersOfTen[decimals&15] + digitsValue(first, decimals)
		if decimals == 8 {
			var more uint
			mantissa, more = moreDigits(mantissa, second>>8>>shift|third<<((56-shift)&63), third>>8>>shift)
			decimals += more
		}
		end += 1 + int(decimals)
	}
	if digits := whole - signs + decimals; digits == 0 || digits > MaxDigits {
		return 0, 0, 0
	}
	return mantissa, int(decimals), end
}

var powersOfTen = [16]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// leadingWords returns the first 24 bytes of s, padded with NULs. They hold any
// number of MaxDigits, with its sign, its mark and the byte that ends it.
func leadingWords(s string) (first, second, third uint64) {
	switch n := uint(len(s)); {
	case n >= 24:
		return word(s), word(s[8:]), word(s[16:])
	case n > 16:
		return word(s), word(s[8:]), word(s[n-8:]) >> (8 * (24 - n) & 63)
	case n >= 8:
		return word(s), word(s[n-8:]) >> (8 * (16 - n)), 0
	case n >= 4:
		return halfWord(s) | halfWord(s[n-4:])<<(8*(n-4)&63), 0, 0
	case n >= 1:
		return uint64(s[0]) | uint64(s[n/2])<<(8*(n/2)&63) | uint64(s[n-1])<<(8*(n-1)&63), 0, 0
	}
	return 0, 0, 0
}

// countDigits returns how many digits w starts with.
func countDigits(w uint64) uint {
	w ^= '0' * eachByte
	// A carry spoils only bytes after one that is no digit.
	others := ((w + (0x80-10)*eachByte) | w) & topBits
	// Summing a bit of each earlier byte beats bits.TrailingZeros64, whose
	// baseline amd64 instruction is slow on AMD's processors.
	return uint((others - 1) &^ others >> 7 & eachByte * eachByte >> 56)
}

// digitsValue returns the number that the first n bytes of w spell.
func digitsValue(w uint64, n uint) uint64 {
	return EightDigits(w & (0x0f * eachByte) * lastBytes[n&15])
}

// EightDigits returns the number whose digits are the values of the bytes of w,
// the lowest byte leading.
func EightDigits(w uint64) uint64 {
	w = w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	w = w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32
}

// Multiplying a word by lastBytes[n] moves its first n bytes to its end.
var lastBytes = [16]uint64{0, 1 << 56, 1 << 48, 1 << 40, 1 << 32, 1 << 24, 1 << 16, 1 << 8, 1}

// moreDigits appends to v the digits that two words start with, and counts them.
// Past MaxDigits the result wraps.
func moreDigits(v, first, second uint64) (uint64, uint) {
	n := countDigits(first)
	second &= -uint64(n >> 3)
	m := countDigits(second)
	v = v*powersOfTen[n&15] + digitsValue(first, n)
	return v*powersOfTen[m&15] + digitsValue(second, m), n + m
}

// unsign turns a sign at the start of w into a zero, and counts it. Signs are
// unpredictable, so it does not branch.
func unsign(w uint64) (digits uint64, signs uint) {
	change := uint64(signToZero[byte(w)])
	return w + change, uint(change & 1)
}

var signToZero = [256]uint8{'+': '0' - '+', '-': '0' - '-'} // both odd
