package csv

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/connectors/internal/naming"
)

// A recordLayout finds where the columns of a schema are in a file.
//
// It goes down the rows, under each separator, to the first that is either a
// header or good data. Rows above a header are titles. With no header nothing
// but comments is dropped, since a title looks just like a malformed record.
type recordLayout struct {
	schema    *schema
	settings  settings
	positions []int
}

// A reading is what the top of a file is under one separator.
type reading struct {
	separator syntax
	header    *headerMatch // the row that names the columns, or most of them
	first     *headRow     // the first row that is no comment, below any whole header
	data      *headRow     // the first good row, if it comes before any whole header
	rows      int          // how many were passed, comments aside
}

func (r reading) hasHeader() bool { return r.header != nil && r.header.whole() }

func (l recordLayout) find(h *head) (dialect, int, error) {
	judge := newRowJudge(l.schema, l.settings, l.positions)
	blankWidth := l.blankSeparatedWidth(h, judge)
	if blankWidth > 0 {
		h.separators, h.usual = []syntax{blankRuns}, blankRuns
	}
	var readings []reading
	for _, s := range h.separators {
		readings = append(readings, l.read(h, s, judge, blankWidth))
	}
	r, err := l.choose(h, readings, judge)
	if err != nil {
		return dialect{}, 0, err
	}
	d, start := dialect{Separator: r.separator}, 0
	switch {
	case r.header != nil:
		if err := r.header.problem(l.schema); err != nil {
			return d, r.header.row.end, h.errorAt(r.header.row.start, err)
		}
		d.setHeader(r.header.row)
		d.Targets, start = r.header.targets, r.header.row.end
		if r.header.row.comment {
			start = r.dataStart(h)
		}
	case r.first == nil:
		d.Targets, start = l.positions, r.dataStart(h)
	case l.hasForeignHeader(r):
		d.setHeader(*r.first)
		d.Targets, start = l.positions, r.first.end
	default:
		if err := l.checkHeaderless(*r.first); err != nil {
			return d, r.first.end, h.errorAt(r.first.start, err)
		}
		d.Targets, d.Unrecognised, start = l.positions, int64(r.first.end), r.first.start
		if r.data != nil {
			d.Targets, d.Unrecognised = d.Targets[:min(len(d.Targets), len(r.data.cells))], int64(r.data.start)
			d.Targets = slices.Concat(d.Targets, slices.Repeat([]int{ignored}, max(r.data.width()-len(d.Targets), 0)))
		}
	}
	err = h.weigh(&d, start, l.settings, func(target int) kind { return l.schema.columns[target].kind })
	return d, start, err
}

// blankSeparatedWidth returns the width of the first row of numbers if blanks
// separate them, and else 0. Where a field is not a number, a blank proves nothing.
func (l recordLayout) blankSeparatedWidth(h *head, judge *rowJudge) int {
	if h.fixed || judge.minWidth < 2 || slices.ContainsFunc(l.schema.columns, func(c column) bool { return !c.kind.isNumber() }) {
		return 0
	}
	passed := 0
	for row := range h.rows(blankRuns, h.top) {
		switch {
		case row.comment:
		case passed == patience || strings.ContainsAny(row.text, "\t,;|"):
			return 0
		case judge.isData(row):
			return row.width()
		default:
			passed++
		}
	}
	return 0
}

// hasForeignHeader reports whether the first row is a header that [Leading]
// accepts, though it names no field.
func (l recordLayout) hasForeignHeader(r reading) bool {
	said, width := l.settings.reading.header, len(l.positions)
	aboveData := said == unsaid && r.data != nil && r.rows == 2 && r.data.width() == width
	return l.settings.leading && r.first.width() == width && (said == present || aboveData && !isDamaged(*r.first, r.separator, width))
}

func (r reading) dataStart(h *head) int {
	if r.first != nil {
		return r.first.start
	}
	return h.afterComments(r.separator)
}

func (l recordLayout) read(h *head, s syntax, judge *rowJudge, blankWidth int) reading {
	r, said := reading{separator: s}, l.settings.reading.header
	for row := range h.rows(s, h.top) {
		shown := s == h.usual || len(row.cells) > 1
		var match headerMatch
		// Between blanks, a sentence such as "from source to target" would pass for a header.
		sentence := blankWidth > 0 && row.comment && row.width() != blankWidth
		if said != absent && shown && !sentence {
			match = judge.match(row)
		}
		if match.whole() {
			// A header in a comment holds unless the next row is one too.
			if r.header, r.first = &match, nil; row.comment {
				continue
			}
			return r
		}
		if row.comment && !judge.isRecordWithHash(row) {
			continue
		}
		if r.rows++; r.first == nil {
			r.first = &row
		}
		if r.hasHeader() {
			return r
		}
		if said != present && shown && judge.isData(row) && (match.found == 0 || !judge.allText) {
			r.data = &row
			return r
		}
		if match.found > 0 && judge.values(row) == 0 && (r.header == nil || match.found > r.header.found) {
			if r.header = &match; said != present && judge.isData(row) {
				return r
			}
		}
		if said != present && r.rows == patience {
			break
		}
	}
	return r
}

// choose returns the best reading: that of the first header, unless good data
// comes before it; else the one that fits the data best; else the nearest miss.
func (l recordLayout) choose(h *head, readings []reading, judge *rowJudge) (reading, error) {
	var headed, headless, nearest *reading
	fewest, tied := 0, false
	for i := range readings {
		r := &readings[i]
		switch {
		case r.hasHeader():
			if headed == nil || r.header.isBetter(headed.header) {
				headed = r
			}
		case r.data != nil:
			if misfits := judge.misfits(h, r); headless == nil || misfits < fewest {
				headless, fewest, tied = r, misfits, false
			} else if misfits == fewest {
				tied = true
			}
		case nearest == nil || slices.Compare(r.likeness(h), nearest.likeness(h)) > 0:
			nearest = r
		}
	}
	switch {
	case headed != nil && (headless == nil || headed.header.row.start <= headless.data.start):
		return *headed, nil
	case headless != nil && tied && judge.allText && l.settings.reading.header == absent:
		return reading{}, h.errorAt(headless.data.start, errors.New("more than one separator fits the rows: name it with --separator"))
	case headless != nil:
		return *headless, nil
	case !h.final && nearest.rows < patience && !nearest.hasFaultyHeader():
		return reading{}, errNeedMore
	}
	return *nearest, nil
}

// hasFaultyHeader reports whether a row names so many of the columns, with rows
// below it, that a better header is not worth waiting for.
func (r reading) hasFaultyHeader() bool {
	return r.header != nil && r.header.found >= len(r.header.missing) && r.rows > 2
}

// likeness ranks readings in which nothing fits, for the most helpful error.
func (r reading) likeness(h *head) []int {
	rank := make([]int, 3)
	if r.header != nil {
		rank[0] = r.header.found
	}
	if r.first != nil {
		rank[1] = r.first.width()
	}
	if r.separator == h.usual {
		rank[2] = 1
	}
	return rank
}

// checkHeaderless reports why a file may not be read without a header.
func (l recordLayout) checkHeaderless(first headRow) error {
	said := l.settings.reading.header
	if said == absent || said == unsaid && !l.schema.allText() {
		return nil
	}
	return fmt.Errorf("no row names the columns %s; the first has %s: rename them or, if that row is data, say --header no"+
		" (if the header is further down, --header yes)", naming.List(l.schema.names()), naming.List(first.names()))
}

func (s *schema) names() []string {
	names := make([]string, len(s.columns))
	for i, c := range s.columns {
		names[i] = c.names[0]
	}
	return names
}
