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
	"unicode/utf8"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan"
)

// Format reads and writes strings. It is both a [format.Input] and a
// [format.Output]. The zero Format is [Text].
type Format struct {
	_         [0]func() // so that it is not promised to be comparable
	separated bool
	ending    scan.Ending
}

// Text is the format of one record a line. LF, CRLF and a lone CR each end a
// line, the last line needs no end, and an empty line is an empty record.
// Lines are written with LF.
func Text() Format { return Format{} }

// Separated is the format of records that each end in sep, which the last
// record of a file may lack. Line ends are ordinary text in it.
func Separated(sep string) Format { return Format{separated: true, ending: scan.Ending(sep)} }

// Check reports a separator that cannot be used.
func (f Format) Check() error {
	switch {
	case f.separated && f.ending == "":
		return errors.New("lines: the separator is empty")
	case !utf8.ValidString(string(f.ending)):
		return fmt.Errorf("lines: the separator %q is not UTF-8", f.ending)
	}
	return nil
}

// Split implements [format.Input].
func (f Format) Split(ctx context.Context, file format.File, size int64) ([]format.Part, error) {
	return f.ending.Split(ctx, file, size)
}

// Open implements [format.Input].
func (f Format) Open(file format.File, part format.Part) (format.Reader[string], error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	return scan.OpenLines[string](f.ending, file, part, nil)
}

// NewDecoder implements [format.MessageInput]. An empty message is one empty record.
func (f Format) NewDecoder() func([]string, []byte) ([]string, error) {
	return scan.NewLineDecoder(f.ending, func(line string, record *string) (bool, *scan.Fault) {
		*record = line
		return true, nil
	})
}

// NewEncoder implements [format.MessageOutput].
func (Format) NewEncoder() func([]byte, string) ([]byte, error) {
	return func(dst []byte, record string) ([]byte, error) { return append(dst, record...), nil }
}

// Extension implements [format.Output].
func (Format) Extension() string { return ".txt" }

// Create implements [format.Output]. Records are written as they are, so one
// that holds the separator reads back as two.
func (f Format) Create(w io.Writer) (format.Writer[string], error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	return scan.NewLineWriter(w, f.ending, f.NewEncoder()), nil
}
