package levenshtein

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/sluice-engine/sluice/connectors/lines"
)

// maxLength, in code points, keeps a file that has no line ends from taking hours.
const maxLength = 100_000

// wordLines reads the lines that are not blank, trimmed and in NFC.
var wordLines = lines.Parsed(func(line string) (string, bool, error) {
	word := norm.NFC.String(strings.TrimSpace(line))
	if length := utf8.RuneCountInString(word); length > maxLength {
		return "", false, fmt.Errorf("the line has %d code points, and a word may have %d: put one word on each line", length, maxLength)
	}
	return word, word != "", nil
})
