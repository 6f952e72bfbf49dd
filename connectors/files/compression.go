package files

import (
	"bufio"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// maxWindow is the most memory that a zstd frame may ask for, as in the zstd command.
const maxWindow = 128 << 20

// A method is one compression. Each reads streams that have been joined as one.
type method struct {
	name       string
	extensions []string // the first is written
	magic      string
	notItsData error
	newReader  func(*bufio.Reader) (io.Reader, error)
	newWriter  func() compressor
}

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// magicSize is the length of the longest magic.
const magicSize = 4

// None of these readers and writers starts a goroutine, so they need no closing when a job fails.
var methods = []*method{{
	name: "gzip", extensions: []string{".gz"}, magic: "\x1f\x8b\x08", notItsData: gzip.ErrHeader,
	newReader: func(stored *bufio.Reader) (io.Reader, error) { return gzip.NewReader(stored) },
	newWriter: func() compressor { return gzip.NewWriter(nil) },
}, {
	name: "zstd", extensions: []string{".zst", ".zstd"}, magic: "\x28\xb5\x2f\xfd", notItsData: zstd.ErrMagicMismatch,
	newReader: func(stored *bufio.Reader) (io.Reader, error) {
		return zstd.NewReader(exactReader{stored}, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderMaxMemory(maxWindow))
	},
	newWriter: func() compressor {
		w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(2<<20), zstd.WithZeroFrames(true)) // The options are valid.
		return w
	},
}}

var errCutShort = errors.New("the data ends early")

// An exactReader fails a read that the end of the file cuts short. The zstd decoder asks
// for just the bytes it needs, but takes part of a frame's magic for a proper end.
type exactReader struct{ io.Reader }

func (r exactReader) Read(p []byte) (int, error) {
	n, err := io.ReadFull(r.Reader, p)
	if err == io.ErrUnexpectedEOF { // A wrapped one is the store's own failure.
		err = errCutShort
	}
	return n, err
}

// methodWhere is nil if none matches.
func methodWhere(matches func(*method) bool) *method {
	for _, m := range methods {
		if matches(m) {
			return m
		}
	}
	return nil
}

// methodNamed gives nil for "none", which is known.
func methodNamed(name string) (_ *method, known bool) {
	m := methodWhere(func(m *method) bool { return m.name == name })
	return m, m != nil || name == "none"
}

func methodOfFile(name string) *method {
	extension := strings.ToLower(path.Ext(name))
	return methodWhere(func(m *method) bool { return slices.Contains(m.extensions, extension) })
}

func methodOfData(head []byte) *method {
	return methodWhere(func(m *method) bool { return strings.HasPrefix(string(head), m.magic) })
}
