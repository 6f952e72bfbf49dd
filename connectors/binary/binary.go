// Package binary reads and writes files of records that all have one size, with
// nothing before, between or after them. A record's bytes in the file are its
// bytes in memory, so nothing is converted.
package binary

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"unsafe"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan"
	"github.com/sluice-engine/sluice/internal/control"
)

const (
	extension = ".bin"
	aMessage  = "the message"
)

// Format reads and writes records of type T. It is both a [format.Input] and a
// [format.Output].
type Format[T any] struct {
	_ [0]func() // not comparable, so that it can gain any field
}

// Of returns the format of T, which is a byte, or an array or struct made only of
// bytes, such as [100]byte or struct{ Key [10]byte; Rest [90]byte }.
func Of[T any]() Format[T] { return Format[T]{} }

// Binary implements [format.Binary].
func (Format[T]) Binary() {}

// Check reports a field that is not made of bytes, and a size that cannot be used.
func (Format[T]) Check() error {
	t := reflect.TypeFor[T]()
	if err := checkBytes(t, ""); err != nil {
		return fmt.Errorf("binary: %v cannot be a record: %w", t, err)
	}
	if t.Size() == 0 || t.Size() > format.MaxRecordSize {
		return fmt.Errorf("binary: %v cannot be a record: it has %d bytes, and must have from 1 to %d", t, t.Size(), format.MaxRecordSize)
	}
	return nil
}

// checkBytes refuses t unless its memory is the same on every architecture. Path
// names its place in the record.
func checkBytes(t reflect.Type, path string) error {
	element := t
	for element.Kind() == reflect.Array {
		element = element.Elem()
	}
	switch {
	case element.Kind() == reflect.Uint8:
		return nil
	case element.Kind() != reflect.Struct && path == "":
		return fmt.Errorf("expected an array of bytes or a struct of such arrays, not a kind of %v", element.Kind())
	case element.Kind() != reflect.Struct:
		return fmt.Errorf("field %s has type %v, and must be a byte or an array of bytes", path[1:], t)
	}
	for field := range element.Fields() {
		// Go pads a struct that ends in such a field.
		if field.Type.Size() == 0 {
			return fmt.Errorf("field %s has no bytes", (path + "." + field.Name)[1:])
		}
		if err := checkBytes(field.Type, path+"."+field.Name); err != nil {
			return err
		}
	}
	return nil
}

func sizeOf[T any]() int64 { return int64(unsafe.Sizeof(*(*T)(nil))) }

func bytesOf[T any](records []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(records))), int64(len(records))*sizeOf[T]())
}

func checkLength(name string, length, recordSize int64) error {
	if length%recordSize == 0 {
		return nil
	}
	return control.Permanent(fmt.Errorf("%s has %d bytes, which is not a multiple of the record size, %d", name, length, recordSize))
}

// Split implements [format.Input]. It refuses a file that ends within a record.
func (f Format[T]) Split(_ context.Context, file format.File, size int64) ([]format.Part, error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	return split(file, size, sizeOf[T]())
}

func split(file format.File, size, recordSize int64) ([]format.Part, error) {
	if err := checkLength(file.Name(), file.Size(), recordSize); err != nil {
		return nil, err
	}
	starts := []int64{0}
	step := max(size/recordSize, 1) * recordSize
	for start := step; size > 0 && start < file.Size(); start += step {
		starts = append(starts, start)
	}
	return scan.Parts(starts, file.Size(), nil), nil
}

// Open implements [format.Input].
func (f Format[T]) Open(file format.File, part format.Part) (format.Reader[T], error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	r, err := open(file, part, sizeOf[T]())
	if err != nil {
		return nil, err
	}
	return typedReader[T]{r}, nil
}

// NewDecoder implements [format.MessageInput].
func (Format[T]) NewDecoder() func([]T, []byte) ([]T, error) {
	return func(dst []T, message []byte) ([]T, error) {
		if err := checkLength(aMessage, int64(len(message)), sizeOf[T]()); err != nil {
			return dst, err
		}
		n := len(message) / int(sizeOf[T]())
		records := slices.Grow(dst, n)[:len(dst)+n]
		copy(bytesOf(records[len(dst):]), message)
		return records, nil
	}
}

// NewEncoder implements [format.MessageOutput].
func (Format[T]) NewEncoder() func([]byte, T) ([]byte, error) {
	return func(dst []byte, record T) ([]byte, error) {
		return append(dst, bytesOf(unsafe.Slice(&record, 1))...), nil
	}
}

// Extension implements [format.Output].
func (Format[T]) Extension() string { return extension }

// Create implements [format.Output].
func (f Format[T]) Create(w io.Writer) (format.Writer[T], error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	return writer[T]{w}, nil
}

type writer[T any] struct{ out io.Writer }

func (w writer[T]) Write(batch []T) error {
	if len(batch) == 0 {
		return nil
	}
	_, err := w.out.Write(bytesOf(batch))
	return err
}

func (writer[T]) Close() error { return nil }
