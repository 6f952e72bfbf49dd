package csv

import (
	"strings"
	"time"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/cell"
)

// A decoder is the fast path for records. It finds and converts the cells of a
// row in one pass, and gives up on any row that is unusual or malformed, which
// the table then reads. Where it succeeds, it gives just what the table would.
type decoder struct {
	*converter
	syntax syntax
	steps  []step

	separators uint64    // the separator in each byte
	endsCell   [256]bool // the separator, CR and LF
	empty      int       // cells so far in this row
}

// A step reads one cell of a row.
type step struct {
	shortcut shortcut
	target   int
	offset   uintptr
}

// A shortcut stores the usual spelling of a common type without the converter.
type shortcut uint8

const (
	noShortcut shortcut = iota
	asString
	asInt64
	asFloat64
	asTime
	asMarshaled // in a grid only
)

// millisDigits is the length of epoch milliseconds from 2001 to 2286.
const millisDigits = 13

func newDecoder(s *schema, d dialect, settings settings) *decoder {
	dec := &decoder{converter: newConverter(s, d, settings), syntax: d.Separator}
	dec.separators = uint64(d.Separator[0]) * lowBits
	for _, c := range []byte{d.Separator[0], '\r', '\n'} {
		dec.endsCell[c] = true
	}
	for _, target := range d.Targets {
		st := step{target: target}
		if target != ignored {
			c := &s.columns[target]
			st.shortcut, st.offset = shortcutFor(c, d.Mark), c.offset
		}
		dec.steps = append(dec.steps, st)
	}
	return dec
}

func shortcutFor(c *column, m decimalMark) shortcut {
	switch {
	case c.pointer:
	case c.kind == kindString:
		return asString
	case c.kind == kindInt && c.size == 8:
		return asInt64
	case c.kind == kindFloat && c.size == 8 && m.readsPoint() && !c.unsigned:
		return asFloat64
	case c.kind == kindTime:
		return asTime
	case c.kind == kindMarshaled:
		return asMarshaled
	}
	return noShortcut
}

// plainRow decodes the row at text[pos] into record, and returns the position of
// the CR or LF that ends it, or -1.
func (d *decoder) plainRow(text string, pos int, record unsafe.Pointer) int {
	d.empty = 0
	for i := range d.steps {
		s := &d.steps[i]
		p := unsafe.Add(record, s.offset)
		end, stored := 0, false
		switch s.shortcut {
		case asString:
			end = plainEnd(text, pos, d.separators)
			if stored = d.isBare(text, pos, end); stored {
				*(*string)(p) = text[pos:end]
			}
		case asInt64:
			v, n := cell.IntPrefix(text[pos:])
			if end = pos + n; n > 0 && end < len(text) && d.endsCell[text[end]] {
				*(*int64)(p), stored = v, true
			}
		case asFloat64:
			v, n := cell.FloatPrefix(text[pos:])
			if end = pos + n; n > 0 && end < len(text) && d.endsCell[text[end]] {
				*(*float64)(p), stored = v, true
			}
		case asTime:
			if end = pos + millisDigits; end < len(text) && d.endsCell[text[end]] {
				if v, n := cell.IntPrefix(text[pos:end]); n == millisDigits && v >= 1e12 && d.times.Epoch.IsMillis() {
					*(*time.Time)(p), stored = time.Unix(int64(uint64(v)/1e3), int64(uint64(v)%1e3*1e6)).UTC(), true
					break
				}
			}
			if end = plainEnd(text, pos, d.separators); d.isBare(text, pos, end) {
				v, err := d.times.Parse(text[pos:end])
				*(*time.Time)(p), stored = v, err == nil
			}
		}
		if !stored {
			if end = d.otherCell(text, pos, s.target, record); end < 0 {
				return -1
			}
		}
		if pos = end + 1; text[end] != byte(d.separators) {
			if i < len(d.steps)-1 || d.empty == len(d.steps) {
				return -1
			}
			return end
		}
	}
	if pos == len(text) || !isLineEnd(text[pos]) || d.empty == len(d.steps) {
		return -1
	}
	return pos // after a separator that ends the row
}

// isBare reports whether text[pos:end], which is ASCII, is a whole cell that is
// not empty and stands for just those bytes. Blanks and quotes sort below guard.
func (d *decoder) isBare(text string, pos, end int) bool {
	return pos < end && end < len(text) && d.endsCell[text[end]] && text[pos] > guard && text[end-1] != ' '
}

// otherCell stores the cell at text[pos] and returns where it ends, or -1.
func (d *decoder) otherCell(text string, pos, target int, record unsafe.Pointer) int {
	f, end := d.syntax.simpleCell(text, pos)
	if end < 0 || target != ignored && d.store(target, f, record) != nil {
		return -1
	}
	if f.text == "" {
		d.empty++
	}
	return end
}

// simpleCell returns the cell at text[pos] and the position of the separator, CR
// or LF after it. That is -1 unless the cell has arrived, lies on one line and
// has no doubled quote. The separator must be one byte.
func (s syntax) simpleCell(text string, pos int) (f field, end int) {
	pos = len(text) - len(s.trimLeft(text[pos:]))
	if f.quoted = strings.HasPrefix(text[pos:], `"`); f.quoted {
		closing := indexOf3(text, pos+1, '"', '\n', '\r')
		if closing+1 >= len(text) || text[closing] != '"' || !s.separates(text[closing+1]) && !isLineEnd(text[closing+1]) {
			return f, -1
		}
		f.text = text[pos+1 : closing]
		return f, closing + 1
	}
	end = indexOf3(text, pos, s[0], '\n', '\r')
	if s == blankRuns {
		end = indexOf3(text[:end], pos, '\t', '\t', '\t')
	}
	if end == len(text) {
		return f, -1
	}
	f.text = s.trimRight(text[pos:end])
	return f, end
}
