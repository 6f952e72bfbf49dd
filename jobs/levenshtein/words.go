package levenshtein

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// maxLength, in code points, keeps a file that has no line ends from taking hours.
const maxLength = 100_000

func (j *job) skipsMalformed() bool { return j.flags.Lookup("skip-malformed").Value.String() == "true" }

// wordsOf returns the lines that are not blank, trimmed and in NFC.
func wordsOf[E dataflow.Extent](j *job, lines dataflow.Flow[E, string], source string) dataflow.Flow[E, string] {
	return op.FlatMapWith(lines, func(s *dataflow.Subtask) (func(string, func(string)) error, error) {
		return func(line string, emit func(string)) error {
			word := norm.NFC.String(strings.TrimSpace(line))
			switch length := utf8.RuneCountInString(word); {
			case length > maxLength && j.skipsMalformed():
				s.Counter("malformed records skipped").Add(1)
			case length > maxLength:
				return dataflow.Permanent(fmt.Errorf("%s: the line that starts %.30q has %d code points, and a word may have %d; put one word on each line, or pass over this one with --skip-malformed",
					source, word, length, maxLength))
			case length > 0:
				emit(word)
			}
			return nil
		}, nil
	}, dataflow.Name("Words"))
}
