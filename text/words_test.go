package text

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"
	"unsafe"

	"golang.org/x/text/unicode/norm"
)

func naiveWords(s string) []string {
	words := strings.FieldsFunc(s, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsMark(r) && !unicode.IsDigit(r)
	})
	for i, word := range words {
		words[i] = norm.NFC.String(strings.Map(unicode.ToLower, word))
	}
	return words
}

func collect(s string) (words []string) {
	Words(s, func(word string) { words = append(words, word) })
	return words
}

func check(t *testing.T, s string) {
	t.Helper()
	if got, want := collect(s), naiveWords(s); !slices.Equal(got, want) {
		t.Fatalf("%+.2000q:\n got %+.200q\nwant %+.200q", s, got, want)
	}
}

var pieces = []string{
	" ", " ", " ", "a", "z", "A", "Z", "0", "9", "word", "Word", "@", "[", "`", "{", "/", ":", "_", "\x00", "\x7f",
	"é", "É", "e", "ß", "İ", "Σ", "Ⱥ", "\u212a", "\u212b", "Я", "я", "語", "\uf900", "𐐀", "٣", "²", "—", "\u00a0", "😀",
	"\u0301", "\u0323", "\u0344", "\u0345", "\u0958", "\u093c", "\u09c7", "\u09be", "\u0f73", "\uff9e",
	"\u1100", "\u1161", "\u11a8", "가", "각", "\u314f", "\xff", "\xc3", "\xe2\x80", "\xed\xa0\x80", "\ufffd",
}

func randomText(random *rand.Rand) string {
	var s strings.Builder
	choices := pieces[:1+random.IntN(len(pieces))]
	if random.IntN(3) == 0 {
		choices = pieces[20:]
	}
	for range random.IntN(80) {
		times := 1
		if random.IntN(30) == 0 {
			times = random.IntN(200)
		}
		s.WriteString(strings.Repeat(choices[random.IntN(len(choices))], times))
	}
	return s.String()
}

func TestWordsMatchNaiveCode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10000 {
		check(t, randomText(random))
	}
}

func TestMarksComposeAsInNaiveCode(t *testing.T) {
	var alphabet []rune
	for r := rune('A'); r < 0x1f000; r++ {
		if s := string(r); unicode.IsMark(r) || r < 0x250 || r>>8 == 0x11 || r < 0x4000 && !norm.NFD.IsNormalString(s) {
			alphabet = append(alphabet, r)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		// Neighbours in the alphabet are the likeliest to combine.
		near, word := random.IntN(len(alphabet)), make([]rune, random.IntN(80))
		for i := range word {
			if random.IntN(10) == 0 {
				near = random.IntN(len(alphabet))
			}
			word[i] = alphabet[(near+random.IntN(8))%len(alphabet)]
		}
		check(t, string(word))
	}
}

func TestWordsAcrossWindowEdges(t *testing.T) {
	for gap := range 135 {
		for n := range 135 {
			for _, last := range []string{"", "X y", "é—z "} {
				check(t, strings.Repeat(" ", gap)+strings.Repeat("x", n)+last)
			}
		}
	}
}

func TestEveryRune(t *testing.T) {
	for r := rune(0); r < 0x30000; r++ {
		if r < 0x3400 || !testing.Short() && !unicode.Is(unicode.Unified_Ideograph, r) {
			check(t, string([]rune{r, ' ', 'a', r, r, ' '})+norm.NFD.String(string(r)))
		}
	}
}

func TestHugeWordsAndLines(t *testing.T) {
	for _, piece := range []string{"A", "É", "E\u0301", "\u0301", "日本、", "Two words "} {
		check(t, strings.Repeat(piece, maxScratch+1)+" Then more")
	}
}

func TestUnchangedWordsAreSubstrings(t *testing.T) {
	s := "Capital plain café—日本 हिन्दी q\u0301 " + strings.Repeat("long", 40)
	for _, word := range collect(s)[1:] {
		if at := strings.Index(s, word); at < 0 || unsafe.StringData(word) != unsafe.StringData(s[at:]) {
			t.Errorf("%q is a copy", word)
		}
	}
}

func TestWordsStayValid(t *testing.T) {
	var group sync.WaitGroup
	for seed := range uint64(4) {
		group.Go(func() {
			random := rand.New(rand.NewPCG(seed, 2))
			var got, want []string
			for range 300 {
				s := randomText(random)
				Words(s, func(word string) {
					got = append(got, word)
					collect("Nested Call É")
				})
				want = append(want, naiveWords(s)...)
			}
			if !slices.Equal(got, want) {
				t.Error("words changed after they were emitted")
			}
		})
	}
	group.Wait()
}

func TestNoAllocationPerWord(t *testing.T) {
	for s, most := range map[string]float64{
		"nothing here changes":                      0,
		strings.Repeat("Many Été Cafe\u0301s ", 10): 1,
	} {
		// The race detector makes pools forget, so this is an average.
		if got := testing.AllocsPerRun(2000, func() { Words(s, func(string) {}) }); got > most {
			t.Errorf("%q: %v allocations", s, got)
		}
	}
}

func BenchmarkWords(b *testing.B) {
	for _, kind := range []struct {
		name, letters string
		capitalEvery  int
	}{
		{"lower", "abcdefghij", 1 << 30},
		{"prose", "abcdefghij", 8},
		{"accents", strings.Repeat("abcdefghij", 10) + "é", 8},
		{"cyrillic", "абвгдежзик", 8},
	} {
		random, letters := rand.New(rand.NewPCG(1, 2)), []rune(kind.letters)
		lines, words := make([]string, 20000), 0
		for i := range lines {
			for length := 55 + random.IntN(20); len(lines[i]) < length; words++ {
				word := make([]rune, 2+random.IntN(9))
				for j := range word {
					word[j] = letters[random.IntN(len(letters))]
				}
				if random.IntN(kind.capitalEvery) == 0 {
					word[0] = unicode.ToUpper(word[0])
				}
				lines[i] += string(word) + " "
			}
		}
		lines = strings.Split(strings.Join(lines, "\n"), "\n") // adjacent, as in a file
		b.Run(kind.name, func(b *testing.B) {
			var last string
			for b.Loop() {
				for _, line := range lines {
					Words(line, func(word string) { last = word })
				}
			}
			runtime.KeepAlive(last)
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*words), "ns/word")
		})
	}
}
