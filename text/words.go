// Package text splits text into words, quickly.
package text

import (
	"math/bits"

	"github.com/sluice-engine/sluice/internal/kernels"
)

// Words calls emit with each word of s, in order. A word is a run of Unicode
// letters, marks and digits, lower-cased rune by rune and then put in
// normalisation form C. Bytes that are not UTF-8 separate words.
//
// A word that needs no change is a substring of s. Others share small blocks of
// memory. Both stay valid for good, but whatever keeps a few words for long
// should clone them. Words is safe for concurrent use.
func Words(s string, emit func(word string)) {
	var f *folder // borrowed at the first word that may change
	for s != "" {
		word, capital, wide := kernels.Classify(s)
		starts, lasts := word&^(word<<1), word&^(word>>1)
		done := min(len(s), kernels.Window)
		if len(s) > kernels.Window {
			// A run that reaches the window's end starts the next window.
			done -= bits.LeadingZeros64(^word)
			lasts &^= 1 << (kernels.Window - 1)
		}
		if done == 0 {
			done = runLength(s)
			f = f.orBorrowed()
			f.words(s[:done], emit)
		}
		for unusual := capital | wide; lasts != 0; starts, lasts = starts&(starts-1), lasts&(lasts-1) {
			run := s[bits.TrailingZeros64(starts) : bits.TrailingZeros64(lasts)+1]
			through := lasts ^ (lasts - 1)
			if unusual&through == 0 {
				emit(run)
				continue
			}
			f = f.orBorrowed()
			if wide&unusual&through == 0 {
				emit(f.lowerASCII(run))
			} else {
				f.words(run, emit)
			}
			unusual &^= through
		}
		s = s[done:]
	}
	if f != nil {
		folders.Put(f)
	}
}

// runLength returns how many word bytes s starts with.
func runLength(s string) int {
	for n := 0; ; n += kernels.Window {
		if word, _, _ := kernels.Classify(s[n:]); ^word != 0 {
			return n + bits.TrailingZeros64(^word)
		}
	}
}
