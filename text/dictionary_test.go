package text_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice-engine/sluice/text"
)

func ExampleDictionary() {
	words := []string{"sluice", "slice", "spruce", "juice"}
	for _, match := range text.NewDictionary(words).Nearest("sluce", 3) {
		fmt.Println(words[match.Index], match.Distance)
	}
	// Output:
	// sluice 1
	// slice 1
	// spruce 2
}

func naiveDistance(a, b []rune) int {
	above := make([]int, len(b)+1)
	for j := range above {
		above[j] = j
	}
	row := slices.Clone(above)
	for i := range a {
		row[0] = i + 1
		for j := range b {
			replace := above[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, row[j]+1, above[j+1]+1)
		}
		above, row = row, above
	}
	return above[len(b)]
}

func TestNearestAgainstTheDynamicProgramme(t *testing.T) {
	var han []rune
	for r := range rune(3000) {
		han = append(han, '一'+r)
	}
	scripts := [][]rune{[]rune("ab"), []rune("etaoinshr"), []rune("aяβ\u0301कि🙂\x00\uFFFD"), han}
	lengths := []int{0, 1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 200}
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		script := scripts[seed%4]
		invent := func(length int) (word []rune) {
			for range length {
				word = append(word, script[random.IntN(len(script))])
			}
			return word
		}
		// Most words are short, so that their groups fill several vectors and tie often.
		words := make([]string, 200+random.IntN(400))
		for i := range words {
			length := 7 + random.IntN(3)
			if random.IntN(20) == 0 {
				length = lengths[random.IntN(len(lengths))]
			}
			words[i] = string(invent(length))
		}
		dictionary := text.NewDictionary(words)
		for _, length := range lengths {
			word := invent(length)
			if at := slices.IndexFunc(words, func(w string) bool { return len([]rune(w)) == length }); at >= 0 && seed < 4 {
				word = slices.Insert([]rune(words[at]), random.IntN(length+1), 'Ж')[random.IntN(2):]
			}
			var want []text.Match
			for i, w := range words {
				want = append(want, text.Match{Index: i, Distance: naiveDistance(word, []rune(w))})
			}
			slices.SortStableFunc(want, func(a, b text.Match) int { return a.Distance - b.Distance })
			for _, n := range []int{0, 1, 2, 17, math.MaxInt} {
				if got, want := dictionary.Nearest(string(word), n), want[:min(n, len(want))]; !slices.Equal(got, want) {
					t.Fatalf("seed %d, the %d nearest %q: got %v, want %v", seed, n, string(word), got, want)
				}
			}
		}
	}
}

func TestNearestInOddDictionaries(t *testing.T) {
	for _, test := range []struct {
		words []string
		word  string
		want  []text.Match
	}{
		{nil, "a", nil},
		{[]string{"", ""}, "né", []text.Match{{0, 2}, {1, 2}}},
		{[]string{"ab", "a\xff"}, "a\uFFFD", []text.Match{{1, 0}, {0, 1}}},
	} {
		if got := text.NewDictionary(test.words).Nearest(test.word, 5); !slices.Equal(got, test.want) {
			t.Errorf("%q in %q: got %v, want %v", test.word, test.words, got, test.want)
		}
	}
}
