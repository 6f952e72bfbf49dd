package csv

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice-engine/sluice/connectors/internal/naming"
)

// A numberLayout finds where the numbers are in a file.
//
// The separator is the one that gives the most rows of numbers, and the width is
// the commonest among those. Rows of words above them are titles and a header.
// A row that looks like damaged numbers is data, and so an error.
type numberLayout struct{ settings settings }

// A numberReading is what the top of a file is under one separator.
type numberReading struct {
	separator syntax
	top       []headRow // the rows above the first row of numbers, and that row
	found     bool      // there is a row of numbers
	width     int
	// How many rows are several numbers, and how many start with one.
	several, leading int
}

func (l numberLayout) find(h *head) (dialect, int, error) {
	r := l.choose(h)
	if !r.found && !h.final && len(withoutComments(r.top)) < patience {
		return dialect{}, 0, errNeedMore
	}
	d := dialect{Separator: r.separator, Targets: inOrder(max(r.width, 1))}
	header, start := l.findHeader(h, r)
	switch {
	case header != nil:
		d.setHeader(*header)
		d.Targets = l.targets(*header)
	case l.settings.width != 0:
		d.Targets = inOrder(l.settings.width)
	}
	if header == nil && l.mayBeOneColumn(h, r, start) {
		return d, start, h.errorAt(start, errors.New("the rows could be pairs of whole numbers or one column with decimal commas:"+
			" say which with --decimal point or --decimal comma"))
	}
	err := h.weigh(&d, start, l.settings, func(int) kind { return kindFloat })
	return d, start, err
}

func (l numberLayout) choose(h *head) numberReading {
	separators := h.separators
	if !h.fixed {
		separators = append(slices.Clip(separators), blankRuns)
		if l.settings.reading.mark == markComma {
			separators = slices.DeleteFunc(separators, func(s syntax) bool { return s == "," && !strings.Contains(h.text, `"`) })
		}
	}
	best := l.read(h, h.usual)
	for _, s := range slices.Backward(separators) {
		if s == h.usual {
			continue
		}
		r := l.read(h, s)
		// Blanks pad cells too, so they must do better than a real separator.
		winsTie := r.several > 0 && s != blankRuns
		if rank := slices.Compare([]int{r.several, r.leading}, []int{best.several, best.leading}); rank > 0 || rank == 0 && winsTie {
			best = r
		}
	}
	return best
}

func (l numberLayout) read(h *head, s syntax) numberReading {
	r := numberReading{separator: s}
	var targets []int // from the last row that, as a header, would leave columns out
	widths, seen, titles := map[int]int{}, 0, 0
	for row := range h.rows(s, h.top) {
		if n := len(r.top); !r.found && row.comment && n > 0 && r.top[n-1].comment {
			r.top[n-1] = row // Only the last comment can be a header.
		} else if !r.found {
			r.top = append(r.top, row)
		}
		width := row.width()
		numeric := !row.comment && width > 0
		for i := 0; numeric && i < width; i++ {
			numeric = len(targets) == width && targets[i] == ignored || isNumberCell(row.cells[i], s)
		}
		switch {
		case numeric:
			r.found = true
			if widths[width]++; widths[width] > widths[r.width] {
				r.width = width
			}
			if width > 1 {
				r.several++
			}
		case !r.found && l.settings.reading.header != absent && !isDamaged(row, s, width):
			if t := l.targets(row); slices.Contains(t, ignored) && slices.Max(t) >= 0 {
				targets = t
			}
		}
		if !row.comment && width > 0 && isNumberCell(row.cells[0], s) {
			r.leading++
		}
		if r.found && !row.comment {
			seen++
		} else if !row.comment {
			titles++
		}
		if seen == patience || titles == patience && l.settings.reading.header != present {
			break
		}
	}
	if rows := withoutComments(r.top); !r.found && len(rows) > 0 {
		r.width = rows[len(rows)-1].width()
	}
	return r
}

// targets returns the targets of the cells under a header.
func (l numberLayout) targets(header headRow) []int {
	targets, next := make([]int, header.width()), 0
	for i, name := range header.names() {
		if i == 0 && name == "" || len(name) < headSize && slices.Contains(l.settings.ignore, naming.Key(name)) {
			targets[i] = ignored
		} else {
			targets[i], next = next, next+1
		}
	}
	return targets
}

// findHeader returns the header, if there is one, and where the data starts.
func (l numberLayout) findHeader(h *head, r numberReading) (header *headRow, start int) {
	rows := withoutComments(r.top)
	if len(rows) == 0 {
		return nil, h.afterComments(r.separator)
	}
	said := l.settings.reading.header
	if said == absent {
		return nil, rows[0].start
	}
	above, start := rows, rows[len(rows)-1].end
	if r.found {
		above, start = rows[:len(rows)-1], rows[len(rows)-1].start
	}
	at := r.pickHeader(rows, len(above))
	if said == present {
		if at < 0 {
			at = max(slices.IndexFunc(rows, func(row headRow) bool { return row.width() == r.width }), 0)
		}
		if rows[at].width() > 0 {
			return &rows[at], rows[at].end
		}
	}
	for i, row := range above {
		if i == at {
			return &row, row.end
		}
		// Above a header and apart from it, "Exported,2024-05-01" is a title.
		apart := at > i && slices.ContainsFunc(above[i+1:at+1], func(row headRow) bool { return row.afterBlank })
		title := at > i && (row.width() != r.width || apart && !looksNumeric(row.cells[0].text))
		if !title && (isDamaged(row, r.separator, r.width) || !r.found && at < 0) {
			return nil, row.start
		}
	}
	// NumPy writes its header as a comment.
	if n := len(r.top); n > 1 && r.top[n-2].comment && r.top[n-2].width() == r.width &&
		slices.Contains(l.targets(r.top[n-2]), ignored) && r.top[n-2].cells[0].text != "" {
		return &r.top[n-2], start
	}
	return nil, start
}

// pickHeader returns which of the first n rows is the header, or -1. It is the
// first row of words that has the data's width, so that a row of units under it
// is an error, unless a blank row sets a later one apart.
func (r numberReading) pickHeader(rows []headRow, n int) int {
	at := -1
	for i, row := range rows[:n] {
		setApart := row.afterBlank && i+1 < len(rows) && !rows[i+1].afterBlank
		if r.width > 0 && row.width() == r.width && !isDamaged(row, r.separator, r.width) && (at < 0 || setApart) {
			at = i
		}
	}
	if at >= 0 || n == 0 || n == len(rows) {
		return at
	}
	// Names right above rows of another width are a header too, and the rows are wrong.
	last := rows[n-1]
	if last.width() > 1 && !rows[n].afterBlank && !isDamaged(last, r.separator, r.width) &&
		(r.separator != blankRuns || last.cells[0].quoted) {
		return n - 1
	}
	return -1
}

// mayBeOneColumn reports whether what seems a title over 1,5 could be the header of 1.5.
func (l numberLayout) mayBeOneColumn(h *head, r numberReading, start int) bool {
	n := len(r.top)
	if h.fixed || l.settings.reading.mark != markUnknown || l.settings.width != 0 ||
		!r.found || r.separator != "," || r.width != 2 || n < 2 || r.top[n-1].start != start || r.top[n-1].afterBlank ||
		r.top[n-2].comment || strings.ContainsAny(r.top[n-2].text, " ,") {
		return false
	}
	for row := range h.rows(r.separator, start) {
		if strings.Trim(strings.TrimPrefix(row.text, "-"), "0123456789") != "," && len(row.cells) > 1 {
			return false
		}
	}
	return true
}

func withoutComments(rows []headRow) []headRow {
	return slices.DeleteFunc(slices.Clone(rows), func(row headRow) bool { return row.comment })
}

// isNumberCell is isNumber, but for cells that seem to hold another separator.
func isNumberCell(f field, s syntax) bool {
	text := strings.TrimSpace(f.text)
	return len(text) <= maxValueSize && strings.Trim(text, ",") == text && !mayBeTwoNumbers(f, s) && isNumber(text)
}

// isDamaged reports whether a row is likelier to be bad numbers than words.
func isDamaged(row headRow, s syntax, width int) bool {
	if row.width() == 0 {
		return strings.ContainsAny(row.text, "0123456789") && looksNumeric(strings.Trim(row.text[:min(len(row.text), 4)], `"`))
	}
	var numeric, missing int
	for _, f := range row.cells[:row.width()] {
		if looksNumeric(f.text) {
			numeric++
		} else if errorValue.MatchString(f.text) || len(f.text) < 10 && slices.Contains(missingValues, strings.ToLower(f.text)) {
			missing++
		}
	}
	sentence := s == blankRuns && row.width() != width && 2*numeric < row.width()
	return missing == row.width() || numeric > 0 && !sentence
}

var missingValues = []string{"", "na", "n/a", "null", "none", "nil", "-", "?"}

// looksNumeric reports whether text is a number, or starts like one and is no
// phrase such as "2024 survey".
func looksNumeric(text string) bool {
	text = strings.TrimSpace(text[:min(len(text), maxValueSize)])
	digits := strings.TrimLeft(text, "+-−.,($€£<>~")
	if digits == "" || digits[0] < '0' || digits[0] > '9' {
		return isNumber(text)
	}
	words := strings.FieldsFunc(digits, func(r rune) bool { return !unicode.IsLetter(r) })
	return !strings.Contains(digits, " ") || !slices.ContainsFunc(words, func(word string) bool { return len(word) > 3 })
}
