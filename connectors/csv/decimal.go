package csv

import (
	"errors"
	"strings"

	"github.com/sluice-engine/sluice/internal/cell"
)

// A decimalMark is what is known of how a file spells numbers.
type decimalMark uint8

const (
	markUnknown decimalMark = iota // 1.234 and 1,234 are both ambiguous
	markPoint
	markComma
	markLikelyPoint // 1.234 has decimals, and 1,234 is ambiguous
)

// readsPoint reports whether every plain number with a point is what it seems.
func (m decimalMark) readsPoint() bool { return m == markPoint || m == markLikelyPoint }

// parseNumber reads text with one of package cell's parsers. Where the mark is
// not known, it reads what can be read only one way.
func parseNumber[V any](text string, m decimalMark, parse func(string, bool) (V, error)) (V, error) {
	if m == markPoint || m == markComma {
		v, err := parse(text, m == markComma)
		if err != nil && errors.Is(err, cell.ErrAmbiguousMark) {
			i := strings.IndexAny(text, ".,")
			return parse(text[:i]+text[i+1:], m == markComma)
		}
		return v, err
	}
	last := len(text) - 1
	for last >= 0 && text[last] != '.' && text[last] != ',' {
		last--
	}
	if last < 0 {
		return parse(text, false)
	}
	comma := text[last] == ','
	if strings.IndexByte(text, text[last]) < last {
		return parse(text, !comma) // Only a thousands mark repeats.
	}
	if len(text)-last == len(",234") && (comma || m == markUnknown) {
		if v, err := parse(text, !comma); errors.Is(err, cell.ErrAmbiguousMark) {
			return v, err
		}
	}
	return parse(text, comma)
}

// isNumber reports whether text is a number under either mark.
func isNumber(text string) bool {
	if _, n := cell.FloatPrefix(text); n == len(text) {
		return n > 0
	}
	_, err := parseNumber(text, markLikelyPoint, cell.ParseFloat)
	return err == nil || errors.Is(err, cell.ErrAmbiguousMark)
}

// evidence gathers what the cells at the head of a file prove of its spelling.
type evidence struct {
	point, comma               bool
	unclearPoint, unclearComma bool
	dayFirst, monthFirst       bool
}

func (e *evidence) addNumber(text string) {
	if e.point && !strings.Contains(text, ",") || e.comma && !strings.Contains(text, ".") {
		return
	}
	_, asPoint := cell.ParseFloat(text, false)
	_, asComma := cell.ParseFloat(text, true)
	if errors.Is(asPoint, cell.ErrAmbiguousMark) || errors.Is(asComma, cell.ErrAmbiguousMark) {
		e.unclearPoint, e.unclearComma = e.unclearPoint || strings.Contains(text, "."), e.unclearComma || strings.Contains(text, ",")
		return
	}
	e.point = e.point || asPoint == nil && asComma != nil
	e.comma = e.comma || asComma == nil && asPoint != nil
}

func (e *evidence) addTime(text string) {
	order := cell.OrderOf(text)
	e.dayFirst = e.dayFirst || order == cell.DayFirst
	e.monthFirst = e.monthFirst || order == cell.MonthFirst
}

// conclude sets the mark and the date order of d, where the user has not.
func (e evidence) conclude(d *dialect, said style) {
	switch {
	case said.mark != markUnknown:
		d.Mark = said.mark
	case e.point && !e.comma:
		d.Mark = markPoint
	case e.comma && !e.point:
		d.Mark = markComma
	case d.Separator != "," && d.Separator != ";" && !e.comma && e.unclearPoint && !e.unclearComma:
		// Once 1.200 has been read as having decimals, a later 21,5 must be an error.
		d.Mark = markPoint
	case d.Separator == "," || d.Separator != ";" && !e.comma:
		// Semicolons are the sign of a locale that groups thousands with points.
		d.Mark = markLikelyPoint
	}
	switch {
	case said.order != cell.UnknownOrder:
		d.Order = said.order
	case e.dayFirst: // if both are proved, the dates that say otherwise are errors
		d.Order = cell.DayFirst
	case e.monthFirst:
		d.Order = cell.MonthFirst
	}
}
