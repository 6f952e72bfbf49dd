package columnar

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/sluice-engine/sluice/connectors/format"
)

const tailSize = 16 << 10

// Source reads a file at any offset, for one goroutine.
type Source struct {
	Size int64

	file   format.File
	copy   *os.File      // of a file that can be read only from its start
	stream io.ReadCloser // is kept for a read that goes on where the last one ended
	at     int64
	tail   []byte // the file's end, which is read in several steps
	failed error
}

// NewSource returns the source of a file. If its size is unknown, content is all
// of it, which is copied to a temporary file.
func NewSource(file format.File, content io.Reader) (_ *Source, err error) {
	s := &Source{Size: file.Size(), file: file}
	if s.Size >= 0 {
		return s, nil
	}
	if s.copy, err = os.CreateTemp("", "sluice-"); err != nil {
		return nil, err
	}
	if err = os.Remove(s.copy.Name()); err == nil {
		s.Size, err = io.Copy(s.copy, content)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// ReadAt implements io.ReaderAt, but a range that is not all in the file reads nothing.
func (s *Source) ReadAt(p []byte, offset int64) (int, error) {
	switch tailStart := max(0, s.Size-tailSize); {
	case offset < 0 || offset > s.Size-int64(len(p)):
		return 0, errors.New("it points outside itself")
	case len(p) == 0:
		return 0, nil
	case offset < tailStart:
		return s.readAt(p, offset)
	case s.tail == nil:
		tail := make([]byte, s.Size-tailStart)
		if _, err := s.readAt(tail, tailStart); err != nil {
			return 0, err
		}
		s.tail = tail
		fallthrough
	default:
		return copy(p, s.tail[offset-tailStart:]), nil
	}
}

func (s *Source) readAt(p []byte, offset int64) (n int, err error) {
	if s.copy != nil {
		n, err = s.copy.ReadAt(p, offset)
	} else {
		if s.stream == nil || s.at != offset {
			_ = s.Close() // It was only read.
			s.stream, err = s.file.Open(offset)
		}
		if err == nil {
			n, err = io.ReadFull(s.stream, p)
		}
		s.at = offset + int64(n)
	}
	if err != nil {
		s.failed = fmt.Errorf("reading at byte %d: %w", offset, err)
	}
	return n, err
}

// Explain blames an error on the storage if that has failed, or else on the file.
func (s *Source) Explain(err error) error {
	if err != nil && s.failed != nil {
		return s.failed
	}
	return Damaged(err)
}

// Close implements io.Closer.
func (s *Source) Close() (err error) {
	if s.copy != nil {
		err = s.copy.Close()
	} else if s.stream != nil {
		err = s.stream.Close()
	}
	s.stream = nil
	return err
}
