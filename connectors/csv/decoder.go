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
	// endsCell holds the separator, CR and LF. unusual holds those, and each byte
	// at whose sight a cell's text is not simply its bytes.
	endsCell, unusual [256]bool
}

// A step reads one cell of a row.
type step struct {
	shortcut shortcut
	nfc      bool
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
)

func newDecoder(s *schema, d dialect, settings settings) *decoder {
	dec := &decoder{converter: newConverter(s, d, settings), syntax: d.Separator}
	dec.unusual = mayBeBlank
	dec.unusual['"'], dec.unusual[guard] = true, true
	for _, c := range []byte{d.Separator[0], '\r', '\n'} {
		dec.endsCell[c], dec.unusual[c] = true, true
	}
	for _, target := range d.Targets {
		st := step{target: target}
		if target != ignored {
			c := &s.columns[target]
			st.shortcut, st.offset, st.nfc = shortcutFor(c, d.Mark), c.offset, c.nfc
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
	case c.kind == kindFloat && c.size == 8 && m.readsPoint():
		return asFloat64
	case c.kind == kindTime:
		return asTime
	}
	return noShortcut
}

// plainRow decodes the row at text[pos] into record, and returns the position of
// the CR or LF that ends it, or -1.
func (d *decoder) plainRow(text string, pos int, record unsafe.Pointer) int {
	separator, empty := d.syntax[0], 0
	for i := range d.steps {
		s := &d.steps[i]
		p := unsafe.Add(record, s.offset)
		var end int
		stored := false
		switch s.shortcut {
		case asString:
			if end = indexOf3(text, pos, separator, '\n', '\r'); end == pos {
				break
			}
			v := text[pos:end]
			if stored = !d.unusual[v[0]] && !mayBeBlank[v[len(v)-1]] && (!s.nfc || isASCII(v)); stored {
				*(*string)(p) = v
			}
		case asInt64:
			v, n := cell.IntPrefix(text[pos:])
			end = pos + n
			if stored = n > 0 && end < len(text) && d.endsCell[text[end]]; stored {
				*(*int64)(p) = v
			}
		case asFloat64:
			v, n := cell.FloatPrefix(text[pos:])
			end = pos + n
			if stored = n > 0 && end < len(text) && d.endsCell[text[end]]; stored {
				*(*float64)(p) = v
			}
		case asTime:
			end = indexOf3(text, pos, separator, '\n', '\r')
			if stored = pos < end && end < len(text) && !d.unusual[text[pos]] && !mayBeBlank[text[end-1]]; stored {
				v, err := d.times.Parse(text[pos:end])
				if err != nil {
					return -1
				}
				*(*time.Time)(p) = v
			}
		}
		if !stored {
			var f field
			if f, end = d.syntax.simpleCell(text, pos); end < 0 || s.target != ignored && d.store(s.target, f, record) != nil {
				return -1
			}
			if f.text == "" {
				empty++
			}
		}
		if end == len(text) {
			return -1
		}
		if pos = end + 1; text[end] != separator {
			if i < len(d.steps)-1 || empty == len(d.steps) {
				return -1
			}
			return end
		}
	}
	if pos == len(text) || !isLineEnd(text[pos]) || empty == len(d.steps) {
		return -1
	}
	return pos // after a separator that ends the row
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
