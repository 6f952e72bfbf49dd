package scan

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/sluice-engine/sluice/connectors/format"
)

var errTooLong = fmt.Errorf("the line is longer than the limit of %d MiB", format.MaxRecordSize>>20)

// foreignState is the state of a part whose file is not UTF-8 at all.
const foreignState = "foreign"

// A Fault is what is wrong with a line.
type Fault struct {
	At    int // a byte of the line
	Field string
	Err   error
	// OfFile says that, on a file's first line, it shows all of the file to be of another format.
	OfFile bool
}

// A LineDecoder makes a record of a line that is UTF-8. It may pass over the line, with no fault.
type LineDecoder[T any] func(line string, record *T) (made bool, fault *Fault)

// OpenLines reads the part's lines. With no decoder, T is string and they are the records.
func OpenLines[T any](e Ending, file format.File, part format.Part, decode LineDecoder[T]) (format.Reader[T], error) {
	window, err := Open(file, max(part.Start-int64(len(e.Written())), 0), part.End)
	if err != nil {
		return nil, err
	}
	window.Foreign = string(part.State) == foreignState
	return &lineReader[T]{lineCutter{ending: e, part: part, window: window, seeking: part.Start > 0}, decode}, nil
}

type lineReader[T any] struct {
	lineCutter
	decode LineDecoder[T]
}

type lineCutter struct {
	ending Ending
	part   format.Part
	window *Window

	seeking bool // inside a record that is another part's, or too long
	afterCR bool // a LF that comes next belongs to the last line's end

	// The window's text holds no LF or separator before clear, and no CR before
	// clearOfCR, which keeps each byte from being searched twice.
	clear, clearOfCR int
}

func (r *lineReader[T]) Read(dst []T) (int, error) {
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
			before := w.Offset()
			if n, err := r.cut(dst); n > 0 || err != nil {
				return n, err
			} else if w.Offset() > before {
				continue
			}
		}
		if err := w.Fill(); err != nil {
			return 0, err
		}
	}
	return 0, nil
}

// next is the least offset at which the next record can start.
func (r *lineCutter) next() int64 {
	if r.seeking {
		return r.window.Offset() + int64(len(r.ending.Written()))
	}
	return r.window.Offset()
}

// seek drops text up to the start of a record, and reports whether it found one.
func (r *lineCutter) seek() bool {
	end, next := r.find(r.window.Text, 0)
	if r.seeking = end < 0; r.seeking {
		next = r.clear
	}
	r.consume(next)
	return !r.seeking
}

// cut returns the records that have arrived whole, up to a malformed one.
func (r *lineReader[T]) cut(dst []T) (n int, err error) {
	w := r.window
	atTop := w.Offset() == 0
	if atTop {
		w.Foreign = r.ending.isForeign(w.Text)
	}
	text, limit, valid := w.Text, min(w.Before(r.part.End), 1<<20), w.Valid()
	asText, _ := any(dst).([]string)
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
		if atTop && pos == 0 && strings.HasPrefix(text[:end], BOM) {
			pos = len(BOM)
		}
		if !valid && err == nil {
			err = r.checkEncoding(pos, end)
		}
		if err == nil && pos < next {
			if r.decode == nil { // which spares a call for each line
				asText[n] = text[pos:end]
				n++
			} else if made, fault := r.decode(text[pos:end], &dst[n]); fault != nil {
				err = r.malformed(pos, end, fault)
			} else if made {
				n++
			}
		}
		pos = next
	}
	r.consume(pos)
	return n, err
}

// find returns where the record at text[pos] ends and where the next one starts,
// or -1 if its end has not arrived.
func (r *lineCutter) find(text string, pos int) (end, next int) {
	if sep := string(r.ending); sep != "" {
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

func (r *lineCutter) consume(n int) {
	r.window.Text = r.window.Text[n:]
	r.clear, r.clearOfCR = max(r.clear-n, 0), max(r.clearOfCR-n, 0)
}

// checkEncoding returns the error, if any, of the record Text[pos:end].
func (r *lineCutter) checkEncoding(pos, end int) error {
	if at, err := r.window.Check(r.window.Text[pos:end]); err != nil {
		return r.malformed(pos, end, &Fault{At: at, Err: err})
	}
	return nil
}

// malformed is the error of the record Text[pos:end].
func (r *lineCutter) malformed(pos, end int, fault *Fault) error {
	record := r.window.Text[pos:end]
	err := r.window.Malformed(pos+fault.At, columnOf(record, fault.At), fault.Field, fault.Err)
	err.Data, err.Unskippable = []byte(record), fault.OfFile && r.window.Offset()+int64(pos) <= int64(len(BOM))
	return err
}

// columnOf counts characters, from 1, in the line that holds text[at].
func columnOf(text string, at int) int {
	return 1 + utf8.RuneCountInString(text[strings.LastIndexAny(text[:at], "\r\n")+1:at])
}

func (r *lineCutter) Rest() format.Part {
	var state []byte
	if r.window.Foreign {
		state = []byte(foreignState)
	}
	return Rest(r.part, r.next(), state)
}

func (r *lineCutter) Close() error { return r.window.Close() }
