package binary

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/sluice-engine/sluice/connectors/format"
)

// Sized returns the format of records of a size that is known only when the job
// runs. The records of a batch are cut from one block, and keep it in memory.
func Sized(size int) format.InputOutput[[]byte] { return sized(size) }

type sized int

func (sized) Binary() {}

func (sized) Extension() string { return extension }

func (s sized) Check() error {
	if s < 1 || s > format.MaxRecordSize {
		return fmt.Errorf("binary: a record must have from 1 to %d bytes, not %d", format.MaxRecordSize, s)
	}
	return nil
}

func (s sized) Split(_ context.Context, file format.File, size int64) ([]format.Part, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	return split(file, size, int64(s))
}

func (s sized) Open(file format.File, part format.Part) (format.Reader[[]byte], error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	r, err := open(file, part, int64(s))
	if err != nil {
		return nil, err
	}
	return &sizedReader{reader: r}, nil
}

type sizedReader struct {
	*reader
	room []byte // what is left of a block, as a pipe may fill little of one
}

func (r *sizedReader) Read(dst [][]byte) (int, error) {
	size, wanted := int(r.size), int(r.wanted(len(dst))*r.size)
	if len(r.room) == 0 {
		r.room = make([]byte, wanted)
	}
	n, err := r.read(r.room[:min(wanted, len(r.room))])
	for i := range n {
		dst[i], r.room = r.room[:size:size], r.room[size:]
	}
	return n, err
}

func (s sized) NewDecoder() func([][]byte, []byte) ([][]byte, error) {
	return func(dst [][]byte, message []byte) ([][]byte, error) {
		if err := checkLength(aMessage, int64(len(message)), int64(s)); err != nil {
			return dst, err
		}
		// A copy, since a record is its receiver's to change.
		return slices.AppendSeq(dst, slices.Chunk(bytes.Clone(message), int(s))), nil
	}
}

func (s sized) NewEncoder() func([]byte, []byte) ([]byte, error) { return s.append }

func (s sized) append(dst, record []byte) ([]byte, error) {
	if len(record) != int(s) {
		return dst, fmt.Errorf("binary: a record has %d bytes, and must have %d", len(record), s)
	}
	return append(dst, record...), nil
}

func (s sized) Create(w io.Writer) (format.Writer[[]byte], error) {
	return &sizedWriter{out: w, size: s}, s.Check()
}

type sizedWriter struct {
	out    io.Writer
	size   sized
	buffer []byte
}

func (w *sizedWriter) Write(batch [][]byte) (err error) {
	w.buffer = w.buffer[:0]
	for _, record := range batch {
		if w.buffer, err = w.size.append(w.buffer, record); err != nil {
			return err
		}
	}
	_, err = w.out.Write(w.buffer)
	return err
}

func (*sizedWriter) Close() error { return nil }
