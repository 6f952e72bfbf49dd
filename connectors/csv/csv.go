// Package csv reads and writes tables of separated values, as structs with [Of],
// as untyped rows with [Rows], or as blocks of numbers with [Numbers].
//
// It reads files as people and spreadsheets save them. The separator, the
// decimal mark, the order of dates and the header are settled once for each
// file, from its first rows. What is ambiguous is an error that names the flag
// to settle it. The reference is docs/formats.md.
//
// Strings are cut from the blocks in which a file is read, without a copy. Code
// that keeps a few of many records for long should use [strings.Clone].
package csv

import (
	"context"
	"errors"
	"io"
	"reflect"

	"github.com/sluice-engine/sluice/connectors/format"
)

const extension = ".csv"

// Format reads and writes records of type T, one a row. It is both a
// [format.Input] and a [format.Output]. Make one with [Of].
type Format[T any] struct {
	settings settings
	schema   *schema
	// positions are the targets of the cells in a file with no header.
	positions []int
	err       error
}

// Of returns the format whose columns are the exported fields of T.
//
// A field is a string, bool, integer, float, [time.Time] or [time.Duration], a
// type that marshals as text, or a pointer to one of these, for which an empty
// cell is nil. Nested structs give their own fields. Any other T is one column,
// named value.
//
// A column is named after its field, in snake_case, unless a tag says otherwise:
//
//	At    time.Time `csv:"timestamp|time"` // written as the first, read as either
//	Name  string    `csv:",required,nfc"`  // never empty; in NFC, with plain spaces
//	Value float64   `csv:",finite"`        // NaN and infinity are errors
//	Note  string    `csv:",optional"`      // may be absent or empty
//	Point []float64 `csv:"x"`              // written as x1, x2...; cannot be read
//	Cache []byte    `csv:"-"`              // not a column
func Of[T any](options ...Option) Format[T] {
	f := Format[T]{settings: newSettings(options)}
	f.schema, f.err = compile(reflect.TypeFor[T]())
	if f.err == nil {
		f.positions, f.err = positionsOf(f.schema, f.settings)
	}
	if f.err == nil && f.settings.forNumbers() {
		f.err = errors.New("csv: Ignore, Width, OneWidth and CheckRows are options of Numbers, not of Of")
	}
	return f
}

// Check reports a bad option, or a field that cannot be a column. A field that
// can only be read, or only be written, is refused on the other kind of use.
func (f Format[T]) Check() error {
	if f.schema == nil && f.err == nil {
		return errors.New("csv: a Format must be made by Of")
	}
	return errors.Join(f.err, f.settings.err)
}

// Split implements [format.Input]. Unless the file makes one part, it reads all
// of it, to be sure that no part starts inside a quoted cell.
func (f Format[T]) Split(ctx context.Context, file format.File, size int64) ([]format.Part, error) {
	if err := f.checkReadable(); err != nil {
		return nil, err
	}
	return split(ctx, file, size, f.sniffer())
}

// Open implements [format.Input].
func (f Format[T]) Open(file format.File, part format.Part) (format.Reader[T], error) {
	if err := f.checkReadable(); err != nil {
		return nil, err
	}
	t, err := openTable(file, part, f.sniffer())
	if err != nil {
		return nil, err
	}
	return &recordReader[T]{table: t, format: f}, nil
}

func (f Format[T]) checkReadable() error {
	if err := f.Check(); err != nil {
		return err
	}
	return f.schema.unreadable
}

func (f Format[T]) checkWritable() error {
	if err := f.Check(); err != nil {
		return err
	}
	return f.schema.unwritable
}

func (f Format[T]) sniffer() sniffer {
	return sniffer{f.settings.reading, f.settings.lines, recordLayout{f.schema, f.settings, f.positions}.find}
}

// Extension implements [format.Output].
func (Format[T]) Extension() string { return extension }

// Create implements [format.Output]. It writes the header, unless a slice field
// makes that wait for the first record.
func (f Format[T]) Create(w io.Writer) (format.Writer[T], error) {
	if err := f.checkWritable(); err != nil {
		return nil, err
	}
	writer := &recordWriter[T]{newEncoder(w, f.schema, f.settings)}
	if err := writer.Write(nil); err != nil {
		return nil, err
	}
	return writer, nil
}
