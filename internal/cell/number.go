package cell

import (
	"errors"
	"strconv"
	"strings"
)

// ErrAmbiguousMark is in the error for a number whose one comma or point could
// be a thousands mark or a decimal mark. A caller that knows the decimal mark
// for certain can remove that character and parse again.
var ErrAmbiguousMark = errors.New("is ambiguous: its mark could set off thousands or decimals; say which is the decimal mark with --decimal")

var (
	errNotNumber     = errors.New("is not a number: expected digits, as in 1234.5 or 1.2e-3")
	errNotCommaValue = errors.New("is not a number: expected digits, as in 1234,5 or 1,2e-3")
	errStrayComma    = errors.New("is not a number with a decimal point; if the comma is the decimal mark, say so with --decimal")
	errStrayPoint    = errors.New("is not a number with a decimal comma; if the point is the decimal mark, say so with --decimal")
	errGrouping      = errors.New("is not a number: thousands marks must be alike and set off groups of three digits")
)

var thousandsMarks = [...]string{",", ".", " ", "'", "’", "\u00a0", "\u202f", "\u2009"}

// maxExponent caps written exponents: it is beyond the length of any cell.
const maxExponent = 1 << 30

// A number is a decimal number in its parts, checked but not yet converted.
type number struct {
	minus    bool
	whole    string // may hold thousands marks
	fraction string
	exponent int
}

func decimalMark(decimalComma bool) byte {
	if decimalComma {
		return ','
	}
	return '.'
}

func cutSign(s string) (minus bool, rest string) {
	if rest, ok := strings.CutPrefix(s, "-"); ok {
		return true, rest
	}
	if rest, ok := strings.CutPrefix(s, "−"); ok {
		return true, rest
	}
	return false, strings.TrimPrefix(s, "+")
}

func cutDigits(s string) (digits, rest string) {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return s[:n], s[n:]
}

// splitNumber checks every spelling of a finite number, and otherwise returns
// the reason to refuse it.
func splitNumber(s string, decimalComma bool) (num number, err error) {
	decimal := decimalMark(decimalComma)
	num.minus, s = cutSign(s)
	whole, mark, groups := cutWhole(s, decimal)
	num.whole, s = whole, s[len(whole):]
	hasDecimal := s != "" && s[0] == decimal
	if hasDecimal {
		num.fraction, s = cutDigits(s[1:])
	}
	if len(s) > 1 && s[0]|0x20 == 'e' {
		minus, unsigned := cutSign(s[1:])
		if digits, rest := cutDigits(unsigned); digits != "" {
			for i := range len(digits) {
				num.exponent = int(min(int64(num.exponent)*10+int64(digits[i]-'0'), maxExponent))
			}
			if minus {
				num.exponent = -num.exponent
			}
			s = rest
		}
	}
	switch {
	case s != "" || num.whole == "" && num.fraction == "":
		return num, whyNotNumber(s, decimalComma)
	case groups == 1 && !hasDecimal && (mark == "," || mark == "."):
		return num, ErrAmbiguousMark
	}
	return num, nil
}

// cutWhole returns the digits that s starts with and any well-formed groups
// after them, with the mark that sets those off and their number.
func cutWhole(s string, decimal byte) (whole, mark string, groups int) {
	lead, rest := cutDigits(s)
	mark = thousandsMark(rest)
	if lead == "" || len(lead) > 3 || lead[0] == '0' || mark == "" || mark[0] == decimal {
		return lead, "", 0
	}
	for strings.HasPrefix(rest, mark) {
		group, after := cutDigits(rest[len(mark):])
		if len(group) != 3 {
			break
		}
		rest = after
		groups++
	}
	return s[:len(s)-len(rest)], mark, groups
}

func thousandsMark(s string) string {
	for _, mark := range thousandsMarks {
		if strings.HasPrefix(s, mark) {
			return mark
		}
	}
	return ""
}

// whyNotNumber names the cause, given the text left over after a number.
func whyNotNumber(rest string, decimalComma bool) error {
	mark := thousandsMark(rest)
	marksDigits := mark != "" && len(rest) > len(mark) && isDigit(rest[len(mark)])
	switch {
	case marksDigits && (mark == "," || mark == "."):
		if decimalComma {
			return errStrayPoint
		}
		return errStrayComma
	case marksDigits:
		return errGrouping
	case decimalComma:
		return errNotCommaValue
	}
	return errNotNumber
}

// appendMagnitude appends the number without its sign, as strconv reads it.
func (num number) appendMagnitude(dst []byte) []byte {
	for i := range len(num.whole) {
		if isDigit(num.whole[i]) {
			dst = append(dst, num.whole[i])
		}
	}
	dst = append(append(dst, '.'), num.fraction...)
	return strconv.AppendInt(append(dst, 'e'), int64(num.exponent), 10)
}
