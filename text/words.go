// Package text splits text into words and finds the nearest words of a dictionary, quickly.
package text

import "github.com/sluice-engine/sluice/internal/kernels"

// Words calls emit with each word of s, in order. A word is a run of Unicode
// letters, marks and digits, lower-cased rune by rune and then put in
// normalisation form C. Bytes that are not UTF-8 separate words.
//
// A word that needs no change is a substring of s. Others share small blocks of
// memory. Both stay valid for good, but whatever keeps a few words for long
// should clone them. Words is safe for concurrent use.
func Words(s string, emit func(word string)) {
	var f *folder // borrowed at the first word that may change
	var runs kernels.Runs
	for s != "" {
		n, capital, wide := kernels.FindRuns(s, &runs)
		done := min(len(s), kernels.Window)
		if done < len(s) && n > 0 && runs[n-1].End == kernels.Window {
			// A run that may go on starts the next window.
			n--
			done = int(runs[n].Start)
		}
		if done == 0 { // unless it fills this one
			for done < len(s) && kernels.InRun(s[done]) {
				done++
			}
			f = f.orBorrowed()
			f.words(s[:done], emit)
		}
		unusual := capital | wide
		for i := range runs[:n] {
			run := s[runs[i].Start:runs[i].End]
			if unusual>>(i&63)&1 == 0 {
				emit(run)
			} else if f = f.orBorrowed(); wide>>(i&63)&1 == 0 {
				emit(f.lowerASCII(run))
			} else {
				f.words(run, emit)
			}
		}
		s = s[done:]
	}
	if f != nil {
		folders.Put(f)
	}
}
