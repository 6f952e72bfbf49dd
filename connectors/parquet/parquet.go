// Package parquet reads and writes Apache Parquet files.
//
// A file is split between its row groups, and only the columns that are needed
// are read. Strings are cut from the pages in which they are stored, so code that
// keeps a few of many records for long should use [strings.Clone]. The reference
// is docs/columnar.md.
package parquet

import (
	"context"
	"errors"
	"io"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/columnar"
	"github.com/sluice-engine/sluice/connectors/row"
	"github.com/sluice-engine/sluice/internal/control"
)

// Format reads and writes records of type T. It is both a [format.Input] and a
// [format.Output]. Make one with [Of] or [Rows].
type Format[T any] struct {
	settings settings
	binding  columnar.Binding[T]
	err      error
}

// Of returns the format whose columns are the exported fields of T.
//
// A field is a bool, number, string, []byte, [time.Time], [time.Duration] or a type
// that marshals as text, or a struct, slice, array or map of fields. A pointer,
// slice or map may be null. A T that is no struct is one column, named value.
//
// A column is named after its field, in snake_case, unless a tag says otherwise:
//
//	At    time.Time `parquet:"timestamp|time,millis"` // written as the first, read as either
//	Day   time.Time `parquet:",date"`
//	Cents int64     `parquet:"price,decimal(12,2)"`
//	Note  string    `parquet:",optional"` // may be absent or null
//	Cache []byte    `parquet:"-"`         // not a column
//
// T may also be the Batch of package arrow, which keeps a file's own types.
func Of[T any](options ...Option) Format[T] {
	f := Format[T]{settings: newSettings(options)}
	f.binding, f.err = columnar.Bind[T]("parquet", f.settings.columns)
	return f
}

// Rows returns the format of untyped rows. The first rows that are written to a
// file settle its columns and their types.
func Rows(options ...Option) Format[row.Row] { return Of[row.Row](options...) }

// Binary implements [format.Binary].
func (Format[T]) Binary() {}

// Check reports a bad option, or a field that cannot be a column.
func (f Format[T]) Check() error {
	if f.binding == nil && f.err == nil {
		return errors.New("parquet: a Format must be made by Of or Rows")
	}
	return errors.Join(f.err, f.settings.err)
}

// Split implements [format.Input]. It reads the footer alone, and reports a column
// that is missing or that its field cannot hold.
func (f Format[T]) Split(_ context.Context, file format.File, size int64) ([]format.Part, error) {
	t, _, err := f.openTable(file)
	if err != nil {
		return nil, err
	}
	return columnar.Cut(t.starts, file.Size(), size), t.source.Close()
}

// Open implements [format.Input]. A file of unknown size is first copied to a
// temporary one, since the footer comes last.
func (f Format[T]) Open(file format.File, part format.Part) (format.Reader[T], error) {
	at, err := columnar.PositionOf(part)
	if err != nil {
		return nil, err
	}
	t, reading, err := f.openTable(file)
	if err != nil {
		return nil, err
	}
	return reading.Open(file.Name(), newScanner(t, reading.Columns, part, at)), nil
}

func (f Format[T]) openTable(file format.File) (t *table, reading columnar.Reading[T], err error) {
	if err := f.Check(); err != nil {
		return nil, reading, err
	}
	if t, err = openTable(file); err != nil {
		return nil, reading, err
	}
	if reading, err = f.binding.Reading(t.columns); err != nil {
		return nil, reading, errors.Join(control.Permanent(err), t.source.Close())
	}
	return t, reading, nil
}

// Extension implements [format.Output].
func (Format[T]) Extension() string { return ".parquet" }

// Create implements [format.Output].
func (f Format[T]) Create(w io.Writer) (format.Writer[T], error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	return f.binding.NewWriter(&sink{out: w, settings: f.settings})
}
