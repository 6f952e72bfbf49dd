package text

import (
	"strings"
	"sync/atomic"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// traits is what Words needs to know of a rune: its lower case in the low bits,
// and flags above.
type traits uint32

const (
	known      traits = 1 << (31 - iota)
	inWord            // a letter, mark or digit
	hasLower          // differs from its lower case
	mayCompose        // its lower case may keep a word from being in NFC
)

func (t traits) lower() rune { return rune(t & (1<<21 - 1)) }

// traitsByRune is filled as runes are met, since Unicode's own tables take a
// search each. Pages of it that are never touched take no memory.
var traitsByRune [unicode.MaxRune + 1]atomic.Uint32

func traitsOf(r rune) traits {
	if t := traitsByRune[r].Load(); t != 0 {
		return traits(t)
	}
	return learnTraits(r)
}

func learnTraits(r rune) traits {
	lower := unicode.ToLower(r)
	t := known | traits(lower)
	if unicode.IsLetter(r) || unicode.IsMark(r) || unicode.IsDigit(r) {
		t |= inWord
	}
	if lower != r {
		t |= hasLower
	}
	// norm also breaks up runs of more than 30 of certain runes.
	const longRun = 31
	if s := string(lower); !norm.NFC.PropertiesString(s).BoundaryBefore() || !norm.NFC.IsNormalString(strings.Repeat(s, longRun)) {
		t |= mayCompose
	}
	traitsByRune[r].Store(uint32(t))
	return t
}
