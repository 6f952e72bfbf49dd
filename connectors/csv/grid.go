package csv

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/sluice-engine/sluice/internal/kernels"
)

const (
	// A grid looks at between minSpan and maxSpan bytes at a time.
	minSpan = 256
	maxSpan = 8 << 10
	// After a try that gave fewer rows than worthwhile, it rests for some rows.
	worthwhile = 8
	maxRest    = 4096
)

// A grid finds the cells of a run of regular rows all at once, so that they can
// be converted a column at a time. Read row by row, no cell can start before the
// one before it is converted, and the processor mostly waits.
//
// A regular row is ASCII and has just the separators that it should. A quoted
// cell may still hide one, which shows when its column is converted.
type grid struct {
	text string
	// bounds has the position before each cell, with stride entries for a row.
	bounds []int32
	stride int
	// rows shrinks to before the first row that a column cannot take.
	rows, found int
	numbers     []float64
	// quoteless says that the rows hold no quote, so that no cell hides a separator.
	quoteless bool

	span, rest, resting int
}

// cut finds up to most regular rows at the start of text, all starting before
// limit, unless it is resting.
func (g *grid) cut(text string, limit, width, most int, separator byte, skips notData) bool {
	if g.resting--; g.resting > 0 {
		return false
	}
	g.span = max(g.span, minSpan)
	g.text = text[:min(len(text), g.span)]
	g.bounds = slices.Grow(g.bounds[:0], 1+len(g.text)+kernels.StopsBlock)[:1+len(g.text)+kernels.StopsBlock]
	g.bounds = g.bounds[:1+kernels.Stops(g.text, separator, g.bounds[1:])]
	g.bounds[0], g.stride = -1, width
	// The first row shows how rows end: perhaps a separator, perhaps CR, and LF.
	ending := make([]byte, 0, 3)
	for _, c := range []byte{separator, '\r'} {
		if g.stride < len(g.bounds) && text[g.bounds[g.stride]] == c {
			ending, g.stride = append(ending, c), g.stride+1
		}
	}
	ending = append(ending, '\n')
	g.found = min(most, (len(g.bounds)-1)/g.stride)
	g.found = sort.Search(g.found, func(row int) bool { return int(g.bounds[row*g.stride])+1 >= limit })
	g.rows = g.found
	for i, c := range ending {
		g.expect(width-1+i, c)
	}
	g.expectSeparators(width, separator, ending[0] == separator)
	bounds, stride, header := g.bounds, g.stride, cmp.Or(skips.header, "\n")[0]
	for row := range g.rows {
		at := row * stride
		first, brokenEnding := text[bounds[at]+1], stride > width && int(bounds[at+stride]-bounds[at+width]) != stride-width
		if brokenEnding || (mayStartTotals(first) || first == commentedOut[0] || first == header) && skips.mayStart(text[bounds[at]+1:]) {
			g.rows = row
			break
		}
	}
	g.quoteless = strings.IndexByte(g.rowsText(), '"') < 0
	return true
}

func (g *grid) rowsText() string { return g.text[:g.bounds[g.rows*g.stride]+1] }

// expectSeparators cuts the rows before the first that has another stop where it
// should have a separator. The rows' endings are right, so mostly a count will do.
func (g *grid) expectSeparators(width int, separator byte, trailing bool) {
	perRow := width - 1
	if trailing {
		perRow++
	}
	if strings.Count(g.rowsText(), string(rune(separator))) == g.rows*perRow {
		return
	}
	for column := range width - 1 {
		g.expect(column, separator)
	}
}

// expect cuts the rows before the first in which a column does not end with c.
func (g *grid) expect(column int, c byte) {
	text, bounds, stride := g.text, g.bounds, g.stride
	for row := range g.rows {
		if text[bounds[row*stride+column+1]] != c {
			g.rows = row
			return
		}
	}
}

func (g *grid) cell(row, column int) (start, end int) {
	at := row*g.stride + column
	return int(g.bounds[at]) + 1, int(g.bounds[at+1])
}

// notData knows the rows that the table must look at: totals, rows that are
// commented out, and perhaps comments and the header again.
type notData struct {
	header   string
	comments bool
}

func (n notData) mayStart(text string) bool {
	return startsWithTotals(text) || strings.HasPrefix(text, commentedOut) || n.comments && text[0] == '#' ||
		n.header != "" && strings.HasPrefix(text, n.header)
}

// noMark is a byte that is in no cell.
const noMark = '\n'

// readNumbers converts a column, from a row on, up to the first cell that is not
// a short plain number. The result is good until the next call.
func (g *grid) readNumbers(row, column int, mark byte) []float64 {
	g.numbers = slices.Grow(g.numbers[:0], g.rows-row)[:g.rows-row]
	return g.numbers[:kernels.Decimals(g.text, g.bounds[row*g.stride+column:], g.stride, mark, g.numbers)]
}

// finish returns the rows that every column took, and their length. It keeps
// the work lost to irregular rows in proportion to the work done.
func (g *grid) finish(most int) (rows, length int) {
	length = int(g.bounds[g.rows*g.stride]) + 1
	if g.rows == g.found {
		g.span = min(2*g.span, maxSpan)
	} else {
		g.span = min(2*length, maxSpan)
	}
	if g.rows >= min(worthwhile, most) {
		g.rest = 0
	} else if g.rows < g.found || g.span == maxSpan {
		g.rest = min(2*g.rest+1, maxRest)
	}
	g.resting = g.rest
	return g.rows, length
}
