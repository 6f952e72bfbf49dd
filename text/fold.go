package text

import (
	"sync"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/unicode/norm"
)

const (
	// blockSize is the memory that changed words share: one kept word keeps it all.
	blockSize = 4096

	// maxScratch is the most working space a folder keeps after a huge word.
	maxScratch = 64 << 10
)

// A folder makes the words that differ from their text.
type folder struct {
	block []byte // holds emitted words up to used; those bytes never change
	used  int

	lowered, composed []byte
	composer          norm.Iter
}

var folders = sync.Pool{New: func() any { return new(folder) }}

func (f *folder) orBorrowed() *folder {
	if f != nil {
		return f
	}
	return folders.Get().(*folder)
}

// reserve returns n bytes that are never handed out again.
func (f *folder) reserve(n int) []byte {
	if n > len(f.block)-f.used {
		f.block, f.used = make([]byte, max(n, blockSize)), 0
	}
	f.used += n
	return f.block[f.used-n : f.used]
}

// lowerASCII lower-cases a run of ASCII letters and digits.
func (f *folder) lowerASCII(run string) string {
	word := f.reserve(len(run))
	for i := range word {
		word[i] = run[i] | 0x20 // digits have this bit already
	}
	return asString(word)
}

// words emits the words of any text, rune by rune.
func (f *folder) words(s string, emit func(string)) {
	start, seen := 0, traits(0)
	for i, r := range s {
		switch t := traitsOf(r); {
		case t&inWord == 0:
			if seen != 0 {
				emit(f.fold(s[start:i], seen))
			}
			seen = 0
		case seen == 0:
			start, seen = i, t
		default:
			seen |= t
		}
	}
	if seen != 0 {
		emit(f.fold(s[start:], seen))
	}
}

// fold lower-cases and composes a word whose runes have the traits seen.
func (f *folder) fold(word string, seen traits) string {
	if seen&(hasLower|mayCompose) == 0 {
		return word
	}
	f.lowered = f.lowered[:0]
	for _, r := range word {
		f.lowered = utf8.AppendRune(f.lowered, traitsOf(r).lower())
	}
	folded := f.lowered
	if seen&mayCompose != 0 && norm.NFC.QuickSpan(folded) < len(folded) {
		// Unlike norm.NFC.Append, an Iter that is kept does not allocate.
		f.composed = f.composed[:0]
		for f.composer.Init(norm.NFC, folded); !f.composer.Done(); {
			f.composed = append(f.composed, f.composer.Next()...)
		}
		folded = f.composed
	}
	if string(folded) != word {
		kept := f.reserve(len(folded))
		copy(kept, folded)
		word = asString(kept)
	}
	if len(f.lowered) > maxScratch {
		*f = folder{}
	}
	return word
}

func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
