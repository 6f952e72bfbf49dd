package csv

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/connectors/internal/naming"
	"github.com/sluice-engine/sluice/internal/cell"
)

// A rowLayout finds the table in a file whose columns are not known.
//
// The separator is the one under which the most rows have one number of cells. The
// header is the first row, unless the rows above another are evidently titles.
type rowLayout struct{ settings settings }

// A shape is what the top of a file is under one separator.
type shape struct {
	separator syntax
	rows      []headRow // without comments
	comment   *headRow  // the one right above the rows
	cells     int       // the commonest number in a row
	fit       int
}

func (l rowLayout) find(h *head) (dialect, int, error) {
	s, tied := l.choose(h)
	d, said, names := dialect{Separator: s.separator, Targets: inOrder(1)}, l.settings.reading.header, l.settings.columns
	headless := said == absent || said == unsaid && names != nil
	switch {
	case !h.final && (len(s.rows) == 0 || !headless && len(s.rows) <= s.headerAt()+1):
		return d, 0, errNeedMore
	case len(s.rows) == 0:
		return d, h.afterComments(s.separator), nil
	case tied:
		return d, 0, h.errorAt(s.rows[0].start, errors.New("more than one separator fits the rows: name it with --separator"))
	}
	first := s.rows[0]
	if headless {
		if d.Targets = inOrder(cmp.Or(len(names), s.cells)); said == absent || !slices.Equal(first.names(), names) {
			return d, first.start, nil
		}
	}
	at := 0
	if !headless {
		at = s.headerAt()
	}
	header := s.rows[at]
	start := header.end
	// NumPy writes its header as a comment.
	if c := s.comment; at == 0 && c != nil && c.width() == s.cells && s.cells > 1 && !hasValue(*c) && hasValue(first) {
		header, start = *c, first.start
	}
	var err error
	switch {
	case header.width() == 0:
		err = errors.New("the header names no column, or has a stray quote")
	case said == unsaid && !headless && hasValue(header):
		err = fmt.Errorf("the first row has numbers or dates, so it may be data: say --header no, or --header yes if the columns are %s", naming.List(header.names()))
	case names != nil && header.width() != len(names):
		err = fmt.Errorf("the header has %s, but csv.Columns names %d", countCells(header.width()), len(names))
	case header.width() == 1 && s.fullest() > 1:
		err = fmt.Errorf("the first row has 1 cell, and those below it have %d: if it is a title, put a blank line under it; if there is one column, say --separator tab", s.fullest())
	}
	if err != nil {
		return d, start, h.errorAt(header.start, err)
	}
	d.setHeader(header)
	d.Targets = inOrder(len(d.Names))
	return d, start, nil
}

func (l rowLayout) choose(h *head) (best shape, tied bool) {
	best = l.read(h, h.usual)
	for _, separator := range h.separators {
		if separator == h.usual {
			continue
		}
		if s := l.read(h, separator); s.fit > best.fit {
			best, tied = s, false
		} else if s.fit == best.fit && s.fit > 0 {
			tied = true
		}
	}
	return best, tied
}

func (l rowLayout) read(h *head, separator syntax) shape {
	s := shape{separator: separator, cells: 1}
	counts := map[int]int{}
	var top []headRow
	for row := range h.rows(separator, h.top) {
		if row.comment && len(top) > 0 && top[len(top)-1].comment && l.isRemark(top[len(top)-1]) {
			top = top[:len(top)-1]
		}
		if top = append(top, row); len(top) == 4*patience {
			break
		}
		if n := len(row.cells); n > 0 && (!row.comment || !l.isRemark(row)) {
			if counts[n]++; counts[n] >= counts[s.cells] {
				s.cells = n
			}
		}
	}
	strayQuote := func(f field) bool { return !f.quoted && strings.Contains(f.text, `"`) }
	for _, row := range top {
		if row.comment && (l.isRemark(row) || len(row.cells) != s.cells) {
			if len(s.rows) == 0 {
				s.comment = &row
			}
			continue
		}
		if row.comment { // The # is part of its first cell.
			row.cells, _, _ = separator.split(row.text, nil, maxColumns)
		}
		if s.rows = append(s.rows, row); len(row.cells) == s.cells && s.cells > 1 {
			if s.fit += 2; slices.ContainsFunc(row.cells, strayQuote) {
				s.fit--
			}
		}
	}
	return s
}

// isRemark reports whether a row that starts with # is a comment whatever its width.
func (l rowLayout) isRemark(row headRow) bool {
	_, content, _ := strings.Cut(row.text, "#")
	return l.settings.lines.comments || content == "" || content[0] == ' ' || content[0] == '#'
}

// fullest is the most cells that a regular row fills.
func (s shape) fullest() (width int) {
	for _, row := range s.rows {
		if len(row.cells) == s.cells {
			width = max(width, row.width())
		}
	}
	return width
}

// headerAt returns which row is the header. One that is not the first is a row of
// words as wide as the table. Above it are rows of one cell, if a blank row or the
// values below it set it apart; above a blank row, also "Exported,2024-05-01".
func (s shape) headerAt() int {
	full, labelled := s.fullest(), false
	for i, row := range s.rows[:min(len(s.rows), patience)] {
		last := i+1 == len(s.rows)
		apart := row.afterBlank && (last || !s.rows[i+1].afterBlank)
		valuesBelow := !last && hasValue(s.rows[i+1])
		switch width := row.width(); {
		case width >= full && !hasValue(row):
			if apart || valuesBelow && !labelled {
				return i
			}
			return 0
		case width > 2 || full < 2:
			return 0
		case width == 2:
			labelled = true
		}
	}
	return 0
}

// hasValue reports whether a cell of row is a number or a time, as names seldom are.
func hasValue(row headRow) bool {
	return slices.ContainsFunc(row.cells, func(f field) bool {
		text := strings.TrimSpace(f.text)
		if len(text) > maxValueSize || !strings.ContainsAny(text, "0123456789") {
			return false
		}
		parses := func(order cell.DateOrder) bool {
			_, err := (&cell.TimeParser{Order: order}).Parse(text)
			return err == nil
		}
		return isNumber(text) || parses(cell.DayFirst) || parses(cell.MonthFirst)
	})
}
