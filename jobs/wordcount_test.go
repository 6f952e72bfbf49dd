package jobs_test

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/sluice-engine/sluice/jobs/wordcount"
)

func TestWordcountAgainstNaiveCode(t *testing.T) {
	pieces := []string{"a", "B", "the", "The", "é", "É", "я", "Я", "語", "7", strings.Repeat("long", 9), " ", " ", " ", "\t", ", ", "'", "—", "_", "🙂"}
	forSeeds(t, func(t *testing.T, random *rand.Rand, ways []way) {
		lines := make([]string, random.IntN(150))
		counts := map[string]int{}
		for i := range lines {
			for range random.IntN(25) {
				lines[i] += oneOf(random, pieces...)
			}
			for _, word := range strings.FieldsFunc(lines[i], func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.Nd) }) {
				counts[strings.ToLower(word)]++
			}
		}
		var want table
		for word, count := range counts {
			want = append(want, []string{word, strconv.Itoa(count)})
		}
		input := dealt(t, random, lines)
		for _, w := range ways {
			w.expect(t, want, wordcount.Define, "--input", input)
		}
	})
}

func TestWordcountOfTextAsPeopleSaveIt(t *testing.T) {
	want := parse(t, "café,3\nit,1\ns,1\n42,1\n")
	plainly.expect(t, want, wordcount.Define, "--input", file(t, "\uFEFFCafé, CAFÉ\r\n\r\ncafe\u0301\u00a0it’s\r42"))
	legacy := file(t, "Caf\xe9 CAF\xc9\ncaf\xe9 it\x92s 42\n")
	plainly.expect(t, want, wordcount.Define, "--input", legacy, "--encoding", "windows-1252")
	expectError(t, "--encoding", wordcount.Define, "--input", legacy)
	plainly.expect(t, nil, wordcount.Define, "--input", file(t, ""))
	expectError(t, "--input is required", wordcount.Define)
}
