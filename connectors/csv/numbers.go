package csv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/naming"
	"github.com/sluice-engine/sluice/internal/cell"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/vector"
)

// A block has at most this many rows and, unless one row has more, values.
const (
	blockRows   = 4096
	blockValues = 128 << 10
)

// Numbers returns the format of rows of finite numbers, all of one width in each
// file, and reads them as blocks of up to 4096 rows. Commas, semicolons, tabs,
// pipes or runs of blanks separate the numbers. Titles and a header are passed
// over, and so is a first column that the header leaves unnamed, as pandas and R
// write row labels.
func Numbers(options ...Option) format.Input[vector.Block] {
	return numbers{newSettings(options), new(sync.Map), new(atomic.Pointer[fileWidth])}
}

type numbers struct {
	settings settings
	// headers has the first header read with each set of names, by those names sorted.
	headers *sync.Map
	first   *atomic.Pointer[fileWidth]
}

type fileWidth struct {
	file  string
	width int
}

// checkWidth refuses, for OneWidth, a file that is not as wide as the first.
func (n numbers) checkWidth(file string, width int) error {
	if !n.settings.oneWidth {
		return nil
	}
	n.first.CompareAndSwap(nil, &fileWidth{file, width})
	if first := n.first.Load(); first.width != width {
		return control.Permanent(fmt.Errorf("%s has rows of %d numbers, and %s has rows of %d: they need one width", file, width, first.file, first.width))
	}
	return nil
}

// passing returns how many of the rows in values come before one that CheckRows refuses.
func (n numbers) passing(values []float64, dim int) (rows int) {
	if n.settings.checkRow == nil {
		return len(values) / dim
	}
	for row := range slices.Chunk(values, dim) {
		if _, err := n.settings.checkRow(row); err != nil {
			break
		}
		rows++
	}
	return rows
}

// checkOrder refuses a file that has another's columns in another order, since
// columns are taken by position.
func (n numbers) checkOrder(file string, names []string) error {
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = naming.Key(name)
	}
	type header struct{ file, order string }
	mine := header{file, strings.Join(keys, ",")}
	slices.Sort(keys)
	if first, _ := n.headers.LoadOrStore(strings.Join(keys, ","), mine); first.(header).order != mine.order {
		return control.Permanent(fmt.Errorf("%s has the columns %s, and %s has %s: put them in one order", file, mine.order, first.(header).file, first.(header).order))
	}
	return nil
}

func (n numbers) Check() error {
	if s := n.settings; s.columns != nil || s.leading || s.lines.comments {
		return errors.New("csv: Columns, Leading and Comments are options of Of, not of Numbers")
	}
	return n.settings.err
}

func (n numbers) sniffer() sniffer {
	return sniffer{n.settings.reading, n.settings.lines, numberLayout{n.settings}.find}
}

func (n numbers) Split(ctx context.Context, file format.File, size int64) ([]format.Part, error) {
	if err := n.Check(); err != nil {
		return nil, err
	}
	return split(ctx, file, size, n.sniffer())
}

func (n numbers) Open(file format.File, part format.Part) (format.Reader[vector.Block], error) {
	if err := n.Check(); err != nil {
		return nil, err
	}
	t, err := openTable(file, part, n.sniffer())
	if err != nil {
		return nil, err
	}
	t.watchTotals = !n.settings.verbatim
	return &blockReader{table: t, format: n, width: n.settings.width}, nil
}

// A blockReader reads the rows of one part, one block a call.
type blockReader struct {
	*table
	format numbers
	width  int       // that the user asked for, or 0
	dim    int       // 0 until the dialect is settled
	values []float64 // of the rows read so far, row by row
	grid   grid
}

func (r *blockReader) Read(dst []vector.Block) (int, error) {
	if len(dst) == 0 {
		return 0, nil
	}
	if r.dim == 0 {
		if err := r.settle(); err != nil {
			return 0, err
		}
		if err := r.format.checkOrder(r.file.Name(), r.Names); err != nil {
			return 0, err
		}
		if r.dim = slices.Max(r.Targets) + 1; r.dim <= 0 {
			return 0, fmt.Errorf("%s: every column is ignored: %s", r.file.Name(), naming.List(r.Names))
		}
	}
	r.values = r.values[:0]
	err := r.gather(r.dim * min(blockRows, max(blockValues/r.dim, 1)))
	// A file with no rows has no width. A wrong one explains a malformed row best.
	if len(r.values) > 0 || errors.As(err, new(*format.RecordError)) && r.dim > 1 {
		if err := r.format.checkWidth(r.file.Name(), r.dim); err != nil {
			return 0, err
		}
	}
	if len(r.values) == 0 {
		return 0, err
	}
	if dst[0] = r.block(); errors.Is(err, io.EOF) {
		err = nil
	}
	return 1, err
}

// gather reads rows until it has most values, or would have to wait for a pipe.
func (r *blockReader) gather(most int) error {
	start := r.window.Offset()
	for len(r.values) == 0 || len(r.values) < most && r.window.Offset()-start < batchBytes {
		if r.readPlain(most); len(r.values) == most {
			break
		}
		err := r.next(r)
		if errors.Is(err, errNotArrived) {
			if len(r.values) > 0 && r.file.Size() < 0 {
				break
			}
			err = r.window.Fill()
		}
		if err != nil && !errors.Is(err, errNoRow) {
			return err
		}
	}
	return nil
}

func (r *blockReader) block() vector.Block {
	values, dim := memory.Fresh[float64](len(r.values), len(r.values)), r.dim
	rows := len(values) / dim
	for j := range dim {
		column, from := values[j*rows:(j+1)*rows], r.values[j:]
		for i := range column {
			column[i] = from[i*dim]
		}
	}
	return vector.Block{Dim: dim, Values: values}
}

// readPlain reads rows until one needs the table.
func (r *blockReader) readPlain(most int) {
	if r.width != 0 && r.width != r.dim {
		return
	}
	text, limit := r.plainText()
	values, pos := r.values, 0
	for len(values) < most && pos < limit {
		if isLineEnd(text[pos]) {
			pos++
			continue
		}
		if startsWithTotals(text[pos:]) {
			break
		}
		n, room := len(values), (most-len(values))/r.dim
		if g := &r.grid; r.Separator != blankRuns && g.cut(text[pos:], limit-pos, len(r.Targets), room, r.Separator[0], notData{}) {
			values = slices.Grow(values, g.rows*r.dim)
			r.readColumns(g, values[n:n+g.rows*r.dim])
			g.rows = r.format.passing(values[n:n+g.rows*r.dim], r.dim)
			if rows, length := g.finish(room); rows > 0 {
				values, pos = values[:n+rows*r.dim], pos+length
				continue
			}
		}
		values = slices.Grow(values, r.dim)
		end := r.plainRow(text, pos, values[n:n+r.dim])
		if end < 0 || r.format.passing(values[n:n+r.dim], r.dim) == 0 {
			break
		}
		values, pos = values[:n+r.dim], end+1
	}
	r.values = values
	r.consume(pos)
}

// plainRow decodes the row at text[pos] into row, and returns the position of the
// CR or LF that ends it, or -1 if the table must read it.
func (r *blockReader) plainRow(text string, pos int, row []float64) int {
	for i, target := range r.Targets {
		v, end := r.plainCell(text, pos, target)
		if end < 0 {
			return -1
		}
		if target != ignored {
			row[target] = v
		}
		if pos = end + 1; isLineEnd(text[end]) {
			if i < len(r.Targets)-1 {
				return -1
			}
			return end
		}
	}
	if pos = r.skipBlanks(text, pos); pos == len(text) || !isLineEnd(text[pos]) {
		return -1
	}
	return pos // after a separator that ends the row
}

// plainCell returns the number at text[pos] and where its cell ends, or -1.
func (r *blockReader) plainCell(text string, pos, target int) (v float64, end int) {
	pos = r.skipBlanks(text, pos)
	v, n := cell.FloatPrefix(text[pos:])
	if end = pos + n; n == 0 || !r.Mark.readsPoint() || end == len(text) || text[end] != r.Separator[0] && !isLineEnd(text[end]) {
		return r.unusualCell(text, pos, target)
	}
	return v, end
}

func (r *blockReader) skipBlanks(text string, pos int) int {
	for pos < len(text) && (text[pos] == ' ' || text[pos] == '\t' && r.Separator != "\t") {
		pos++
	}
	return pos
}

func (r *blockReader) unusualCell(text string, pos, target int) (v float64, end int) {
	f, end := r.Separator.simpleCell(text, pos)
	if end < 0 || f.text == "" {
		return 0, -1
	}
	if target == ignored {
		return 0, end
	}
	v, err := r.parse(f)
	if err != nil {
		return 0, -1
	}
	return v, end
}

func (r *blockReader) parse(f field) (float64, error) {
	text := f.text
	if f.quoted {
		text = strings.TrimSpace(text)
	}
	switch {
	case text == "":
		return 0, errEmpty
	case mayBeTwoNumbers(f, r.Separator):
		return 0, fmt.Errorf("%.48q is not a number; if blanks separate the numbers, say --separator space", text)
	}
	return parseFloat(text, r.Mark, true)
}

// mayBeTwoNumbers reports whether a space in a cell is likelier to separate
// numbers than to set off thousands.
func mayBeTwoNumbers(f field, s syntax) bool {
	return s == "," && !f.quoted && strings.Contains(f.text, " ")
}

func (r *blockReader) useRow(cells []field) (int, error) {
	if r.width != 0 && r.width != r.dim {
		return min(r.width, r.dim-1), fmt.Errorf("expected %d numbers, but this row has %d", r.width, r.dim)
	}
	values := r.values
	for i, target := range r.Targets {
		if target == ignored {
			continue
		}
		v, err := r.parse(cells[i])
		if err != nil {
			return i, err
		}
		values = append(values, v)
	}
	if check := r.format.settings.checkRow; check != nil {
		if index, err := check(values[len(r.values):]); err != nil {
			return max(slices.Index(r.Targets, index), 0), err
		}
	}
	r.values = values
	return 0, nil
}

func (*blockReader) columnName(int) string { return "" }
