package cell

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// checkOutcome wants either the value as printed, or "!" and part of an error.
func checkOutcome[T any](t *testing.T, input string, got T, err error, want string) {
	t.Helper()
	if part, refused := strings.CutPrefix(want, "!"); refused {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%q: got %v, %v; want an error with %q", input, got, err, part)
		}
	} else if err != nil || fmt.Sprint(got) != want {
		t.Errorf("%q: got %v, %v; want %s", input, got, err, want)
	}
}

func TestFloatSpellings(t *testing.T) {
	const no, ambiguous, flag = "!not a number", "!ambiguous", "!--decimal"
	for _, c := range [][3]string{ // text, with a decimal point, with a decimal comma
		{"1.5", "1.5", flag}, {"1,5", flag, "1.5"}, {"+.5", "0.5", flag}, {"5.", "5", no}, {"-0", "-0", "-0"},
		{"−1,5e−3", flag, "-0.0015"}, {"−0", "-0", "-0"}, {"1E+3", "1000", "1000"}, {"1e-999999999999999999999", "0", "0"},
		{"1,234", ambiguous, "1.234"}, {"1.234", "1.234", ambiguous}, {"-1,234e2", flag, "-123.4"},
		{"0,123", flag, "0.123"}, {"1234,567", flag, "1234.567"},
		{"1,234.5", "1234.5", flag}, {"1.234,5", flag, "1234.5"},
		{"1,234,567", "1.234567e+06", flag}, {"1.234.567", flag, "1.234567e+06"},
		{"1 234", "1234", "1234"}, {"12\u00a0345,5", flag, "12345.5"}, {"1\u202f234", "1234", "1234"},
		{"1'234.5", "1234.5", flag}, {"1’234", "1234", "1234"},
		{"1 23", "!groups of three", no}, {"1 2345", no, no}, {"1 234'567", no, no}, {"1,23,456.7", no, no}, {"1.234 567", no, no},
		{"NaN", "NaN", "NaN"}, {"-nan", "NaN", "NaN"}, {"-Infinity", "-Inf", "-Inf"}, {"+inf", "+Inf", "+Inf"},
		{"1e309", "!too large", "!too large"},
		{"", no, no}, {"-", no, no}, {".", no, no}, {",", no, no}, {"e5", no, no}, {"1e", no, no}, {"1e+", no, no},
		{"--1", no, no}, {"-+1", no, no}, {"0x1p3", no, no}, {"1_000", no, no}, {"12%", no, no}, {"1\x00", no, no},
	} {
		for i, want := range c[1:] {
			got, err := ParseFloat(c[0], i == 1)
			checkOutcome(t, c[0], got, err, want)
			if want == ambiguous && !errors.Is(err, ErrAmbiguousMark) {
				t.Errorf("%q: %v is no ErrAmbiguousMark", c[0], err)
			}
		}
	}
}

func randomDigits(random *rand.Rand, n int) string {
	digits := make([]byte, n)
	for i := range digits {
		digits[i] = '0' + byte(random.IntN(10))
	}
	return string(digits)
}

func randomDecimal(random *rand.Rand) string {
	v := math.Ldexp(1+random.Float64(), random.IntN(200)-100)
	switch random.IntN(6) {
	case 0:
		return strconv.FormatFloat(v, 'g', -1, 64)
	case 1:
		return strconv.FormatFloat(math.Float64frombits(random.Uint64N(0x7ff<<52)), 'e', random.IntN(22), 64)
	case 2: // as near halfway between two floats as the digits allow
		half := new(big.Float).SetPrec(64).Add(big.NewFloat(v), big.NewFloat(math.Nextafter(v, 0)))
		return half.SetMantExp(half, -1).Text('e', 16+random.IntN(3))
	case 3: // often exactly halfway
		return strconv.FormatUint(1<<53+random.Uint64N(1<<55), 10) + []string{"", ".0", ".5", ".00"}[random.IntN(4)]
	case 4:
		return randomDigits(random, 1+random.IntN(20)) + "e" + strconv.Itoa(random.IntN(70)-35)
	}
	return randomDigits(random, 1+random.IntN(1+random.IntN(30))) + "." + randomDigits(random, random.IntN(26))
}

func TestFloatsMatchStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200000 {
		s := []string{"", "-", "+"}[random.IntN(3)] + randomDecimal(random)
		want, err := strconv.ParseFloat(s, 64)
		if err != nil {
			continue
		}
		same := func(v float64) bool { return math.Float64bits(v) == math.Float64bits(want) }
		point, _ := ParseFloat(s, false)
		comma, _ := ParseFloat(strings.Replace(s, ".", ",", 1), true)
		prefix, n := FloatPrefix(s + ",1234567890.234567890123456"[:random.IntN(28)])
		if !same(point) || !same(comma) || n != 0 && (n != len(s) || !same(prefix)) {
			t.Fatalf("%s: got %v, %v, and %v in %d bytes; want %v", s, point, comma, prefix, n, want)
		}
	}
}

func TestNoiseIsReadAsStrconvReadsIt(t *testing.T) {
	const alphabet = "0011223456789..eE+-/:\x00\xb0\xff"
	random := rand.New(rand.NewPCG(1, 2))
	for range 50000 {
		noise := make([]byte, random.IntN(1+random.IntN(30)))
		for i := range noise {
			noise[i] = alphabet[random.IntN(len(alphabet))]
		}
		s := string(noise)
		want, wantErr := strconv.ParseFloat(s, 64)
		if got, err := ParseFloat(s, false); (err == nil) != (wantErr == nil) || err == nil && got != want {
			t.Fatalf("%q: got %v, %v; want %v, %v", s, got, err, want, wantErr)
		}
		if got, n := IntPrefix(s); n > 0 {
			if want, err := strconv.ParseInt(s[:n], 10, 64); err != nil || got != want || n < len(s) && isDigit(s[n]) {
				t.Fatalf("%q: got %d in %d bytes", s, got, n)
			}
		}
	}
}

func TestPrefixesStopAtTheCell(t *testing.T) {
	for s, want := range map[string]string{ // the float and its length, then the integer and its length
		"-12.5,7\n": "-12.5 5 -12 3", "1,234": "1 1 1 1", "2e3;": "2000 3 2 1", "1700000000000\r\n": "1.7e+12 13 1700000000000 13",
		"": "0 0 0 0", "-,1": "0 0 0 0", "x1": "0 0 0 0", "NaN": "0 0 0 0", "18446744073709551617": "0 0 0 0",
	} {
		f, fn := FloatPrefix(s)
		i, in := IntPrefix(s)
		checkOutcome(t, s, fmt.Sprint(f, fn, i, in), nil, want)
	}
}

func TestIntegerSpellings(t *testing.T) {
	const fraction, outside, no = "!has a fraction", "!out of range", "!not a number"
	for _, c := range [][3]string{ // text, signed, unsigned
		{"12", "12", "12"}, {"+12", "12", "12"}, {"−12", "-12", outside}, {"-0", "0", "0"}, {"12.0", "12", "12"},
		{"1.2E+01", "12", "12"}, {"1200e-2", "12", "12"}, {"0000000000000000000000012", "12", "12"},
		{"1,234,567", "1234567", "1234567"}, {"1,234", "!ambiguous", "!ambiguous"},
		{"12.5", fraction, fraction}, {"1e-1", fraction, fraction}, {"1.00000000000000000001", fraction, fraction},
		{"9007199254740993.0", "9007199254740993", "9007199254740993"},
		{"9223372036854775807", "9223372036854775807", "9223372036854775807"},
		{"9223372036854775808", outside, "9223372036854775808"},
		{"-9223372036854775808", "-9223372036854775808", outside}, {"-9223372036854775809", outside, outside},
		{"18446744073709551615", outside, "18446744073709551615"}, {"18446744073709551616", outside, outside},
		{"1e99999999999", outside, outside}, {"0e99999999999", "0", "0"},
		{"", no, no}, {"NaN", no, no}, {"0x10", no, no},
	} {
		signed, err := ParseInt(c[0], false)
		checkOutcome(t, c[0], signed, err, c[1])
		unsigned, err := ParseUint(c[0], false)
		checkOutcome(t, c[0], unsigned, err, c[2])
	}
	got, err := ParseInt("1.234,00", true)
	checkOutcome(t, "1.234,00", got, err, "1234")
}

func TestParseBool(t *testing.T) {
	for want, texts := range map[string]string{
		"true": "true TRUE Yes t T y Y 1", "false": "false False NO f F n N 0", "!truth value": " 2 on tru yess",
	} {
		for s := range strings.SplitSeq(texts, " ") {
			got, err := ParseBool(s)
			checkOutcome(t, s, got, err, want)
		}
	}
}

func TestErrorsShortenTheCell(t *testing.T) {
	got, err := ParseFloat(strings.Repeat("é", 1000), false)
	checkOutcome(t, "a long cell", got, err, `!"`+strings.Repeat("é", maxQuoted)+`…" is not a number`)
}

func TestAppendFloatMatchesJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []float64{0, math.Copysign(0, -1), 1e-6, 1e-7, 1e-10, 1e20, 1e21, 5e-324}
	for range 5000 {
		values = append(values, math.Ldexp(random.NormFloat64(), random.IntN(200)-100))
		values = append(values, float64(random.Int64N(1<<random.IntN(56))-5)/math.Pow10(random.IntN(9)))
	}
	for _, v := range values {
		want, err := json.Marshal([]any{v, float32(v)})
		got := AppendFloat(append(AppendFloat([]byte("["), v, 64), ','), float64(float32(v)), 32)
		checkOutcome(t, fmt.Sprint(v), string(got)+"]", err, string(want))
	}
	for _, s := range []string{"NaN", "+Inf", "-Inf"} {
		v, err := ParseFloat(s, false)
		checkOutcome(t, s, string(AppendFloat(nil, v, 64)), err, s)
	}
}
