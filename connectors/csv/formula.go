package csv

import (
	"strconv"
	"strings"
)

// guard is put before text that a spreadsheet would run as a formula.
const guard = '\''

// needsGuard reports whether text is a formula behind any number of guards.
// Writing adds one to such text and reading removes one, so nothing is lost.
func needsGuard(text string) bool {
	text = strings.TrimLeft(text, string(guard))
	if text == "" {
		return false
	}
	switch text[0] {
	case '=', '@', '\t', '\r':
		return true
	case '+', '-':
		if strings.Trim(text, "0123456789.eE+-") != "" {
			return true
		}
		_, err := strconv.ParseFloat(text, 64)
		return err != nil
	}
	return false
}
