package csv

import (
	"errors"
	"regexp"
	"slices"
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

// unguarded is text as it was before it was written.
func unguarded(text string, verbatim bool) string {
	if text != "" && text[0] == guard && !verbatim && needsGuard(text) {
		return text[1:]
	}
	return text
}

var errTotals = errors.New("the last row looks like a row of totals: remove it or, if it is data, quote its first cell or say --verbatim")

var totalsLabels = []string{"Total", "Totals", "TOTAL", "TOTALS", "Grand Total", "Grand total", "GRAND TOTAL"}

// startsWithTotals reports whether the row at the start of text begins with a
// label of totals. It is quick to say no.
func startsWithTotals(text string) bool {
	return mayStartTotals(text[0]) && hasTotalsPrefix(text)
}

func mayStartTotals(c byte) bool { return c == 'T' || c == 'G' }

func hasTotalsPrefix(text string) bool {
	return slices.ContainsFunc(totalsLabels, func(label string) bool { return strings.HasPrefix(text, label) })
}

func isTotalsLabel(text string) bool {
	return text != "" && startsWithTotals(text) && slices.Contains(totalsLabels, strings.TrimSuffix(text, ":"))
}

// errorValue matches what a spreadsheet shows for a failed formula, as #DIV/0!
// or #N/A, which is no comment.
var errorValue = regexp.MustCompile(`^#(N/A|[A-Z][A-Z/0]*[!?])`)
