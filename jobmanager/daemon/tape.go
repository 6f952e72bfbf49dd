package daemon

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
)

// tape is a file that grows while others read it.
type tape struct {
	path string

	mu sync.Mutex
	// file is open from the first write until the tape is closed.
	file     *os.File
	at, size int64
	closed   bool
	// grown is closed, and replaced, whenever size or closed changes.
	grown chan struct{}
}

func openTape(path string, closed bool) (*tape, error) {
	t := &tape{path: path, closed: closed, grown: make(chan struct{})}
	info, err := os.Stat(path)
	if err == nil {
		t.at, t.size = info.Size(), info.Size()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return t, nil
}

func (t *tape) write(data []byte) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil
	}
	if t.file == nil {
		if t.file, err = os.OpenFile(t.path, os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
			return err
		}
	}
	if _, err = t.file.WriteAt(data, t.at); err == nil {
		t.at += int64(len(data))
		t.size = max(t.size, t.at)
		t.announce()
	}
	return err
}

// rewind is for a writer that will write again the very bytes that are there.
func (t *tape) rewind() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.at = 0
}

func (t *tape) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.file != nil {
		_ = t.file.Close() // each write has reported for itself
	}
	t.closed, t.file = true, nil
	t.announce()
}

func (t *tape) announce() {
	close(t.grown)
	t.grown = make(chan struct{})
}

func (t *tape) state() (size int64, closed bool, grown <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.size, t.closed, t.grown
}

// play passes on the tape from an offset in stretches of whole writes: what there
// is, or if follow is set all until it is closed.
func (t *tape) play(ctx context.Context, offset int64, follow bool, take func(io.Reader) error) error {
	for {
		size, closed, grown := t.state()
		if offset < size {
			file, err := os.Open(t.path)
			if err != nil {
				return err
			}
			if err := errors.Join(take(io.NewSectionReader(file, offset, size-offset)), file.Close()); err != nil {
				return err
			}
			offset = size
		}
		if closed || !follow {
			return nil
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
