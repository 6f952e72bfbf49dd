package csv

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan"
)

const (
	// headSize is how much of a file settles its dialect, if that holds a row of data.
	headSize = 64 << 10
	// patience is how many rows, comments aside, are enough to stop waiting for
	// one that is a header or good data.
	patience = 32
	// maxValueSize is the longest cell that is tried as a number or a time here.
	maxValueSize = 1 << 10
	// maxPassed is how many blank lines and comments are searched for the first row.
	maxPassed = 100_000
)

// errNeedMore says that the head does not yet hold enough to settle the dialect.
var errNeedMore = errors.New("csv: the head is too short")

// A sniffer settles the dialect of files.
type sniffer struct {
	said  style
	lines lineRules
	// find returns the dialect of a file and where its data starts.
	find func(*head) (d dialect, start int, err error)
}

// settle reads the head of file through window, and leaves that at the first row
// of data. From a pipe it takes what has arrived, and waits only for want of a row.
func (s sniffer) settle(file format.File, window *scan.Window) (dialect, error) {
	// A long head is tried again only when it has grown fourfold, or the work would be quadratic.
	const eagerSize = 4 * headSize
	for size := headSize; ; {
		eager := file.Size() < 0 && size <= eagerSize
		for !window.EOF && len(window.Text) <= size {
			before := len(window.Text)
			if err := window.Fill(); err != nil {
				return dialect{}, err
			}
			if eager && lineEnd(window.Text, before) < len(window.Text) {
				break
			}
		}
		h := &head{file: file.Name(), text: window.Text[:min(len(window.Text), size)], lines: s.lines}
		h.whole = window.EOF && len(h.text) == len(window.Text)
		h.final = h.whole || len(h.text) > format.MaxRecordSize
		d, start, err := s.examine(h)
		if !errors.Is(err, errNeedMore) {
			window.Text, window.Foreign = window.Text[start:], d.Foreign
			return d, err
		}
		if len(window.Text) > size {
			size = min(4*size, format.MaxRecordSize+1)
		}
	}
}

func (s sniffer) examine(h *head) (d dialect, start int, err error) {
	foreign := dialect{Separator: ",", Targets: inOrder(1), Foreign: true}
	if scan.IsUTF16(h.text) {
		return foreign, 0, nil
	}
	h.begin(s.said)
	d, start, err = s.find(h)
	if errors.Is(err, errNeedMore) {
		return d, 0, err
	}
	if h.lost {
		return d, 0, fmt.Errorf("%s: the file starts with more than the limit of %d blank lines and comments", h.file, maxPassed)
	}
	// UTF-16 that is mostly not Latin has few NULs, but one beside each line end.
	if (err != nil || d.Unrecognised > 0) && (strings.Contains(h.text, "\n\x00") || strings.Contains(h.text, "\x00\n")) {
		return foreign, 0, nil
	}
	if at, invalid := scan.CheckUTF8(h.text[:start]); invalid != nil {
		err = h.errorAt(at, invalid)
	}
	end, _ := new(quoting).rowEnd(d.Separator, h.text, start)
	d.CRLF = strings.HasPrefix(h.text[end:], "\r") || end == len(h.text) && strings.Contains(h.text[:start], "\r\n")
	return d, start, err
}

// A head is the start of a file.
type head struct {
	file  string
	text  string
	lines lineRules
	whole bool // it is all of the file
	final bool // it will not grow
	// cutShort says that the last walk over the rows gave up after maxPassed.
	cutShort bool
	lost     bool // and so the first row was not found

	top        int      // where rows begin
	separators []syntax // that the file may have, best first
	usual      syntax   // the one to assume where rows show none
	fixed      bool     // the user or the file has named the separator
}

// begin passes a byte-order mark and Excel's sep= line.
func (h *head) begin(said style) {
	if strings.HasPrefix(h.text, scan.BOM) {
		h.top = len(scan.BOM)
	}
	end := lineEnd(h.text, h.top)
	line := h.text[h.top:end]
	if said.header != absent {
		line = strings.Trim(line, `"`)
	}
	if len(line) > len("sep=") && strings.EqualFold(line[:len("sep=")], "sep=") {
		r, size := utf8.DecodeRuneInString(line[len("sep="):])
		if checkSeparator(r) == nil && strings.Trim(line[len("sep=")+size:], string(r)+" ") == "" {
			if h.top = end; said.separator == "" {
				said.separator = string(r)
			}
		}
	}
	h.usual, h.fixed = syntax(said.usualSeparator()), said.separator != ""
	// Commas come last, as they are the likeliest to be part of a cell.
	h.separators = []syntax{"\t", ";", "|", ","}
	if h.fixed {
		h.separators = []syntax{h.usual}
	}
}

func (h *head) errorAt(offset int, err error) error {
	return fmt.Errorf("%s: line %d: %w", h.file, scan.LineAfter(h.text[:offset]), err)
}

// A headRow is a row that is not blank, as one separator would have it.
type headRow struct {
	start, end int
	text       string
	cells      []field // none if the row is malformed; of a comment, what follows the #
	comment    bool
	afterBlank bool
}

func (r headRow) width() int { return filled(r.cells) }

func (r headRow) names() []string {
	names := make([]string, r.width())
	for i := range names {
		names[i] = strings.TrimSpace(r.cells[i].text)
	}
	return names
}

// rows yields the rows from pos that have arrived whole. Comments and malformed
// rows end with their line, so that a quote in a title cannot hide the header.
func (h *head) rows(s syntax, pos int) iter.Seq[headRow] {
	return func(yield func(headRow) bool) {
		var cells []field
		for afterBlank, passed := false, 0; pos < len(h.text); {
			if h.cutShort = passed > maxPassed; h.cutShort {
				h.final = true
				return
			}
			row := headRow{start: pos, end: lineEnd(h.text, pos), afterBlank: afterBlank}
			var content string
			line := s.trimLeft(h.text[pos:row.end])
			content, row.comment = strings.CutPrefix(line, "#")
			if row.comment = row.comment && !errorValue.MatchString(line); !row.comment {
				if !h.lines.single {
					row.end, _ = new(quoting).rowEnd(s, h.text, pos)
				}
				content = h.text[pos:row.end]
			}
			if row.end == len(h.text) && !h.whole {
				return
			}
			var err error
			if cells, _, err = s.split(content, cells[:0], maxColumns); err != nil {
				row.end, cells = lineEnd(h.text, pos), cells[:0]
			}
			row.text = h.text[pos:row.end]
			if pos = row.end + 1; strings.HasPrefix(h.text[row.end:], "\r\n") {
				pos++
			}
			if afterBlank = err == nil && !row.comment && isBlank(cells); afterBlank || row.comment {
				passed++
			}
			if afterBlank {
				continue
			}
			if row.cells = slices.Clone(cells); !yield(row) {
				return
			}
		}
	}
}

// isBlank reports whether a row holds only blanks and separators.
func isBlank(cells []field) bool {
	return !slices.ContainsFunc(cells, func(f field) bool { return f != field{} })
}

// afterComments returns where reading goes on if no row of the head is data.
func (h *head) afterComments(s syntax) (start int) {
	start = h.top
	for row := range h.rows(s, start) {
		start = row.end
	}
	h.lost = h.cutShort
	return start
}

// weigh completes d with what the data from start proves. kindOf gives the kind
// of a target. It needs one row, unless the head is final.
func (h *head) weigh(d *dialect, start int, settings settings, kindOf func(target int) kind) error {
	var e evidence
	var times []string
	enough := false
	for row := range h.rows(d.Separator, start) {
		if row.comment && h.lines.comments {
			continue
		}
		enough = true
		if row.width() > len(d.Targets) || len(row.cells) < len(d.Targets) {
			continue
		}
		for i, target := range d.Targets {
			switch text := strings.TrimSpace(row.cells[i].text); {
			case target == ignored || len(text) > maxValueSize:
			case kindOf(target).isNumber():
				e.addNumber(text)
			case kindOf(target) == kindTime:
				e.addTime(text)
				times = append(times, text)
			}
		}
	}
	if !enough && !h.final {
		return errNeedMore
	}
	if err := settings.epoch.Check(times); err != nil {
		return fmt.Errorf("%s: %w", h.file, err)
	}
	e.conclude(d, settings.reading)
	return nil
}
