package text

import (
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/sluice-engine/sluice/internal/kernels"
)

// A Dictionary finds the words that are nearest another by Levenshtein distance:
// the fewest code points to insert, delete or replace. Words are compared as they
// are, and a byte that is not UTF-8 counts as U+FFFD. It is safe for concurrent use.
type Dictionary struct {
	size     int
	alphabet alphabet
	groups   []group // by length
}

// A Match is a word of a Dictionary, by its index, and its distance from another.
type Match struct{ Index, Distance int }

// A group is the words of one length.
type group struct {
	length   int
	indexes  []int             // ascending
	patterns *kernels.Patterns // nil for empty words
}

// NewDictionary indexes words of any length, and does not keep them. A code point
// takes 5 to 10 bytes in an alphabet of 100, and 20 to 40 in one of 6,000. A word
// takes at least as much as eight code points.
func NewDictionary(words []string) *Dictionary {
	d := &Dictionary{size: len(words), alphabet: alphabetOf(words)}
	byLength := map[int][]int{}
	for i, word := range words {
		length := utf8.RuneCountInString(word)
		byLength[length] = append(byLength[length], i)
	}
	var symbols []kernels.Symbol
	for _, length := range slices.Sorted(maps.Keys(byLength)) {
		g := group{length: length, indexes: byLength[length]}
		if length > 0 {
			g.patterns = kernels.NewPatterns(len(g.indexes), length, d.alphabet.rows)
		}
		for pattern, i := range g.indexes {
			symbols = d.alphabet.spell(symbols[:0], words[i])
			for place, s := range symbols {
				g.patterns.Set(pattern, place, s)
			}
		}
		d.groups = append(d.groups, g)
	}
	return d
}

// Nearest returns the n words nearest word, or all if there are fewer, nearest
// first. Of equally near words, the one with the lower index comes first.
func (d *Dictionary) Nearest(word string, n int) []Match {
	if n = min(n, d.size); n <= 0 {
		return nil
	}
	s := search{
		text:    d.alphabet.spell(make([]kernels.Symbol, 0, len(word)), word),
		ranking: ranking{n: n, bar: Match{math.MaxInt, math.MaxInt}},
	}
	// Words differ by at least as much as their lengths, so the likeliest groups
	// go first and the rest are mostly ruled out.
	length := len(s.text)
	at, _ := slices.BinarySearchFunc(d.groups, length, func(g group, length int) int { return g.length - length })
	shorter, longer := d.groups[:at], d.groups[at:]
	for len(shorter)+len(longer) > 0 {
		var g group
		if last := len(shorter) - 1; last < 0 || len(longer) > 0 && longer[0].length-length < length-shorter[last].length {
			g, longer = longer[0], longer[1:]
		} else {
			g, shorter = shorter[last], shorter[:last]
		}
		gap := max(g.length-length, length-g.length)
		if gap > s.bar.Distance {
			break
		}
		s.scan(g, gap)
		s.settle()
	}
	return s.matches
}

type search struct {
	text []kernels.Symbol
	hits []kernels.Hit
	ranking
}

// scan offers the words of g that may beat the bar. None is nearer than gap.
func (s *search) scan(g group, gap int) {
	if g.patterns == nil {
		for _, index := range g.indexes {
			s.offer(Match{index, gap})
		}
		return
	}
	for from := 0; from < len(g.indexes); {
		// Only words before the bar's can win a tie with it.
		limit := s.bar.Distance
		to, _ := slices.BinarySearch(g.indexes, s.bar.Index)
		if from >= to {
			limit, to = limit-1, len(g.indexes)
		}
		if limit < gap {
			return
		}
		s.hits, from = g.patterns.Near(s.text, from, to, limit, s.hits[:0])
		for _, hit := range s.hits {
			s.offer(Match{g.indexes[hit.Pattern], hit.Distance})
		}
	}
}
