package csv

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/sluice-engine/sluice/connectors/internal/scan"
	"github.com/sluice-engine/sluice/internal/cell"
)

// A recordWriter writes values of T as the rows of one file.
type recordWriter[T any] struct{ *encoder }

func (w *recordWriter[T]) Write(batch []T) error {
	w.buffer = w.buffer[:0]
	if !w.started && !w.spreads {
		w.start(nil)
	}
	for i := range batch {
		record := unsafe.Pointer(&batch[i])
		if !w.started {
			w.start(record)
		}
		if err := w.appendRow(record); err != nil {
			return errors.Join(err, w.flush())
		}
	}
	return w.flush()
}

func (w *recordWriter[T]) Close() error {
	if w.buffer = w.buffer[:0]; !w.started {
		w.start(nil)
	}
	return w.flush()
}

// An encoder turns records into text that a table reads back exactly.
type encoder struct {
	out     io.Writer
	columns []column
	syntax  syntax

	header, verbatim, decimalComma bool
	// oddSeparator says that a number or a time may hold the separator.
	oddSeparator bool
	spreads      bool
	// special holds the bytes that call for quotes anywhere in a cell. They include
	// each separator that a reader would try.
	special [256]bool

	marshalers []encoding.TextMarshaler // by column
	appenders  []encoding.TextAppender  // by column, where the type has one

	started   bool
	widths    []int  // by column, for those that spread
	firstName string // of the header
	buffer    []byte
	scratch   []byte
}

func newEncoder(out io.Writer, s *schema, settings settings) *encoder {
	style := settings.writing
	e := &encoder{
		out: out, columns: s.columns, syntax: syntax(style.usualSeparator()),
		header: style.header != absent, verbatim: settings.verbatim, decimalComma: style.mark == markComma,
		marshalers: make([]encoding.TextMarshaler, len(s.columns)),
		appenders:  make([]encoding.TextAppender, len(s.columns)),
		widths:     make([]int, len(s.columns)),
	}
	e.oddSeparator = e.syntax == ":" || e.syntax == "," && e.decimalComma
	for _, c := range []byte{'"', '\r', '\n', ',', ';', '\t', '|', e.syntax[0]} {
		e.special[c] = true
	}
	for i, c := range s.columns {
		e.spreads = e.spreads || c.spread
		if c.kind == kindMarshaled {
			value := reflect.New(c.value).Interface()
			e.marshalers[i] = value.(encoding.TextMarshaler)
			// A struct may have AppendText from an embedded field, and its own MarshalText.
			if c.value.Kind() != reflect.Struct || c.value.NumField() == 0 || !c.value.Field(0).Anonymous {
				e.appenders[i], _ = value.(encoding.TextAppender)
			}
		}
	}
	return e
}

// elements returns the first element and the length of the slice at p.
func elements(p unsafe.Pointer) (unsafe.Pointer, int) {
	slice := *(*[]byte)(p)
	return unsafe.Pointer(unsafe.SliceData(slice)), len(slice)
}

// start fixes the columns by the first record, if there is one, and writes the header.
func (e *encoder) start(record unsafe.Pointer) {
	e.started = true
	var names []string
	for i, c := range e.columns {
		if !c.spread {
			names = append(names, c.names[0])
		} else if record != nil {
			_, e.widths[i] = elements(unsafe.Add(record, c.offset))
			for n := range e.widths[i] {
				names = append(names, c.names[0]+strconv.Itoa(n+1))
			}
		}
	}
	if !e.header || len(names) == 0 {
		return
	}
	for _, name := range names {
		e.appendQuoted(name, e.needsQuotes(name), false)
		e.buffer = append(e.buffer, e.syntax...)
	}
	e.buffer = append(e.buffer[:len(e.buffer)-len(e.syntax)], '\n')
	if len(names) > 1 {
		e.firstName = names[0]
	}
}

func (e *encoder) flush() error {
	if len(e.buffer) == 0 {
		return nil
	}
	_, err := e.out.Write(e.buffer)
	return err
}

func (e *encoder) appendRow(record unsafe.Pointer) error {
	start, cells := len(e.buffer), 0
	for i := range e.columns {
		c := &e.columns[i]
		p, count, stride := unsafe.Add(record, c.offset), 1, c.size
		if c.spread {
			if p, count = elements(p); count != e.widths[i] {
				e.buffer = e.buffer[:start]
				return fmt.Errorf("csv: field %s has %d values, but %d in the first record of the file", c.field, count, e.widths[i])
			}
			if c.pointer {
				stride = unsafe.Sizeof(p)
			}
		}
		for n := range uintptr(count) {
			if cells++; cells > 1 {
				e.buffer = append(e.buffer, e.syntax...)
			}
			before := len(e.buffer)
			if err := e.appendCell(i, unsafe.Add(p, n*stride), cells == 1); err != nil {
				e.buffer = e.buffer[:start]
				return fmt.Errorf("csv: field %s: %w", c.field, err)
			}
			if len(e.buffer) == before && e.syntax == blankRuns {
				e.buffer = append(e.buffer, `""`...)
			}
		}
	}
	e.endRow(start, cells)
	return nil
}

// endRow ends the row that begins at buffer[start].
func (e *encoder) endRow(start, cells int) {
	if len(e.buffer)-start == max(cells-1, 0)*len(e.syntax) {
		e.buffer = slices.Insert(e.buffer, start, '"', '"') // or it would be a blank row
	}
	e.buffer = append(e.buffer, '\n')
}

func (e *encoder) appendCell(index int, p unsafe.Pointer, first bool) (err error) {
	c := &e.columns[index]
	if c.pointer {
		if p = *(*unsafe.Pointer)(p); p == nil {
			return nil
		}
	}
	start := len(e.buffer)
	switch c.kind {
	case kindString:
		return e.appendChecked(*(*string)(p), first)
	case kindMarshaled:
		text := e.scratch
		if appender := e.appenders[index]; appender != nil {
			text, err = withReceiver(appender, p).AppendText(text[:0])
			e.scratch = text
		} else {
			text, err = withReceiver(e.marshalers[index], p).MarshalText()
		}
		if err != nil {
			return err
		}
		return e.appendChecked(scan.View(text), first)
	case kindDuration:
		e.appendText((*time.Duration)(p).String(), first)
		return nil
	case kindBool:
		e.buffer = strconv.AppendBool(e.buffer, *(*bool)(p))
	case kindInt:
		unused := 64 - 8*c.size
		e.buffer = strconv.AppendInt(e.buffer, int64(loadBits(p, c.size))<<unused>>unused, 10)
	case kindUint:
		e.buffer = strconv.AppendUint(e.buffer, loadBits(p, c.size), 10)
	case kindFloat:
		e.appendFloat(p, c.size)
	case kindTime:
		e.buffer = cell.AppendTime(e.buffer, *(*time.Time)(p))
	}
	if e.oddSeparator && bytes.IndexByte(e.buffer[start:], e.syntax[0]) >= 0 {
		e.buffer = append(slices.Insert(e.buffer, start, '"'), '"')
	}
	return nil
}

func loadBits(p unsafe.Pointer, size uintptr) uint64 {
	switch size {
	case 1:
		return uint64(*(*uint8)(p))
	case 2:
		return uint64(*(*uint16)(p))
	case 4:
		return uint64(*(*uint32)(p))
	}
	return *(*uint64)(p)
}

func (e *encoder) appendFloat(p unsafe.Pointer, size uintptr) {
	start := len(e.buffer)
	if size == 4 {
		e.buffer = cell.AppendFloat(e.buffer, float64(*(*float32)(p)), 32)
	} else {
		e.buffer = cell.AppendFloat(e.buffer, *(*float64)(p), 64)
	}
	if e.decimalComma {
		if i := bytes.IndexByte(e.buffer[start:], '.'); i >= 0 {
			e.buffer[start+i] = ','
		}
	}
}

func (e *encoder) appendChecked(text string, first bool) error {
	if !isASCII(text) && !utf8.ValidString(text) {
		return fmt.Errorf("%.48q is not UTF-8", strings.Clone(text))
	}
	e.appendText(text, first)
	return nil
}

// appendText writes a cell of text, which may be the first of a record's row.
func (e *encoder) appendText(text string, first bool) {
	if text == "" {
		return
	}
	// Unquoted, such a row could be taken for a repeated header, totals or Excel's sep= line.
	misleads := first && (text == e.firstName || isTotalsLabel(text) || !e.header && strings.EqualFold(text[:min(len(text), 4)], "sep="))
	e.appendQuoted(text, misleads || e.needsQuotes(text), text[0] <= '@' && !e.verbatim && needsGuard(text))
}

func (e *encoder) appendQuoted(text string, quoted, guarded bool) {
	if quoted {
		e.buffer = append(e.buffer, '"')
	}
	if guarded {
		e.buffer = append(e.buffer, guard)
	}
	if !quoted {
		e.buffer = append(e.buffer, text...)
		return
	}
	for piece := range strings.SplitSeq(text, `"`) {
		e.buffer = append(append(e.buffer, piece...), `""`...)
	}
	e.buffer = e.buffer[:len(e.buffer)-1]
}

func (e *encoder) needsQuotes(text string) bool {
	for i := range len(text) {
		if e.special[text[i]] {
			return true
		}
	}
	return text[0] == '#' || strings.HasPrefix(text, scan.BOM) ||
		(mayBeBlank[text[0]] || mayBeBlank[text[len(text)-1]]) && len(e.syntax.trimLeft(e.syntax.trimRight(text))) < len(text)
}
