package lines

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan"
)

var errTooLong = fmt.Errorf("the line is longer than the limit of %d MiB", format.MaxRecordSize>>20)

// foreignState is the state of a part whose file is not UTF-8 at all.
const foreignState = "foreign"

// Open implements [format.Input].
func (f Format) Open(file format.File, part format.Part) (format.Reader[string], error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	window, err := scan.Open(file, max(part.Start-int64(len(f.ending())), 0), part.End)
	if err != nil {
		return nil, err
	}
	window.Foreign = string(part.State) == foreignState
	return &reader{format: f, part: part, window: window, seeking: part.Start > 0}, nil
}

type reader struct {
	format Format
	part   format.Part
	window *scan.Window

	seeking bool // inside a record that is another part's, or too long
	afterCR bool // a LF that comes next belongs to the last line's end

	// The window's text holds no LF or separator before clear, and no CR before
	// clearOfCR, which keeps each byte from being searched twice.
	clear, clearOfCR int
}

func (r *reader) Read(dst []string) (int, error) {
	w := r.window
	for len(dst) > 0 {
		if r.afterCR && w.Text != "" {
			r.afterCR = false
			if w.Text[0] == '\n' {
				r.consume(1)
			}
		}
		if r.seeking && r.seek() {
			continue
		}
		if r.part.End >= 0 && r.next() >= r.part.End || w.EOF && (w.Text == "" || r.seeking) {
			return 0, io.EOF
		}
		if !r.seeking {
			if n, err := r.cut(dst); n > 0 || err != nil {
				return n, err
			}
		}
		if err := w.Fill(); err != nil {
			return 0, err
		}
	}
	return 0, nil
}

// next is the least offset at which the next record can start.
func (r *reader) next() int64 {
	if r.seeking {
		return r.window.Offset() + int64(len(r.format.ending()))
	}
	return r.window.Offset()
}

// seek drops text up to the start of a record, and reports whether it found one.
func (r *reader) seek() bool {
	end, next := r.find(r.window.Text, 0)
	if r.seeking = end < 0; r.seeking {
		next = r.clear
	}
	r.consume(next)
	return !r.seeking
}

// cut returns the records that have arrived whole, up to a malformed one.
func (r *reader) cut(dst []string) (n int, err error) {
	w := r.window
	atTop := w.Offset() == 0
	if atTop {
		w.Foreign = r.format.isForeign(w.Text)
	}
	text, limit, valid := w.Text, min(w.Before(r.part.End), 1<<20), w.Valid()
	pos := 0
	for n < len(dst) && pos < limit && err == nil {
		end, next := r.find(text, pos)
		if end < 0 {
			end, next = len(text), len(text)
			if r.clear-pos > format.MaxRecordSize {
				r.seeking, next = true, r.clear
			} else if !w.EOF {
				break
			}
		}
		if end-pos > format.MaxRecordSize {
			err = w.Malformed(pos, 1, "", errTooLong)
		}
		if atTop && pos == 0 && strings.HasPrefix(text[:end], scan.BOM) {
			pos = len(scan.BOM)
		}
		if !valid && err == nil {
			err = r.checkEncoding(pos, end)
		}
		if err == nil && pos < next {
			dst[n] = text[pos:end]
			n++
		}
		pos = next
	}
	r.consume(pos)
	return n, err
}

// find returns where the record at text[pos] ends and where the next one starts,
// or -1 if its end has not arrived.
func (r *reader) find(text string, pos int) (end, next int) {
	if sep := r.format.separator; sep != "" {
		from := max(r.clear, pos)
		if i := strings.Index(text[from:], sep); i >= 0 {
			return from + i, from + i + len(sep)
		}
		r.clear = max(len(text)-len(sep)+1, from)
		return -1, -1
	}
	lf := indexFrom(text, max(r.clear, pos), '\n')
	r.clear = lf
	if r.clearOfCR < lf {
		r.clearOfCR = indexFrom(text, max(r.clearOfCR, pos), '\r')
	}
	cr := r.clearOfCR
	switch {
	case cr >= lf && lf == len(text):
		return -1, -1
	case cr >= lf:
		return lf, lf + 1
	case cr+1 == len(text):
		r.afterCR = true
	case cr+1 == lf:
		return cr, lf + 1
	}
	return cr, cr + 1
}

// indexFrom returns the first position of c at or after from, or len(text).
func indexFrom(text string, from int, c byte) int {
	if i := strings.IndexByte(text[from:], c); i >= 0 {
		return from + i
	}
	return len(text)
}

func (r *reader) consume(n int) {
	r.window.Text = r.window.Text[n:]
	r.clear, r.clearOfCR = max(r.clear-n, 0), max(r.clearOfCR-n, 0)
}

// checkEncoding returns the error, if any, of the record Text[pos:end].
func (r *reader) checkEncoding(pos, end int) error {
	record := r.window.Text[pos:end]
	at, err := r.window.Check(record)
	if err == nil {
		return nil
	}
	line := record[strings.LastIndexAny(record[:at], "\r\n")+1 : at]
	return r.window.Malformed(pos+at, 1+utf8.RuneCountInString(line), "", err)
}

func (r *reader) Rest() format.Part {
	var state []byte
	if r.window.Foreign {
		state = []byte(foreignState)
	}
	return scan.Rest(r.part, r.next(), state)
}

func (r *reader) Close() error { return r.window.Close() }
