package csv

import (
	"errors"
	"strings"
)

// maxColumns is the most cells that a row may have.
const maxColumns = 1 << 17

// blankRuns is the separator that stands for any run of spaces and tabs.
const blankRuns = " "

var noBreakSpaces = [...]string{"\u00a0", "\u202f", "\u2007"}

// mayBeBlank holds the first and last bytes of every blank.
var mayBeBlank = [256]bool{' ': true, '\t': true, 0xc2: true, 0xe2: true, 0xa0: true, 0xaf: true, 0x87: true}

var (
	errAfterQuote = errors.New(`text follows the closing quote; inside quotes, write a quote as ""`)
	errUnclosed   = errors.New("the quote that opens this cell is never closed")
	errSurplus    = errors.New("the row has too many cells")
)

// A syntax is the separator of a file, and with it the grammar of its rows.
//
// A quote opens a quoted cell only if nothing but blanks precede it in the cell;
// anywhere else it is text. Outside quotes, CR and LF each end a row, so that
// CRLF is a row's end and then a blank row.
type syntax string

// A field is one cell of a row, without its quotes and the blanks around them.
type field struct {
	text   string
	quoted bool
}

// split appends the cells of row to cells. Those after the first keep must be
// empty, and are dropped. It returns the last column that it came to.
func (s syntax) split(row string, cells []field, keep int) (_ []field, column int, err error) {
	for more := true; more; {
		column++
		row = s.trimLeft(row)
		for s == blankRuns && row != "" && (row[0] == ' ' || row[0] == '\t') {
			row = s.trimLeft(row[1:])
		}
		if s == blankRuns && row == "" {
			break
		}
		var f field
		if f.quoted = strings.HasPrefix(row, `"`); f.quoted {
			if f.text, row, err = unquote(row); err != nil {
				return cells, column, err
			}
		}
		var bare string
		bare, row, more = s.cut(row)
		if bare = s.trimRight(bare); !f.quoted {
			f.text = bare
		} else if bare != "" {
			return cells, column, errAfterQuote
		}
		if column <= keep {
			cells = append(cells, f)
		} else if f.text != "" {
			return cells, column, errSurplus
		}
	}
	return cells, column, nil
}

func (s syntax) cut(row string) (before, after string, found bool) {
	if s != blankRuns {
		return strings.Cut(row, string(s))
	}
	if i := indexOf3(row, 0, ' ', '\t', '\t'); i < len(row) {
		return row[:i], row[i+1:], true
	}
	return row, "", false
}

// unquote reads the quoted text that row starts with.
func unquote(row string) (text, rest string, err error) {
	for end, doubled := 1, false; ; end, doubled = end+2, true {
		if end = nextQuote(row, end); end == len(row) {
			return "", "", errUnclosed
		}
		if text, rest = row[1:end], row[end+1:]; strings.HasPrefix(rest, `"`) {
			continue
		}
		if doubled {
			text = strings.ReplaceAll(text, `""`, `"`)
		}
		return text, rest, nil
	}
}

// separates reports whether c is a whole separator.
func (s syntax) separates(c byte) bool {
	return len(s) == 1 && c == s[0] || s == blankRuns && c == '\t'
}

// trimLeft drops leading blanks that are not separators.
func (s syntax) trimLeft(text string) string {
	for text != "" && mayBeBlank[text[0]] && !s.separates(text[0]) {
		size := blankSize(text, text[0], strings.HasPrefix)
		if size == 0 {
			break
		}
		text = text[size:]
	}
	return text
}

// trimRight drops trailing blanks that are not separators.
func (s syntax) trimRight(text string) string {
	for text != "" && mayBeBlank[text[len(text)-1]] && !s.separates(text[len(text)-1]) {
		size := blankSize(text, text[len(text)-1], strings.HasSuffix)
		if size == 0 {
			break
		}
		text = text[:len(text)-size]
	}
	return text
}

// blankSize returns the length of the blank, if any, at one edge of text.
func blankSize(text string, edge byte, has func(text, blank string) bool) int {
	if edge == ' ' || edge == '\t' {
		return 1
	}
	for _, blank := range noBreakSpaces {
		if has(text, blank) {
			return len(blank)
		}
	}
	return 0
}

// filled returns the number of cells without the empty ones at the end.
func filled(cells []field) int {
	n := len(cells)
	for n > 0 && cells[n-1].text == "" {
		n--
	}
	return n
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// lineEnd returns the position of the first CR or LF from pos, or len(text).
func lineEnd(text string, pos int) int { return indexOf3(text, pos, '\n', '\r', '\r') }
