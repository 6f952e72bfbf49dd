package csv

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan"
	"github.com/sluice-engine/sluice/internal/cell"
)

// batchBytes is about the most text that one Read takes in.
const batchBytes = 1 << 20

var (
	// errNotArrived says that the window must be filled before the next row.
	errNotArrived = errors.New("csv: the row has not arrived")
	// errNoRow says that a blank row or a repeated header has been passed.
	errNoRow = errors.New("csv: the row holds no record")

	errTooLong      = fmt.Errorf("the row is longer than the limit of %d MiB", format.MaxRecordSize>>20)
	errUnclosedLong = fmt.Errorf("the quote that opens this cell is not closed within the limit of %d MiB", format.MaxRecordSize>>20)
)

// A table reads the rows of one part as cells, whatever their quoting. Readers
// take plain rows straight from its window, and leave the others to it.
type table struct {
	dialect
	file    format.File
	part    format.Part
	window  *scan.Window
	sniffer sniffer
	state   []byte // the encoded dialect; nil until that is settled

	// watchHeader says that the header, if repeated, would pass for a record.
	watchHeader bool
	// watchTotals says that a row of totals could pass for a record.
	watchTotals bool

	// How far the search for the end of the next row has come.
	quoting         quoting
	scanned, opened int

	cells []field
}

func openTable(file format.File, part format.Part, s sniffer) (*table, error) {
	t := &table{file: file, part: part, sniffer: s}
	var err error
	if len(part.State) > 0 || part.Start > 0 {
		if t.dialect, err = decodeDialect(part.State); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		settled := t.dialect
		settled.MidLine = false
		t.state = settled.encode()
	}
	if t.window, err = scan.Open(file, part.Start, part.End); err != nil {
		return nil, err
	}
	t.window.Foreign = t.Foreign
	return t, nil
}

// settle finds the dialect of a file that was not split. It waits for the first
// Read, so that opening a pipe does not block.
func (t *table) settle() error {
	if t.state != nil {
		return nil
	}
	d, err := t.sniffer.settle(t.file, t.window)
	if err == nil {
		t.dialect, t.state = d, d.encode()
	}
	return err
}

// plainText returns the text from the start of a row, and the position in it
// before which rows may be taken without the table's help.
func (t *table) plainText() (text string, limit int) {
	if t.scanned > 0 || t.MidLine || len(t.Separator) > 1 || !t.window.Valid() {
		return "", 0
	}
	text = t.window.Text[:min(len(t.window.Text), batchBytes)]
	return text, min(len(text), t.window.Before(t.part.End))
}

func (t *table) consume(n int) {
	if n > 0 {
		t.window.Text = t.window.Text[n:]
		t.quoting, t.scanned, t.opened = quoting{}, 0, 0
	}
}

// A rowUse takes the cells of a row, one for each target. With an error, it
// returns the index of the cell at fault.
type rowUse interface {
	useRow(cells []field) (index int, err error)
	columnName(target int) string
}

const tooManyCells = "more; a cell that holds the separator needs quotes"

// commentedOut starts a row that someone has switched off.
const commentedOut = "# "

var (
	errRunsOn       = errors.New("is a closing quote missing?")
	errCommentedOut = errors.New("the row looks commented out: remove it or, if it is data, say --verbatim")
)

// step is one turn of a reader's loop: it passes a row to use or, unless the reader
// has records to return, waits for more text.
func (t *table) step(use rowUse, hasRecords bool) (made int, stop bool, err error) {
	switch err = t.next(use); {
	case err == nil:
		return 1, false, nil
	case errors.Is(err, errNoRow):
		return 0, false, nil
	case hasRecords && (errors.Is(err, errNotArrived) || errors.Is(err, io.EOF)):
		return 0, true, nil
	case errors.Is(err, errNotArrived):
		err = t.window.Fill()
	}
	return 0, err != nil, err
}

// next passes the next row to use. It never reads from the file: it returns
// errNotArrived, errNoRow, io.EOF or a *format.RecordError instead of a row.
func (t *table) next(use rowUse) error {
	w := t.window
	if t.MidLine {
		end := lineEnd(w.Text, 0)
		t.MidLine = end == len(w.Text)
		t.consume(end)
	}
	switch {
	case t.part.End >= 0 && w.Offset() >= t.part.End, w.Text == "" && w.EOF:
		return io.EOF
	case w.Text == "":
		return errNotArrived
	case isLineEnd(w.Text[0]):
		t.consume(len(w.Text) - len(strings.TrimLeft(w.Text, "\r\n")))
		return errNoRow
	}

	text := w.Text[:min(len(w.Text), format.MaxRecordSize+1)]
	tooLong := len(text) > format.MaxRecordSize
	if !w.EOF && !tooLong {
		text = scan.WholeRunes(text)
	}
	end, opened := t.rowEnd(text)
	t.scanned, t.opened = end, max(t.opened, opened)
	switch {
	case end < len(text):
	case tooLong && t.quoting.inside:
		return t.abandon(use, t.opened, errUnclosedLong)
	case tooLong:
		return t.abandon(use, format.MaxRecordSize, errTooLong)
	case !w.EOF:
		return errNotArrived
	case t.quoting.inside:
		return t.abandon(use, t.opened, errUnclosed)
	}
	err := t.checkTotals(end, use)
	if errors.Is(err, errNotArrived) {
		return err
	}
	if err == nil {
		err = t.take(text[:end], use)
	}
	if malformed, ok := err.(*format.RecordError); ok { //nolint:errorlint // it is never wrapped
		malformed.Data = []byte(text[:end])
	}
	t.consume(end)
	return err
}

// rowEnd goes on with the search for the end of the row that text starts with.
func (t *table) rowEnd(text string) (end, opened int) {
	if t.sniffer.lines.single {
		return lineEnd(text, t.scanned), -1
	}
	return t.quoting.rowEnd(t.Separator, text, t.scanned)
}

// checkTotals refuses the row Text[:end] if it is labelled as totals and is the
// last of the file, which it may have to wait to see.
func (t *table) checkTotals(end int, use rowUse) error {
	w := t.window
	if !t.watchTotals || !startsWithTotals(w.Text) {
		return nil
	}
	label, _, _ := t.Separator.cut(w.Text[:end])
	after := w.Text[end:]
	switch {
	case !isTotalsLabel(t.Separator.trimRight(label)), len(after) > headSize,
		strings.Trim(scan.WholeRunes(after), "\r\n\t "+string(t.Separator)) != "":
		return nil
	case !w.EOF:
		return errNotArrived
	}
	return t.malformed(use, 0, 1, errTotals)
}

// abandon gives up on a row with no end in sight, and goes on after the line
// that holds Text[at], so that one stray quote does not take the file with it.
func (t *table) abandon(use rowUse, at int, cause error) error {
	column := 1
	if t.quoting.inside {
		_, column, _ = t.Separator.split(t.window.Text[:at+1], nil, maxColumns)
	}
	if t.Foreign {
		cause = scan.ErrUTF16
	}
	err := t.malformed(use, 0, column, cause)
	if end := lineEnd(t.window.Text, at); end <= format.MaxRecordSize {
		err.Data = []byte(t.window.Text[:end])
	}
	t.consume(at)
	t.MidLine = true
	return err
}

func (t *table) take(row string, use rowUse) error {
	if !t.window.Valid() {
		if at, err := t.window.Check(row); err != nil {
			_, column, _ := t.Separator.split(row[:at+1], nil, maxColumns)
			return t.malformed(use, at, max(column, 1), err)
		}
	}
	if t.watchHeader && t.repeatsHeader(row) {
		return errNoRow
	}
	if t.sniffer.lines.comments && row[0] == '#' && !errorValue.MatchString(row) {
		if lines := scan.LineAfter(row); lines > 1 {
			return t.malformed(use, 0, 1, fmt.Errorf("a quote makes the comment run over %d lines: %w", lines, errRunsOn))
		}
		return errNoRow
	}
	if t.watchTotals && strings.HasPrefix(row, commentedOut) && !t.repeatsHeader(row) {
		return t.malformed(use, 0, 1, errCommentedOut)
	}
	if t.CRLF {
		row = strings.ReplaceAll(row, "\r\n", "\n")
	}
	cells, column, err := t.Separator.split(row, t.cells[:0], len(t.Targets))
	t.cells = cells
	switch {
	case errors.Is(err, errSurplus):
		return t.malformed(use, 0, column, t.widthError(tooManyCells))
	case err != nil:
		if lines := scan.LineAfter(row); lines > 1 {
			err = fmt.Errorf("%w (the row runs over %d lines: %w)", err, lines, errRunsOn)
		}
		return t.malformed(use, 0, column, err)
	case isBlank(cells):
		return errNoRow
	}
	index := len(cells)
	if len(cells) < len(t.Targets) {
		err = t.widthError(strconv.Itoa(len(cells)))
	} else if index, err = use.useRow(cells); err == nil {
		return nil
	}
	// Programs that quote every cell do so in blank rows too.
	if filled(cells) == 0 || t.repeatsHeader(row) {
		return errNoRow
	}
	return t.malformed(use, 0, index+1, err)
}

// repeatsHeader reports whether row is the header again, as in files that have
// been joined.
func (t *table) repeatsHeader(row string) bool {
	return t.Header != "" && strings.TrimPrefix(row, scan.BOM) == t.Header
}

func (t *table) widthError(has string) error {
	if t.Names != nil {
		return fmt.Errorf("the header has %s, but this row has %s", countCells(len(t.Targets)), has)
	}
	return fmt.Errorf("expected %s separated by %q, but this row has %s", countCells(len(t.Targets)), string(t.Separator), has)
}

func countCells(n int) string {
	if n == 1 {
		return "1 cell"
	}
	return fmt.Sprintf("%d cells", n)
}

func (t *table) malformed(use rowUse, at, column int, err error) *format.RecordError {
	var name string
	switch i := column - 1; {
	case t.Foreign:
	case i < len(t.Names):
		name = t.Names[i]
	case i < len(t.Targets) && t.Targets[i] != ignored:
		name = use.columnName(t.Targets[i])
	}
	if t.window.Offset() < t.Unrecognised && t.sniffer.said.header == unsaid {
		err = fmt.Errorf("%w; the row was read as data, as the file has no header with the expected names (see --header and --separator)", err)
	}
	malformed := t.window.Malformed(at, column, name, err)
	malformed.Unskippable = errors.Is(err, errRunsOn) || errors.Is(err, cell.ErrAmbiguousMark) || errors.Is(err, cell.ErrAmbiguousOrder)
	return malformed
}

func (t *table) Rest() format.Part {
	state := t.state
	if t.MidLine {
		state = t.encode()
	}
	return scan.Rest(t.part, t.window.Offset(), state)
}

func (t *table) Close() error { return t.window.Close() }
