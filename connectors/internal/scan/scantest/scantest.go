// Package scantest reads files held in memory through a format, in every way
// that the engine may: in parts, as a stream, and resumed after each record.
package scantest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice-engine/sluice/connectors/format"
)

// File is a format.File in memory.
type File struct {
	Text    string
	Unsized bool // as a compressed file is
	Chunk   int  // the most bytes that one read returns; 0 is no limit
	// Served counts the bytes read so far.
	Served atomic.Int64
}

// Name implements format.File.
func (f *File) Name() string { return "in" }

// Size implements format.File.
func (f *File) Size() int64 {
	if f.Unsized {
		return -1
	}
	return int64(len(f.Text))
}

// Open implements format.File.
func (f *File) Open(offset int64) (io.ReadCloser, error) {
	if offset < 0 || offset > int64(len(f.Text)) {
		return nil, fmt.Errorf("offset %d is outside the file", offset)
	}
	return io.NopCloser(&fileReader{f, strings.NewReader(f.Text[offset:])}), nil
}

type fileReader struct {
	file *File
	rest *strings.Reader
}

func (r *fileReader) Read(p []byte) (int, error) {
	if r.file.Chunk > 0 {
		p = p[:min(len(p), r.file.Chunk)]
	}
	n, err := r.rest.Read(p)
	r.file.Served.Add(int64(n))
	if r.file.Unsized && r.rest.Len() == 0 {
		err = io.EOF // along with the last bytes, as a decompressor returns it
	}
	return n, err
}

// ErrWouldWait is what a Pipe returns where a real one would block.
var ErrWouldWait = errors.New("the reader waited for the pipe")

// Pipe is a format.File that opens once and never ends.
type Pipe struct {
	// Arrived is what the next read returns.
	Arrived string
	opened  bool
}

// Name implements format.File.
func (p *Pipe) Name() string { return "in" }

// Size implements format.File.
func (p *Pipe) Size() int64 { return -1 }

// Open implements format.File.
func (p *Pipe) Open(int64) (io.ReadCloser, error) {
	if p.opened {
		return nil, errors.New("a pipe opens only once")
	}
	p.opened = true
	return io.NopCloser(p), nil
}

func (p *Pipe) Read(buffer []byte) (int, error) {
	if p.Arrived == "" {
		return 0, ErrWouldWait
	}
	n := copy(buffer, p.Arrived)
	p.Arrived = p.Arrived[n:]
	return n, nil
}

// Result is all that reading a file gave.
type Result[T any] struct {
	Records []T
	Skipped []string // the message of each RecordError
	Failure string   // the error that ended the reading, if one did
}

// Read reads file in parts of the given size, if it can be split. With resume,
// each record is read by a new reader, from the Rest of the one before.
func Read[T any](input format.Input[T], file format.File, size int64, resume bool) Result[T] {
	var result Result[T]
	parts, err := []format.Part{{End: -1}}, input.Check()
	if err == nil && file.Size() >= 0 {
		parts, err = input.Split(context.Background(), file, size)
	}
	for i := 0; err == nil && i < len(parts); i++ {
		err = result.readPart(input, file, parts[i], resume)
	}
	if err != nil {
		result.Failure = err.Error()
	}
	return result
}

func (r *Result[T]) readPart(input format.Input[T], file format.File, part format.Part, resume bool) error {
	batch := make([]T, 7)
	if resume {
		batch = batch[:1]
	}
	reader, err := input.Open(file, part)
	for err == nil {
		var n int
		n, err = reader.Read(batch)
		r.Records = append(r.Records, batch[:n]...)
		if malformed := (*format.RecordError)(nil); errors.As(err, &malformed) {
			r.Skipped, err = append(r.Skipped, err.Error()), nil
		} else if n == 0 && err == nil {
			err = io.ErrNoProgress
		}
		if err != nil || resume {
			part = reader.Rest()
			_ = reader.Close()
		}
		if err == nil && resume {
			reader, err = input.Open(file, part)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// EveryWay reads text whole and returns the result. It fails the test unless
// every split size, an unsplit file and resuming all give the same. Records
// pass through normal, if that is set, before they are compared.
func EveryWay[T any](t testing.TB, input format.Input[T], text string, normal func([]T) []T) Result[T] {
	t.Helper()
	read := func(file *File, size int, resume bool) Result[T] {
		result := Read(input, file, int64(size), resume)
		if normal != nil {
			result.Records = normal(result.Records)
		}
		return result
	}
	want := read(&File{Text: text}, len(text)+1, false)
	check := func(file *File, size int, resume bool) {
		t.Helper()
		if got := read(file, size, resume); !reflect.DeepEqual(got, want) {
			t.Fatalf("%q in parts of %d (unsized %t, chunk %d, resumed %t):\n got %+v\nwant %+v",
				text, size, file.Unsized, file.Chunk, resume, got, want)
		}
	}
	for size := 1; size <= len(text); size += 1 + size/32*size/8 {
		check(&File{Text: text}, size, false)
	}
	check(&File{Text: text, Chunk: 1}, 5, false)
	check(&File{Text: text, Chunk: 3}, 11, true)
	check(&File{Text: text, Unsized: true}, 0, false)
	check(&File{Text: text, Unsized: true}, 0, true)
	return want
}
