// Package cell converts the text of one CSV cell to a value and back.
//
// The text is expected trimmed of ASCII blanks. Nothing allocates on success.
// An error quotes the cell and says what was expected; the caller adds the
// file, line and column.
package cell

import (
	"errors"
	"fmt"
	"strings"
)

// maxQuoted is how many characters of a cell an error shows.
const maxQuoted = 48

// refuse returns the error for a cell, given a reason that reads on from the
// quoted text, as in "is not a number".
func refuse(s string, reason error) error {
	shown := 0
	for i := range s {
		if shown == maxQuoted {
			s = s[:i] + "…"
			break
		}
		shown++
	}
	return fmt.Errorf("%q %w", s, reason)
}

var errNotBool = errors.New("is not a truth value: expected true or false, yes or no, t or f, y or n, 1 or 0")

// ParseBool reads true, false, yes, no, t, f, y, n, 1 and 0, in any case.
func ParseBool(s string) (bool, error) {
	switch len(s) {
	case 1:
		switch s[0] {
		case '1', 't', 'T', 'y', 'Y':
			return true, nil
		case '0', 'f', 'F', 'n', 'N':
			return false, nil
		}
	case len("yes"), len("true"):
		if strings.EqualFold(s, "true") || strings.EqualFold(s, "yes") {
			return true, nil
		}
	case len("no"), len("false"):
		if strings.EqualFold(s, "false") || strings.EqualFold(s, "no") {
			return false, nil
		}
	}
	return false, refuse(s, errNotBool)
}
