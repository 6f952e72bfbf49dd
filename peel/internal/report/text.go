package report

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
)

var decimal = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

func parseNumber(text string) (float64, bool) {
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil && decimal.MatchString(text)
}

// number has three significant digits, or all of those before the point.
func number(value float64) string {
	size := math.Abs(value)
	switch {
	case size == 0:
		return "0"
	case size < 1e-4 || size >= 1e12:
		return strconv.FormatFloat(value, 'e', 2, 64)
	case size >= 999.5:
		return humanize.Comma(int64(math.Round(value)))
	}
	// 9.996 is 10.0, with one decimal fewer.
	return strconv.FormatFloat(value, 'f', max(0, 2-int(math.Floor(math.Log10(size/0.9995)))), 64)
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// middle is "" if there are no values.
func (s spread) middle() string {
	if s.n == 0 {
		return ""
	}
	return number(s.median)
}

// extent is "" if there are fewer than two values.
func (s spread) extent() string {
	if s.n < 2 {
		return ""
	}
	return number(s.low) + " to " + number(s.high)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// joinWords skips the empty ones.
func joinWords(separator string, words ...string) string {
	return strings.Join(filter(words, func(word string) bool { return word != "" }), separator)
}

// oneLine turns line ends and other control characters, which a terminal would obey, into blanks.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// shorten takes out the middle, since names tend to differ at their ends.
func shorten(text string, length int) string {
	runes := []rune(text)
	if len(runes) <= length {
		return text
	}
	return string(runes[:length/2]) + "…" + string(runes[len(runes)-(length-1)/2:])
}

// wrap breaks text at blanks into lines of at most some characters.
func wrap(text string, length int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len([]rune(lines[last]+word)) < length {
			lines[last] += " " + word
		} else {
			lines = append(lines, shorten(word, length))
		}
	}
	return lines
}
