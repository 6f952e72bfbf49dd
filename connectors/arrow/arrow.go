// Package arrow reads and writes Apache Arrow's IPC files and streams, and makes
// Arrow's record batches records of a job: see [Batch].
//
// Strings are cut from the batches in which they are stored, so code that keeps a
// few of many records for long should use [strings.Clone]. The reference is
// docs/columnar.md.
package arrow

import (
	"context"
	"errors"
	"io"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/columnar"
	"github.com/sluice-engine/sluice/connectors/row"
	"github.com/sluice-engine/sluice/internal/control"
)

const tagKey = "arrow"

// Format reads and writes records of type T. It is both a [format.Input] and a
// [format.Output]. It reads files and streams alike. Make one with [Of], [Rows] or [Batches].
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
//	At    time.Time `arrow:"timestamp|time,millis"` // written as the first, read as either
//	Day   time.Time `arrow:",date"`
//	Cents int64     `arrow:"price,decimal(12,2)"`
//	Note  string    `arrow:",optional"` // may be absent or null
//	Cache []byte    `arrow:"-"`         // not a column
func Of[T any](options ...Option) Format[T] {
	f := Format[T]{settings: newSettings(options)}
	f.binding, f.err = columnar.Bind[T](tagKey, f.settings.columns)
	return f
}

// Rows returns the format of untyped rows. The first rows that are written to a
// file settle its columns and their types.
func Rows(options ...Option) Format[row.Row] { return Of[row.Row](options...) }

// Batches returns the format whose records are batches, with the file's own types.
// A large batch is read as several, and a file with no rows as one empty batch.
func Batches(options ...Option) Format[Batch] { return Of[Batch](options...) }

// Binary implements [format.Binary].
func (Format[T]) Binary() {}

// Check reports a bad option, or a field that cannot be a column.
func (f Format[T]) Check() error {
	if f.binding == nil && f.err == nil {
		return errors.New("arrow: a Format must be made by Of, Rows or Batches")
	}
	return errors.Join(f.err, f.settings.err)
}

// Split implements [format.Input]. A file is cut between its batches, and a stream
// is not cut. It reports a column that is missing or that its field cannot hold.
func (f Format[T]) Split(_ context.Context, file format.File, size int64) ([]format.Part, error) {
	in, err := openInput(file)
	if err != nil {
		return nil, err
	}
	_, err = f.newReader(file.Name(), &cursor{input: in})
	return columnar.Cut(in.starts(), file.Size(), size), errors.Join(err, in.Close())
}

// Open implements [format.Input]. A file of unknown size, unless it is a stream, is
// first copied to a temporary one, since the footer comes last.
func (f Format[T]) Open(file format.File, part format.Part) (format.Reader[T], error) {
	at, err := columnar.PositionOf(part)
	if err != nil {
		return nil, err
	}
	in, err := openInput(file)
	if err != nil {
		return nil, err
	}
	reader, err := f.newReader(file.Name(), &cursor{input: in, part: part, at: at})
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	return reader, nil
}

func (f Format[T]) newReader(name string, c *cursor) (format.Reader[T], error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	table := tableOf(c.Schema())
	if reader, ok := any(&batchReader{cursor: c}).(format.Reader[T]); ok {
		return reader, any(reader).(*batchReader).choose(table, f.settings.columns)
	}
	reading, err := f.binding.Reading(table)
	if err != nil {
		return nil, control.Permanent(err)
	}
	return reading.Open(name, &scanner{cursor: c, columns: reading.Columns, rows: columnar.NewVector(reading.Columns)}), nil
}

// Extension implements [format.Output].
func (f Format[T]) Extension() string {
	if f.settings.stream {
		return ".arrows"
	}
	return ".arrow"
}

// Create implements [format.Output].
func (f Format[T]) Create(w io.Writer) (format.Writer[T], error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	batches := &batchWriter{settings: f.settings, out: countingWriter{out: w}}
	if writer, ok := any(batches).(format.Writer[T]); ok {
		return writer, nil
	}
	return f.binding.NewWriter(sink{batches})
}
