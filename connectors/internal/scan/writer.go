package scan

import (
	"io"

	"github.com/sluice-engine/sluice/connectors/format"
)

// NewLineWriter writes a file of what encode appends for each record, and an ending.
func NewLineWriter[T any](out io.Writer, e Ending, encode func([]byte, T) ([]byte, error)) format.Writer[T] {
	return &lineWriter[T]{out: out, ending: e.Written(), encode: encode}
}

type lineWriter[T any] struct {
	out    io.Writer
	ending string
	encode func([]byte, T) ([]byte, error)
	buffer []byte
}

func (w *lineWriter[T]) Write(batch []T) (err error) {
	if len(batch) == 0 {
		return nil
	}
	buffer := w.buffer[:0]
	for i := range batch {
		if buffer, err = w.encode(buffer, batch[i]); err != nil {
			return err
		}
		buffer = append(buffer, w.ending...)
	}
	w.buffer = buffer
	_, err = w.out.Write(buffer)
	return err
}

func (*lineWriter[T]) Close() error { return nil }
