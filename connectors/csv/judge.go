package csv

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/connectors/internal/naming"
	"github.com/sluice-engine/sluice/internal/cell"
)

// A rowJudge tells headers and data apart before the dialect is known.
type rowJudge struct {
	schema   *schema
	allText  bool
	headless bool // the user has said so
	settings settings
	// positions are the targets of the cells in a row with no header above it.
	positions []int
	minWidth  int
	keys      map[string]nameOf
	// Between them these read every spelling of a number or a date.
	converters [2]*converter
	scratch    reflect.Value
}

// positionsOf returns the targets of the cells in a file with no header.
func positionsOf(s *schema, settings settings) ([]int, error) {
	if settings.columns == nil {
		return inOrder(len(s.columns)), nil
	}
	var header headRow
	for _, name := range settings.columns {
		header.cells = append(header.cells, field{text: name})
	}
	m := newRowJudge(s, settings, nil).match(header)
	err := m.problem(s)
	if err == nil && (m.found == 0 || len(m.targets) < len(settings.columns)) {
		err = errors.New("it must name a field, and not end in an empty name")
	}
	if err != nil {
		return nil, fmt.Errorf("csv: Columns is no header for %v: %w", s.record, err)
	}
	return m.targets, nil
}

func newRowJudge(s *schema, settings settings, positions []int) *rowJudge {
	j := &rowJudge{
		schema: s, allText: s.allText(), headless: settings.reading.header == absent,
		keys: map[string]nameOf{}, scratch: reflect.New(s.record), settings: settings, positions: positions,
	}
	for i, target := range positions {
		if target == ignored || !s.columns[target].optional {
			j.minWidth = i + 1
		}
	}
	for i, c := range s.columns {
		for n, name := range slices.Backward(c.names) {
			j.keys[naming.Key(name)] = nameOf{column: i, alternative: n > 0}
		}
	}
	j.converters[0] = newConverter(s, dialect{Mark: markPoint, Order: cell.DayFirst}, settings)
	j.converters[1] = newConverter(s, dialect{Mark: markComma, Order: cell.MonthFirst}, settings)
	return j
}

// values counts the cells of row that hold the number, time or truth value that
// their position calls for.
func (j *rowJudge) values(row headRow) (n int) {
	for i, f := range row.cells {
		fits := func(c *converter) bool { return c.store(j.positions[i], f, j.scratch.UnsafePointer()) == nil }
		if k := j.kindAt(i); f.text != "" && k != kindNone && !k.isText() && slices.ContainsFunc(j.converters[:], fits) {
			n++
		}
	}
	return n
}

// kindAt is kindNone for a cell that fills no field.
func (j *rowJudge) kindAt(position int) kind {
	if position >= len(j.positions) || j.positions[position] == ignored {
		return kindNone
	}
	return j.schema.columns[j.positions[position]].kind
}

func (j *rowJudge) hasWidth(row headRow) bool {
	return len(row.cells) >= max(j.minWidth, 1) && (j.settings.leading || row.width() <= len(j.positions))
}

// isData reports whether row is surely a record, with its cells in field order.
// A title that a spreadsheet has padded with empty cells is not.
func (j *rowJudge) isData(row headRow) bool {
	if !j.hasWidth(row) {
		return false
	}
	var texts, others int
	for i, f := range row.cells[:row.width()] {
		switch {
		case f.text == "" || j.kindAt(i) == kindNone:
		case j.kindAt(i).isText():
			texts++
		default:
			others++
		}
	}
	if j.allText {
		return j.headless || texts == len(j.schema.columns)
	}
	return (others > 0 || j.headless) && j.values(row) == others
}

// isRecordWithHash reports whether what looks like a comment is rather a record,
// good or not, whose first cell starts with #.
func (j *rowJudge) isRecordWithHash(row headRow) bool {
	_, content, _ := strings.Cut(row.text, "#")
	return !j.settings.lines.comments && (j.kindAt(0).isText() || j.kindAt(0) == kindNone) && !strings.HasPrefix(content, " ") && j.hasWidth(row) &&
		(j.allText && j.headless || j.values(row) > 0)
}

// misfits counts what speaks against a reading in its first rows: rows that are
// no data, and less strongly quotes in unquoted cells.
func (j *rowJudge) misfits(h *head, r *reading) (n int) {
	strayQuote := func(f field) bool { return !f.quoted && strings.Contains(f.text, `"`) }
	seen := 0
	for row := range h.rows(r.separator, r.first.start) {
		if row.comment && h.lines.comments {
			continue
		}
		if !j.isData(row) {
			n += 2
		} else if slices.ContainsFunc(row.cells, strayQuote) {
			n++
		}
		if seen++; seen == patience {
			break
		}
	}
	return n
}

// A nameOf is the column that a name stands for.
type nameOf struct {
	column      int
	alternative bool
}

// A headerMatch is a row taken as a header.
type headerMatch struct {
	row        headRow
	targets    []int
	found      int   // how many columns it names
	missing    []int // those that it must name and does not
	duplicated []int // the cells that name one column
}

func (m *headerMatch) whole() bool { return m.found > 0 && len(m.missing) == 0 }

func (m *headerMatch) isBetter(other *headerMatch) bool {
	return slices.Compare([]int{-m.row.start, m.found, m.row.width()}, []int{-other.row.start, other.found, other.row.width()}) > 0
}

// match looks for the columns' names in row. A column's first name wins over its
// alternatives.
func (j *rowJudge) match(row headRow) headerMatch {
	m := headerMatch{row: row, targets: slices.Repeat([]int{ignored}, row.width())}
	cells := map[nameOf][]int{}
	for i := range m.targets {
		// The length check spares a huge cell of data from being normalised.
		if text := row.cells[i].text; len(text) < headSize {
			if name, ok := j.keys[naming.Key(text)]; ok {
				cells[name] = append(cells[name], i)
			}
		}
	}
	for i, c := range j.schema.columns {
		named := cells[nameOf{column: i}]
		if named == nil {
			named = cells[nameOf{column: i, alternative: true}]
		}
		switch {
		case len(named) > 0:
			m.targets[named[0]] = i
			if m.found++; len(named) > 1 {
				m.duplicated = named
			}
		case !c.optional:
			m.missing = append(m.missing, i)
		}
	}
	return m
}

func (m *headerMatch) problem(s *schema) error {
	found := m.row.names()
	if m.duplicated != nil {
		return fmt.Errorf("the header has the column %q twice, as columns %d and %d; it has %s",
			s.columns[m.targets[m.duplicated[0]]].names[0], m.duplicated[0]+1, m.duplicated[1]+1, naming.List(found))
	}
	var missing []string
	for _, i := range m.missing {
		names := s.columns[i].names
		wanted := naming.List(names[:1])
		if len(names) > 1 {
			wanted += " (or " + naming.List(names[1:]) + ")"
		}
		missing = append(missing, wanted)
	}
	if missing != nil {
		return fmt.Errorf("the header has no column %s; it has %s", strings.Join(missing, " and no "), naming.List(found))
	}
	return nil
}
