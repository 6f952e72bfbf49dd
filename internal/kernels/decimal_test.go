package kernels

import (
	"math/rand/v2"
	"testing"
)

func naiveDecimal(s string, mark byte) (mantissa uint64, decimals, n int) {
	if s != "" && (s[0] == '+' || s[0] == '-') {
		n++
	}
	digits, marks := 0, 0
	for ; n < len(s); n++ {
		if '0' <= s[n] && s[n] <= '9' {
			mantissa = mantissa*10 + uint64(s[n]-'0')
			digits++
			decimals += marks
		} else if marks++; s[n] != mark || marks > 1 {
			break
		}
	}
	if digits == 0 || digits > MaxDigits {
		return 0, 0, 0
	}
	return mantissa, decimals, n
}

func checkDecimal(t *testing.T, s string, mark byte) {
	t.Helper()
	want, wantDecimals, wantN := naiveDecimal(s, mark)
	for i, form := range [...]func(string, byte) (uint64, int, int){Decimal, decimalPortable} {
		if got, decimals, n := form(s, mark); got != want || decimals != wantDecimals || n != wantN {
			t.Fatalf("form %d, %q, mark %c: got %d %d %d, want %d %d %d", i, s, mark, got, decimals, n, want, wantDecimals, wantN)
		}
	}
}

func TestDecimal(t *testing.T) {
	const digits = "0123456789"
	random := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range []string{digits + ".,+-/:\x00\xb5", digits + digits + ".,-", digits + digits + digits + ".", "999999999999999999."} {
		text := noise(random, 1100, alphabet)
		for start := range 1000 {
			for n := range 36 {
				checkDecimal(t, text[start:start+n], "..,"[random.IntN(3)])
			}
			checkDecimal(t, "-"+text[start:], '.')
		}
	}
}
