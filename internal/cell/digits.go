package cell

import "encoding/binary"

const (
	eachByte = 0x0101010101010101
	zeros    = '0' * eachByte
)

func isDigit(c byte) bool { return c-'0' < 10 }

// minusBit is 1 for a minus, else 0. It compiles without a branch, which signs
// would defeat.
func minusBit(c byte) (bit uint64) {
	if c == '-' {
		bit = 1
	}
	return bit
}

// word returns the first eight bytes of s, the first lowest, in one load.
func word(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }

// allUnderTen reports whether every byte of w is the value of a digit.
func allUnderTen(w uint64) bool { return ((w+(0x80-10)*eachByte)|w)&(0x80*eachByte) == 0 }
