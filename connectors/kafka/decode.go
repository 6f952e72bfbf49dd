package kafka

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/dataflow"
)

const tombstoneCounter = "tombstones skipped"

// ErrUnavailable is for a decode function's error to wrap if the fault is not the
// message's, as when a server is down. The task then fails, and the message is never skipped.
var ErrUnavailable = errors.New("it cannot be decoded now")

// Decoder turns messages into records. A message that it fails on is [dataflow.Malformed].
type Decoder[T any] struct {
	// open returns, for one goroutine, what appends a message's records to dst.
	open    func(*dataflow.Subtask) func(dst []T, m *Message) ([]T, error)
	invalid error
}

// Decode is a Decoder of the user's own, which is called from many goroutines at once.
func Decode[T any](decode func(Message) (T, error)) Decoder[T] {
	return Decoder[T]{open: func(*dataflow.Subtask) func([]T, *Message) ([]T, error) {
		return func(dst []T, m *Message) ([]T, error) {
			record, err := decode(*m)
			return append(dst, record), err
		}
	}}
}

// Values reads each message's value as a small file of some format, usually of
// one record. It passes over tombstones, and counts them.
func Values[T any](f format.Input[T]) Decoder[T] {
	return Decoder[T]{invalid: f.Check(), open: func(s *dataflow.Subtask) func([]T, *Message) ([]T, error) {
		decode := valueDecoder(s.Context(), f)
		return func(dst []T, m *Message) ([]T, error) {
			if m.Tombstone {
				s.Counter(tombstoneCounter).Add(1)
				return dst, nil
			}
			return decode(dst, m.Value)
		}
	}}
}

// Records is Values with each record's key, headers, time and place, and with tombstones.
func Records[T any](f format.Input[T]) Decoder[Record[T]] {
	return Decoder[Record[T]]{invalid: f.Check(), open: func(s *dataflow.Subtask) func([]Record[T], *Message) ([]Record[T], error) {
		decode := valueDecoder(s.Context(), f)
		var values []T
		return func(dst []Record[T], m *Message) (_ []Record[T], err error) {
			if clear(values); m.Tombstone {
				return append(dst, withValue(m, *new(T))), nil
			}
			values, err = decode(values[:0], m.Value)
			for i, value := range values {
				if i > 0 { // each record is its receiver's to change
					m.Key, m.Headers = bytes.Clone(m.Key), slices.Clone(m.Headers)
				}
				dst = append(dst, withValue(m, value))
			}
			return dst, err
		}
	}}
}

func valueDecoder[T any](ctx context.Context, f format.Input[T]) func([]T, []byte) ([]T, error) {
	if quick, ok := f.(format.MessageInput[T]); ok {
		return quick.NewDecoder()
	}
	return func(dst []T, value []byte) ([]T, error) {
		parts, err := f.Split(ctx, valueFile(value), int64(len(value))+1)
		for i := 0; i < len(parts) && err == nil; i++ {
			dst, err = readPart(f, valueFile(value), parts[i], dst)
		}
		if bad, ok := errors.AsType[*format.RecordError](err); ok {
			err = fmt.Errorf("%s: %w", bad.Where(), bad.Err)
		}
		return dst, err
	}
}

func readPart[T any](f format.Input[T], file format.File, part format.Part, dst []T) ([]T, error) {
	reader, err := f.Open(file, part)
	if err != nil {
		return dst, err
	}
	defer reader.Close()
	for err == nil {
		dst = slices.Grow(dst, 1)
		var n int
		n, err = reader.Read(dst[len(dst):cap(dst)])
		dst = dst[:len(dst)+n]
	}
	if err == io.EOF { //nolint:errorlint // a wrapped io.EOF is a failure
		err = nil
	}
	return dst, err
}

// valueFile is a [format.File].
type valueFile []byte

func (valueFile) Name() string { return "the value" }

func (v valueFile) Size() int64 { return int64(len(v)) }

func (v valueFile) Open(offset int64) (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(v[min(offset, v.Size()):])), nil
}
