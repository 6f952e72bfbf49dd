package jobmanager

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
	// unsaved, unless it is nil, is told of each write, which is then not read before show.
	unsaved chan<- struct{}

	mu sync.Mutex
	// file is open from the first write until the tape is closed.
	file *os.File
	// shown is as far as it can be read.
	at, size, shown int64
	closed          bool
	// grown is closed, and replaced, whenever shown or closed changes.
	grown chan struct{}
}

// open takes in what the file has already.
func (t *tape) open() error {
	info, err := os.Stat(t.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.at, t.size, t.shown = info.Size(), info.Size(), info.Size()
	return nil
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
	if _, err = t.file.WriteAt(data, t.at); err != nil {
		return err
	}
	t.at += int64(len(data))
	if t.size = max(t.size, t.at); t.unsaved == nil {
		t.shown = t.size
		t.announce()
	}
	select {
	case t.unsaved <- struct{}{}:
	default:
	}
	return nil
}

func (t *tape) length() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.size
}

func (t *tape) show(size int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if size > t.shown {
		t.shown = size
		t.announce()
	}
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
	t.closed, t.file, t.shown = true, nil, t.size
	t.announce()
}

func (t *tape) announce() {
	close(t.grown)
	t.grown = make(chan struct{})
}

func (t *tape) state() (size int64, closed bool, grown <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.shown, t.closed, t.grown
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
