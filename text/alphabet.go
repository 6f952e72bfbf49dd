package text

import (
	"math"
	"unicode/utf8"

	"github.com/sluice-engine/sluice/internal/kernels"
)

// leastRadix lets the letters of a small script share their second row, so that a
// search reads less memory.
const leastRadix = 32

// An alphabet numbers the code points of a dictionary, and makes the two digits of
// each number the rows of its symbol. Any other code point has the zero symbol,
// whose row stays empty.
type alphabet struct {
	ascii [utf8.RuneSelf]kernels.Symbol
	other map[rune]kernels.Symbol
	rows  int
}

func alphabetOf(words []string) alphabet {
	a := alphabet{other: map[rune]kernels.Symbol{}}
	var inASCII [utf8.RuneSelf]bool
	var letters, others []rune
	for _, word := range words {
		for _, r := range word {
			if r >= utf8.RuneSelf {
				if _, seen := a.other[r]; !seen {
					a.other[r], others = kernels.Symbol{}, append(others, r)
				}
			} else if !inASCII[r] {
				inASCII[r], letters = true, append(letters, r)
			}
		}
	}
	letters = append(letters, others...)
	radix := max(min(len(letters), leastRadix), int(math.Sqrt(float64(len(letters)))))
	for number, r := range letters {
		s := kernels.Symbol{uint32(1 + number%radix), uint32(1 + radix + number/radix)}
		if a.rows = int(s[1]) + 1; r < utf8.RuneSelf {
			a.ascii[r] = s
		} else {
			a.other[r] = s
		}
	}
	return a
}

// spell appends the symbols of word to dst.
func (a *alphabet) spell(dst []kernels.Symbol, word string) []kernels.Symbol {
	for _, r := range word {
		if r < utf8.RuneSelf {
			dst = append(dst, a.ascii[r])
		} else {
			dst = append(dst, a.other[r])
		}
	}
	return dst
}
