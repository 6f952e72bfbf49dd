package kernels

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func noise(random *rand.Rand, n int, alphabet string) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

func checkRuns(t *testing.T, s string) {
	t.Helper()
	var want Runs
	var wantN int
	var wantCapital, wantWide uint64
	for i := range min(len(s), Window) {
		if !InRun(s[i]) {
			continue
		}
		if i == 0 || !InRun(s[i-1]) {
			want[wantN].Start = uint8(i)
			wantN++
		}
		want[wantN-1].End = uint8(i + 1)
		if 'A' <= s[i] && s[i] <= 'Z' {
			wantCapital |= 1 << (wantN - 1)
		} else if s[i] >= 0x80 {
			wantWide |= 1 << (wantN - 1)
		}
	}
	var chosen, portable [2]Runs // the second must stay untouched
	check := func(form string, got *[2]Runs, n int, capital, wide uint64) {
		if !slices.Equal(got[0][:n], want[:wantN]) || capital != wantCapital || wide != wantWide || got[1] != (Runs{}) {
			t.Fatalf("%s, %q: got %v %x %x, want %v %x %x", form, s, got[0][:n], capital, wide, want[:wantN], wantCapital, wantWide)
		}
	}
	n, capital, wide := FindRuns(s, &chosen[0])
	check("chosen", &chosen, n, capital, wide)
	n, capital, wide = findRunsPortable(s[:min(len(s), Window)], &portable[0])
	check("portable", &portable, n, capital, wide)
}

func TestFindRuns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, text := range []string{
		noise(random, 200, "azAZ09@[`{/:\x00\x7f\x80\xc1\xff"),
		noise(random, 200, strings.Repeat("a", 20)+"A \xc3"),
		strings.Repeat("A ", 100),
		strings.Repeat("a", 70) + "A\xc3" + strings.Repeat("a", 128),
	} {
		for start := range 64 {
			for n := range 135 {
				checkRuns(t, text[start:start+n])
			}
		}
	}
	for c := range 256 {
		checkRuns(t, strings.Repeat(string([]byte{byte(c)}), 300))
	}
}
