package cell

import (
	"errors"
	"math"
	"math/bits"

	"github.com/sluice-engine/sluice/internal/kernels"
)

var (
	errFraction  = errors.New("has a fraction: expected a whole number")
	errIntRange  = errors.New("is out of range: expected a whole number from -9223372036854775808 to 9223372036854775807")
	errUintRange = errors.New("is out of range: expected a whole number from 0 to 18446744073709551615")
)

// IntPrefix reads the sign and digits that s starts with: v is what ParseInt
// returns for s[:n]. If n is 0, or s[n] does not end the cell, the caller must
// use ParseInt.
func IntPrefix(s string) (v int64, n int) {
	if s == "" {
		return 0, 0
	}
	// The integers of a column tend to be of one length, as timestamps are, so
	// branches on it are predicted and beat working it out.
	start := 0
	if s[0] == '-' || s[0] == '+' {
		start = 1
	}
	var magnitude uint64
	if n = start; len(s) >= n+8 {
		if w := word(s[n:]) ^ zeros; allUnderTen(w) {
			magnitude, n = kernels.EightDigits(w), n+8
		}
	}
	for ; n < len(s) && isDigit(s[n]); n++ {
		magnitude = magnitude*10 + uint64(s[n]-'0')
	}
	if n == start || n-start > kernels.MaxDigits || magnitude > math.MaxInt64 {
		return 0, 0
	}
	if s[0] == '-' {
		magnitude = -magnitude
	}
	return int64(magnitude), n
}

// ParseInt reads any finite number that ParseFloat reads, provided that it is
// exactly whole, as 12.0 and 1.2E+01 are, and fits an int64.
func ParseInt(s string, decimalComma bool) (int64, error) {
	if v, n := IntPrefix(s); n == len(s) && n > 0 {
		return v, nil
	}
	num, err := splitNumber(s, decimalComma)
	if err != nil {
		return 0, refuse(s, err)
	}
	v, err := num.int64()
	if err != nil {
		return 0, refuse(s, err)
	}
	return v, nil
}

// ParseUint is ParseInt for a uint64.
func ParseUint(s string, decimalComma bool) (uint64, error) {
	if v, n := IntPrefix(s); n == len(s) && n > 0 && v >= 0 {
		return uint64(v), nil
	}
	num, err := splitNumber(s, decimalComma)
	if err != nil {
		return 0, refuse(s, err)
	}
	v, whole, fits := num.magnitude()
	switch {
	case !fits || num.minus && v != 0:
		return 0, refuse(s, errUintRange)
	case !whole:
		return 0, refuse(s, errFraction)
	}
	return v, nil
}

func (num number) int64() (int64, error) {
	v, whole, fits := num.magnitude()
	switch {
	case !fits || v > 1<<63 || v == 1<<63 && !num.minus:
		return 0, errIntRange
	case !whole:
		return 0, errFraction
	case num.minus:
		return int64(-v), nil
	}
	return int64(v), nil
}

// magnitude returns the whole part of the number without its sign, whether
// that is all of it, and whether it fits.
func (num number) magnitude() (v uint64, whole, fits bool) {
	places := num.exponent // digits left before the decimal mark
	for i := range len(num.whole) {
		if isDigit(num.whole[i]) {
			places++
		}
	}
	for _, part := range [...]string{num.whole, num.fraction} {
		for i := range len(part) {
			switch c := part[i]; {
			case !isDigit(c):
			case places > 0:
				if v, fits = pushDigit(v, c); !fits {
					return 0, false, false
				}
				places--
			case c != '0':
				return v, false, true
			}
		}
	}
	for ; places > 0 && v != 0; places-- {
		if v, fits = pushDigit(v, '0'); !fits {
			return 0, false, false
		}
	}
	return v, true, true
}

func pushDigit(v uint64, digit byte) (result uint64, fits bool) {
	high, low := bits.Mul64(v, 10)
	result, carry := bits.Add64(low, uint64(digit-'0'), 0)
	return result, high|carry == 0
}
