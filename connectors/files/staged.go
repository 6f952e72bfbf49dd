package files

import (
	"context"
	"io/fs"

	"github.com/sluice-engine/sluice/internal/storage"
)

const (
	writeSize = 64 << 10
	// Beyond maxOpenFiles, a writer's files grow in memory, up to maxBuffered
	// between them. Closing one file to open another would instead make a file
	// for every few records when buckets take turns.
	maxOpenFiles = 64
	maxBuffered  = 32 << 20
)

// stager is what the files of one writer share.
type stager struct {
	ctx      context.Context
	store    storage.Store
	open     int
	buffered int
}

// stagedFile is a buffered file that is opened as late as possible.
type stagedFile struct {
	stager    *stager
	path      string
	size      int64
	buffer    []byte
	file      storage.Staged
	abandoned bool
}

func (f *stagedFile) canOpen() bool { return f.file != nil || f.stager.open < maxOpenFiles }

func (f *stagedFile) Write(p []byte) (int, error) {
	if f.abandoned {
		return 0, fs.ErrClosed
	}
	f.size += int64(len(p))
	if len(f.buffer)+len(p) >= writeSize && f.canOpen() {
		if err := f.flush(); err != nil {
			return 0, err
		}
		if len(p) >= writeSize/2 {
			return f.file.Write(p)
		}
	}
	f.buffer = append(f.buffer, p...)
	f.stager.buffered += len(p)
	return len(p), nil
}

func (f *stagedFile) flush() (err error) {
	if f.file == nil {
		if f.file, err = f.stager.store.Stage(f.stager.ctx, f.path); err != nil {
			return finalIfDenied(err)
		}
		f.stager.open++
	}
	if len(f.buffer) > 0 {
		_, err = f.file.Write(f.buffer)
		f.stager.buffered -= len(f.buffer)
		f.buffer = f.buffer[:0]
	}
	return err
}

func (f *stagedFile) sync() error {
	if err := f.flush(); err != nil {
		return err
	}
	return f.file.Sync()
}

func (f *stagedFile) close() error {
	if err := f.flush(); err != nil {
		return err
	}
	f.buffer = nil
	f.stager.open--
	return f.file.Close()
}

func (f *stagedFile) abandon() {
	f.abandoned = true
	if f.file != nil {
		f.file.Abandon()
	}
}
