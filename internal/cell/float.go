package cell

import (
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/kernels"
)

// maxShortLength is the longest number surely under 2^53 without its mark.
// Choosing by length rather than by value keeps the branch predictable within a
// column.
const maxShortLength = 15

var errFloatRange = errors.New("is too large: expected a number within ±1.8e308")

// ParseFloat reads a decimal number, rounded exactly as strconv.ParseFloat
// rounds it, or a spelling of NaN or infinity.
//
// The decimal mark is the comma if decimalComma is set, else the point.
// Thousands marks must set off groups of three. A number whose only mark could
// be either kind, such as 1,234, is refused with an [ErrAmbiguousMark].
func ParseFloat(s string, decimalComma bool) (float64, error) {
	if v, n := floatPrefix(s, decimalMark(decimalComma)); n == len(s) && n > 0 {
		return v, nil
	}
	return parseUnusualFloat(s, decimalComma)
}

// FloatPrefix reads the plain number, with a decimal point and perhaps an
// exponent, that s starts with: v is what ParseFloat returns for s[:n]. If n
// is 0, or s[n] does not end the cell, the caller must use ParseFloat.
func FloatPrefix(s string) (v float64, n int) { return floatPrefix(s, '.') }

func floatPrefix(s string, mark byte) (float64, int) {
	mantissa, decimals, end := kernels.Decimal(s, mark)
	if end == 0 {
		return 0, 0
	}
	minus, short, exponent := minusBit(s[0]), end <= maxShortLength, -decimals
	if end < len(s) && s[end]|0x20 == 'e' {
		written, n := IntPrefix(s[end+1:])
		if n == 0 || written < -999 || written > 999 {
			return 0, 0
		}
		exponent += int(written)
		end += 1 + n
	}
	if short && uint(-exponent) < uint(len(exactPowersOfTen)) {
		divisor := math.Float64frombits(math.Float64bits(exactPowersOfTen[-exponent]) | minus<<63)
		return float64(int64(mantissa)) / divisor, end
	}
	magnitude, ok := scale(mantissa, exponent)
	if !ok {
		return 0, 0
	}
	return math.Float64frombits(magnitude | minus<<63), end
}

// exactPowersOfTen are those a float64 holds exactly, so that dividing an
// exact integer by one rounds only once.
var exactPowersOfTen = [...]float64{
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// maxScale is the largest n for which 5^n fits a uint64.
const maxScale = 27

// A binaryPower is a power of ten as fraction * 2^exponent, with the fraction
// rounded down and its top bit set.
type binaryPower struct {
	fraction uint64
	exponent int
}

// binaryPowers holds 10^n at index maxScale+n.
var binaryPowers = func() (table [2*maxScale + 1]binaryPower) {
	for n, five := 0, uint64(1); n <= maxScale; n, five = n+1, five*5 {
		width := bits.Len64(five)
		table[maxScale+n] = binaryPower{five << (64 - width), n + width - 64}
		if n > 0 {
			inverse, _ := bits.Div64(1<<(width-1), 0, five)
			table[maxScale-n] = binaryPower{inverse, -n - width - 63}
		}
	}
	return table
}()

// scale returns the bits of the float64 nearest mantissa * 10^exponent. It
// gives up if the exponent is unusual or the result is too close to call.
func scale(mantissa uint64, exponent int) (uint64, bool) {
	if mantissa == 0 {
		return 0, true
	}
	if exponent < -maxScale || exponent > maxScale {
		return 0, false
	}
	power := binaryPowers[maxScale+exponent]
	shift := bits.LeadingZeros64(mantissa)
	// The true product lies in [product, product+2), and has 63 or 64 bits.
	product, _ := bits.Mul64(mantissa<<(shift&63), power.fraction)
	dropped := 10 + product>>63
	half := uint64(1) << ((dropped - 1) & 63)
	if product&(2*half-1)-(half-1) < 2 {
		return 0, false
	}
	rounded := (product>>((dropped-1)&63) + 1) >> 1
	// The leading bit of rounded, and a carry out of it, add to the exponent.
	biased := power.exponent - shift + 64 + int(dropped) + 52 + 1023 - 1
	return uint64(biased)<<52 + rounded, true
}

func parseUnusualFloat(s string, decimalComma bool) (float64, error) {
	minus, unsigned := cutSign(s)
	sign := 1.0
	if minus {
		sign = -1
	}
	switch {
	case strings.EqualFold(unsigned, "nan"):
		return math.NaN(), nil
	case strings.EqualFold(unsigned, "inf"), strings.EqualFold(unsigned, "infinity"), unsigned == "∞":
		return math.Inf(int(sign)), nil
	}
	num, err := splitNumber(s, decimalComma)
	if err != nil {
		return 0, refuse(s, err)
	}
	var room [128]byte
	plain := num.appendMagnitude(room[:0])
	v, err := strconv.ParseFloat(unsafe.String(&plain[0], len(plain)), 64)
	if err != nil {
		return 0, refuse(s, errFloatRange)
	}
	return math.Copysign(v, sign), nil
}
