package kernels

import (
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestStops(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, alphabet := range []string{",", "abcdefgh12345678,\n", "a;,\t\r\n\x00\x0e\x7f\x80\xff\""} {
		for size := range 300 {
			text := noise(random, size, alphabet)
			var want []int32
			for i := range size / StopsBlock * StopsBlock {
				if text[i] == ',' || text[i] <= '\r' || text[i] >= 0x80 {
					want = append(want, int32(i))
				}
			}
			stops := make([]int32, size+StopsBlock)
			if got := stops[:Stops(text, ',', stops)]; !slices.Equal(got, want) {
				t.Fatalf("%q: got %v, want %v", text, got, want)
			}
			if got := stops[:stopsPortable(text[:size/StopsBlock*StopsBlock], ',', stops)]; !slices.Equal(got, want) {
				t.Fatalf("portable, %q: got %v, want %v", text, got, want)
			}
		}
	}
}

func TestDecimals(t *testing.T) {
	const digits, before = "0123456789", "-1.5.5.5.5.5.5.5.5,"
	plain := regexp.MustCompile(`^-?(\d+|\d*\.\d+)$`)
	random := rand.New(rand.NewPCG(5, 6))
	for _, alphabet := range []string{digits + ".-+/:e \xb5", digits + digits + ".-", digits + digits + digits + ".", "0000-."} {
		for range 20_000 {
			cell := noise(random, random.IntN(19), alphabet)
			text := before + cell + ",7\n"
			bounds := []int32{int32(len(before) - 1), int32(len(text) - 3), int32(len(text) - 1)}
			want := []float64{}
			if plain.MatchString(cell) && len(strings.TrimPrefix(cell, "-")) <= maxCell {
				v, _ := strconv.ParseFloat(cell, 64)
				want = []float64{v, 7}
			}
			for i, form := range [...]func(string, []int32, int, byte, []float64) int{Decimals, decimalsPortable} {
				got := make([]float64, 2)
				got = got[:form(text, bounds, 1, '.', got)]
				if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }) {
					t.Fatalf("form %d, %q: got %v, want %v", i, cell, got, want)
				}
			}
		}
	}
}

func TestDecimalsReadsNothingBeforeTheText(t *testing.T) {
	if n := Decimals("12,3", []int32{-1, 2}, 1, '.', make([]float64, 1)); n != 0 {
		t.Fatalf("read %d cells", n)
	}
}
