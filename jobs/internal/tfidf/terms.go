package tfidf

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice-engine/sluice/text"
)

// A Header is what is known of a document apart from its terms.
type Header struct {
	ID string
	// Length counts the terms, with repeats.
	Length int64
	place  place
}

// A Bag is a document's distinct terms, in order of appearance, and how often it has each.
type Bag struct {
	Header
	Terms  []string
	Counts []int32
}

// CompareIDs puts shorter ids first, so that whole numbers go by value.
func CompareIDs(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b)) }

// hasWord reports whether [text.Words] would find one.
func hasWord(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsMark(r) || unicode.IsDigit(r) })
}

// A termCounter keeps its memory from one document to the next.
type termCounter struct {
	qgrams int
	bag    Bag
	slots  map[string]int // in bag
	starts []int
}

func newTermCounter(qgrams int) *termCounter {
	return &termCounter{qgrams: qgrams, slots: map[string]int{}}
}

func (c *termCounter) bagOf(d document) Bag {
	if len(c.slots) > 1<<12 { // Clearing would take as long for every later document.
		c.slots = map[string]int{}
	}
	clear(c.slots)
	c.bag = Bag{Header{ID: d.ID, place: d.place}, c.bag.Terms[:0], c.bag.Counts[:0]}
	if c.qgrams == 0 {
		text.Words(d.Text, c.add)
	} else {
		c.addQGrams(d.Text)
	}
	return Bag{c.bag.Header, slices.Clone(c.bag.Terms), slices.Clone(c.bag.Counts)}
}

func (c *termCounter) add(term string) {
	c.bag.Length++
	if slot, seen := c.slots[term]; seen {
		c.bag.Counts[slot]++
		return
	}
	c.slots[term] = len(c.bag.Terms)
	c.bag.Terms, c.bag.Counts = append(c.bag.Terms, term), append(c.bag.Counts, 1)
}

// addQGrams cuts up the words with one space between them. Too short a text is one term.
func (c *termCounter) addQGrams(s string) {
	var spaced strings.Builder
	spaced.Grow(len(s))
	text.Words(s, func(word string) {
		if spaced.Len() > 0 {
			spaced.WriteByte(' ')
		}
		spaced.WriteString(word)
	})
	s, c.starts = spaced.String(), c.starts[:0]
	for start := range s {
		c.starts = append(c.starts, start)
	}
	q := min(c.qgrams, len(c.starts))
	c.starts = append(c.starts, len(s))
	for i, end := range c.starts[q:] {
		c.add(s[c.starts[i]:end])
	}
}
