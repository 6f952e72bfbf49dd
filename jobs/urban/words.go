package urban

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice-engine/sluice/text"
)

const commonWords = `a about after again all am an and any are as at be been before but by can did do does for from had has
have he her here him his how i if in into is it its just ll me more my near no not now of off on or our out over re she
so some than that the their them then there these they this those to too up us ve very was we were what when where which
who why will with would you your`

// A keywordFinder is for one goroutine.
type keywordFinder struct {
	stopWords  map[string]bool
	minLetters int
	found      []string
}

func newKeywordFinder(stopLines []string, minLetters int) *keywordFinder {
	f := &keywordFinder{stopWords: map[string]bool{}, minLetters: minLetters}
	for _, line := range append([]string{commonWords}, stopLines...) {
		text.Words(line, func(word string) { f.stopWords[word] = true })
	}
	return f
}

// keywords returns the distinct keywords of a post, with a space between two. The
// words of a tag are run together, so that "Old Town" and #OldTown are one.
func (f *keywordFinder) keywords(prose string, tags []string) string {
	f.found = f.found[:0]
	if strings.Contains(prose, "@") || strings.Contains(prose, "://") || strings.Contains(prose, "www.") {
		prose = addresses.ReplaceAllString(prose, " ")
	}
	text.Words(prose, f.consider)
	for _, tag := range tags {
		var joined string
		text.Words(tag, func(word string) { joined += word })
		f.consider(joined)
	}
	slices.Sort(f.found)
	return strings.Join(slices.Compact(f.found), " ")
}

// addresses are links, mail addresses and mentions of users.
var addresses = regexp.MustCompile(`(?:[A-Za-z]+://|\bwww\.)\S*|[\w.+-]+@[\w-]+(?:\.[\w-]+)+|@[\pL\pN_]+`)

func (f *keywordFinder) consider(word string) {
	letters := 0
	for _, r := range word {
		if !unicode.IsDigit(r) {
			letters++
		}
	}
	if letters >= f.minLetters && !f.stopWords[word] {
		f.found = append(f.found, word)
	}
}
