// Package jsonl reads and writes JSON Lines: one JSON value a line, as structs with
// [Of] or as untyped rows with [Rows]. The reference is docs/formats.md.
//
// Strings are cut from the blocks in which a file is read, without a copy. Code
// that keeps a few of many records for long should use [strings.Clone].
package jsonl

import (
	"context"
	"io"
	"reflect"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan"
	"github.com/sluice-engine/sluice/connectors/row"
)

// Format reads and writes records of type T. It is a [format.Input] and a
// [format.Output], of files and of messages.
type Format[T any] struct{ required requirement }

// An Option changes how a Format reads.
type Option func(*settings)

type settings struct{ required []string }

// Require makes a line malformed unless its object has these keys, with values
// that are not null. As for fields, a key may be in any case. It takes a second
// pass over each line.
func Require(keys ...string) Option {
	return func(s *settings) { s.required = append(s.required, keys...) }
}

// Of returns the format of T, with the tags and meanings of encoding/json: other
// keys are ignored, and a field with no key is zero unless [Require] names it.
func Of[T any](options ...Option) Format[T] {
	var s settings
	for _, option := range options {
		option(&s)
	}
	return Format[T]{s.required}
}

// Rows returns the format of objects of any shape, read by [row.ParseJSON] and
// written by [row.Row.AppendJSON].
func Rows(options ...Option) Format[row.Row] { return Of[row.Row](options...) }

// Check reports a field that JSON cannot hold.
func (Format[T]) Check() error { return checkRecord(reflect.TypeFor[T]()) }

// Split implements [format.Input], without reading the file through.
func (Format[T]) Split(ctx context.Context, file format.File, size int64) ([]format.Part, error) {
	return scan.LineEnds.Split(ctx, file, size)
}

// Open implements [format.Input].
func (f Format[T]) Open(file format.File, part format.Part) (format.Reader[T], error) {
	return scan.OpenLines(scan.LineEnds, file, part, f.newDecoder().line)
}

// NewDecoder implements [format.MessageInput]. A message is one value, which may be
// spread over lines, or a value on each of its lines.
func (f Format[T]) NewDecoder() func([]T, []byte) ([]T, error) { return f.newDecoder().message }

// Extension implements [format.Output].
func (Format[T]) Extension() string { return ".jsonl" }

// Create implements [format.Output].
func (f Format[T]) Create(w io.Writer) (format.Writer[T], error) {
	return scan.NewLineWriter(w, scan.LineEnds, f.NewEncoder()), nil
}
