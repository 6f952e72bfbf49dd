package columnar

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// smallDigits is how many digits always fit an int64.
const smallDigits = 18

// Big is decimal i if it is too large for Ints, or else nil.
func (v *Vector) Big(i int) *big.Int {
	if i < len(v.Bigs) {
		return v.Bigs[i]
	}
	return nil
}

// appendBig appends a decimal to Ints or Bigs.
func (v *Vector) appendBig(n *big.Int) {
	if !n.IsInt64() {
		v.Bigs = append(append(v.Bigs, make([]*big.Int, len(v.Ints)-len(v.Bigs))...), n)
	}
	v.Ints = append(v.Ints, n.Int64())
}

// AppendTwosComplement appends a decimal whose most significant byte is first.
func (v *Vector) AppendTwosComplement(b []byte) {
	var sign int64
	if len(b) > 0 {
		sign = int64(int8(b[0])) >> 7
	}
	n, fits := sign, true
	for _, next := range b {
		fits = fits && n>>55 == sign
		n = n<<8 | int64(next)
	}
	if fits {
		v.Ints = append(v.Ints, n)
		return
	}
	whole := new(big.Int).SetBytes(b)
	if sign < 0 {
		whole.Sub(whole, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	v.appendBig(whole)
}

// PutTwosComplement fills b with decimal i, the most significant byte first, and
// reports whether it fits.
func (v *Vector) PutTwosComplement(b []byte, i int) bool {
	whole := v.Big(i)
	if whole == nil {
		n := v.Ints[i]
		for at := range slices.Backward(b) {
			b[at], n = byte(n), n>>8
		}
		return n == int64(int8(b[0]))>>7
	}
	negative := whole.Sign() < 0
	if negative {
		whole = new(big.Int).Not(whole)
	}
	if whole.BitLen() >= 8*len(b) {
		return false
	}
	if whole.FillBytes(b); negative {
		for at := range b {
			b[at] = ^b[at]
		}
	}
	return true
}

// appendDecimalText spells decimal i with all the digits of its scale.
func (v *Vector) appendDecimalText(dst []byte, i, scale int) []byte {
	start := len(dst)
	if whole := v.Big(i); whole != nil {
		dst = whole.Append(dst, 10)
	} else {
		dst = strconv.AppendInt(dst, v.Ints[i], 10)
	}
	if dst[start] == '-' {
		start++
	}
	if scale == 0 {
		return dst
	}
	for len(dst)-start <= scale {
		dst = slices.Insert(dst, start, '0')
	}
	return slices.Insert(dst, len(dst)-scale, '.')
}

// decimalAsFloat is the float nearest to decimal i.
func (v *Vector) decimalAsFloat(i, scale int) float64 {
	// Both numbers are exact, so that their quotient is rounded once.
	if n := v.Ints[i]; v.Big(i) == nil && -1<<53 < n && n < 1<<53 && scale <= 22 {
		return float64(n) / math.Pow10(scale)
	}
	f, _ := strconv.ParseFloat(TextOf(v.appendDecimalText(nil, i, scale)), 64)
	return f
}

// A number is digits, with no zeros before them, times ten to the power of -scale.
type number struct {
	negative bool
	digits   string
	scale    int
}

func parseNumber(text string) (n number, ok bool) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		n.negative, text = text[0] == '-', text[1:]
	}
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		exponent, err := strconv.ParseInt(text[at+1:], 10, 32)
		if err != nil {
			return n, false
		}
		n.scale, text = -int(exponent), text[:at]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	all := whole + fraction
	n.digits, n.scale = strings.TrimLeft(all, "0"), n.scale+len(fraction)
	return n, all != "" && !strings.ContainsFunc(all, func(r rune) bool { return r < '0' || r > '9' })
}

// appendDecimal appends a number that t holds exactly.
func (v *Vector) appendDecimal(t *Type, text string) error {
	n, ok := parseNumber(text)
	if !ok {
		return fmt.Errorf("%.100q is not a decimal number", text)
	}
	digits := strings.TrimRight(n.digits, "0")
	zeros := t.Scale - n.scale + len(n.digits) - len(digits)
	switch {
	case digits == "":
		v.Ints = append(v.Ints, 0)
	case zeros < 0 || len(digits)+zeros > t.Precision:
		return fmt.Errorf("%.100s does not fit %v", text, t)
	case len(digits)+zeros <= smallDigits:
		small, _ := strconv.ParseInt(digits, 10, 64)
		if small *= int64(math.Pow10(zeros)); n.negative {
			small = -small
		}
		v.Ints = append(v.Ints, small)
	default:
		whole, _ := new(big.Int).SetString(digits+strings.Repeat("0", zeros), 10)
		if n.negative {
			whole.Neg(whole)
		}
		v.appendBig(whole)
	}
	return nil
}
