// Package lines reads and writes text files whose records are lines, or are
// ended by any other separator.
//
// Records are cut from the blocks in which a file is read, without a copy. Code
// that keeps a few of many records for long should use [strings.Clone].
package lines

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan"
)

// Format reads and writes strings. It is both a [format.Input] and a
// [format.Output]. The zero Format is [Text].
type Format struct {
	separated bool
	separator string
}

// Text is the format of one record a line. LF, CRLF and a lone CR each end a
// line, the last line needs no end, and an empty line is an empty record.
// Lines are written with LF.
func Text() Format { return Format{} }

// Separated is the format of records that each end in sep, which the last
// record of a file may lack. Line ends are ordinary text in it.
func Separated(sep string) Format { return Format{separated: true, separator: sep} }

// Check reports a separator that cannot be used.
func (f Format) Check() error {
	switch {
	case f.separated && f.separator == "":
		return errors.New("lines: the separator is empty")
	case !utf8.ValidString(f.separator):
		return fmt.Errorf("lines: the separator %q is not UTF-8", f.separator)
	}
	return nil
}

// ending is what is written after a record. A reader that starts its length
// before an offset finds the first record at or after that offset.
func (f Format) ending() string {
	if f.separated {
		return f.separator
	}
	return "\n"
}

// Split implements [format.Input].
func (f Format) Split(ctx context.Context, file format.File, size int64) ([]format.Part, error) {
	starts := []int64{0}
	if size <= 0 || size >= file.Size() {
		return scan.Parts(starts, file.Size(), nil), nil
	}
	head, err := scan.Peek(file, 0, scan.SniffSize)
	if err != nil {
		return nil, err
	}
	if f.isForeign(head) {
		return scan.Parts(starts, file.Size(), nil), nil
	}
	for start := size; start < file.Size(); start += size {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		safe, err := f.canStartAt(file, start)
		if err != nil {
			return nil, err
		}
		if safe {
			starts = append(starts, start)
		}
	}
	return scan.Parts(starts, file.Size(), nil), nil
}

// isForeign reports whether a file that starts with head is not UTF-8 at all.
func (f Format) isForeign(head string) bool {
	return !strings.Contains(f.separator, "\x00") && scan.IsUTF16(head)
}

// canStartAt reports whether a reader of a part that begins at start would find
// the same separators as one that came from the top of the file. It might not
// if it began inside a separator that can overlap itself, such as "\n\n".
func (f Format) canStartAt(file format.File, start int64) (bool, error) {
	sep := f.separator
	overlaps := false
	for i := 1; i < len(sep); i++ {
		overlaps = overlaps || strings.HasPrefix(sep, sep[i:])
	}
	if !overlaps || start <= int64(len(sep)) {
		return true, nil
	}
	from := max(start-int64(2*len(sep)-1), 0)
	around, err := scan.Peek(file, from, int(start-1-from))
	return !strings.Contains(around, sep), err
}

// Extension implements [format.Output].
func (Format) Extension() string { return ".txt" }

// Create implements [format.Output]. Records are written as they are, so one
// that holds the separator reads back as two.
func (f Format) Create(w io.Writer) (format.Writer[string], error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	return &writer{out: w, ending: f.ending()}, nil
}

type writer struct {
	out    io.Writer
	ending string
	buffer []byte
}

func (w *writer) Write(batch []string) error {
	if len(batch) == 0 {
		return nil
	}
	buffer := w.buffer[:0]
	for _, record := range batch {
		buffer = append(append(buffer, record...), w.ending...)
	}
	w.buffer = buffer
	_, err := w.out.Write(buffer)
	return err
}

func (*writer) Close() error { return nil }
