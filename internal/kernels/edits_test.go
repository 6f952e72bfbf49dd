package kernels

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func naiveEdits(a, b []Symbol) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0]++
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// checkEdits compares each form of Near with the plain dynamic programme.
func checkEdits(t *testing.T, p *Patterns, patterns [][]Symbol, text []Symbol) {
	t.Helper()
	var all []Hit
	for i, pattern := range patterns {
		all = append(all, Hit{i, naiveEdits(pattern, text)})
	}
	forms := map[string]func([]Symbol, int, int, int, []Hit) ([]Hit, int){"chosen": p.Near}
	if p.length <= maxLane {
		forms["portable"] = func(text []Symbol, from, to, limit int, hits []Hit) ([]Hit, int) {
			return p.nearShort(findStripPortable, text, from, to, limit, hits)
		}
	}
	least := slices.MinFunc(all, func(a, b Hit) int { return a.Distance - b.Distance }).Distance
	for _, limit := range []int{least - 1, least, all[0].Distance, math.MaxInt} {
		want := slices.DeleteFunc(slices.Clone(all), func(h Hit) bool { return h.Distance > limit })
		for form, near := range forms {
			var got []Hit
			for from := 0; from < len(patterns); {
				got, from = near(text, from, len(patterns), limit, got)
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%s, lengths %d and %d, limit %d: got %v, want %v", form, p.length, len(text), limit, got, want)
			}
		}
	}
}

func TestNearAgainstTheDynamicProgramme(t *testing.T) {
	const rows = 8
	random := rand.New(rand.NewPCG(5, 6))
	for _, length := range []int{1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 193} {
		for _, radix := range []uint32{1, 2, 4} {
			word := func(length int) []Symbol {
				symbols := make([]Symbol, length)
				for i := range symbols {
					symbols[i] = Symbol{random.Uint32N(radix), rows/2 + random.Uint32N(radix)}
				}
				return symbols
			}
			patterns := make([][]Symbol, 1+random.IntN(1500/max(8, length)))
			p := NewPatterns(len(patterns), length, rows)
			for i := range patterns {
				patterns[i] = word(length)
				for place, s := range patterns[i] {
					p.Set(i, place, s)
				}
			}
			last, cut := patterns[len(patterns)-1], random.IntN(length)
			for _, text := range [][]Symbol{
				nil, word(1), word(length - 1), word(length), word(length + 1), word(300), last, last[cut:],
				slices.Concat(last[:cut], word(2), last[cut+1:]), slices.Repeat([]Symbol{{3, 7}}, length),
			} {
				checkEdits(t, p, patterns, text)
			}
		}
	}
}
