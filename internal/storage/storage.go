// Package storage is where input, output and checkpoints are kept. Its Store
// offers only what a local disk, HDFS and an object store can all do, and so has
// no rename: a file is staged and then published, or created whole.
package storage

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/sluice-engine/sluice/internal/storage/s3"
)

// ErrLocked is the cause of an error from Lock when the lock is held.
var ErrLocked = errors.New("in use by another run")

// ErrMustClose is the error of a Sync that has done nothing, on a file that can still be closed.
var ErrMustClose = s3.ErrTooManySyncs

// Store is one file system or bucket. Paths are absolute, with forward slashes.
// Errors wrap their cause, such as fs.ErrNotExist or syscall.ENOSPC. Whatever
// changes the store makes the folders it needs, and is durable once it returns.
// A Store may be used by many goroutines at once.
type Store interface {
	// URI is the name for path that For understands in any process.
	URI(path string) string
	// Resolve is path without symbolic links. The path need not exist.
	Resolve(ctx context.Context, path string) (string, error)

	// Open reads a file from offset to its end.
	Open(ctx context.Context, path string, offset int64) (io.ReadCloser, error)
	// Stat describes a file or folder.
	Stat(ctx context.Context, path string) (Info, error)
	// List describes what is in a folder, sorted by name, without staged files.
	// An object store cannot tell a missing folder from an empty one.
	List(ctx context.Context, dir string) ([]Info, error)
	// LeastSplit is the fewest bytes that are worth opening a file for.
	LeastSplit() int64
	// Blocks says which machines hold a file, in order, if that matters.
	Blocks(ctx context.Context, path string) ([]Block, error)

	// Create makes a file appear with all of its content at once. If path is taken
	// it fails with fs.ErrExist, so of many callers exactly one succeeds. After any
	// other error the file may or may not exist.
	Create(ctx context.Context, path string, data []byte) error

	// Stage starts a file that nobody sees until it is published at path.
	Stage(ctx context.Context, path string) (Staged, error)
	// Publish makes staged files visible, each at once and in order. Publishing a
	// ticket again changes nothing. It fails with fs.ErrExist rather than replace a
	// different file, and with fs.ErrNotExist if a file is neither staged nor
	// published.
	Publish(ctx context.Context, tickets ...Ticket) error
	// IsStaged reports whether a file has been neither published nor discarded.
	IsStaged(ctx context.Context, ticket Ticket) (bool, error)
	// ListStaged finds the files staged directly in dir by anyone, and those that a
	// crash in Create or Publish left behind. A missing folder has none.
	ListStaged(ctx context.Context, dir string) ([]Leftover, error)
	// Discard removes staged files. Those that are gone already are no error.
	Discard(ctx context.Context, tickets ...Ticket) error

	// Remove removes files and empty folders. Those that are gone already are no
	// error. A crash may undo any of the removals of a call that has not returned.
	Remove(ctx context.Context, paths ...string) error
	// RemoveAll removes path and all that is under it, staged files too.
	RemoveAll(ctx context.Context, path string) error

	// Lock claims a folder until release is called or the process ends. It fails with
	// ErrLocked if the folder is claimed, by this process or another. On a server
	// it takes seconds to tell, and a holder that stalls may lose its claim.
	Lock(ctx context.Context, dir string) (release func(), err error)
}

// Info describes a file or folder or, for a symbolic link, what it leads to.
type Info struct {
	Name    string // the last element of the path
	Size    int64
	ModTime time.Time
	// Tag changes with the content, in a store that has such a thing.
	Tag string
	Dir bool
	// Special marks a pipe, socket or device, and in a list a link that leads nowhere.
	Special bool
	// Link marks a symbolic link in a list.
	Link bool
}

// Staged is a file being written, by one goroutine at a time and best in large pieces.
// It must end in Close or Abandon.
type Staged interface {
	io.Writer
	// Sync makes what has been written durable, and leaves the file open.
	Sync() error
	// Close makes what has been written durable, and ends the file.
	Close() error
	// Abandon stops writing and leaves the file staged. It may follow Close.
	Abandon()
	// Ticket names the file as it was at the last successful Sync or Close.
	// Publishing it gives exactly those bytes, whatever is written afterwards.
	Ticket() Ticket
}

// Ticket names a staged file to its Store, in any process and any later release.
type Ticket []byte

// Leftover is a staged file found by listing. Its ticket is good only for Discard.
type Leftover struct {
	Path   string // where it was to be published
	Ticket Ticket
}

// ReadFile returns the whole of a file.
func ReadFile(ctx context.Context, store Store, path string) ([]byte, error) {
	file, err := store.Open(ctx, path, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}
