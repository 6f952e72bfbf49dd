package storage

import (
	"context"
	"io"
)

// FileSystem is the system calls that the local store is written over. Nothing
// is durable until it is synced: a file's content by File.Sync, and its name by
// SyncDir of its folder.
type FileSystem interface {
	treeFiles
	// Resolve is an existing path without symbolic links.
	Resolve(path string) (string, error)
	Lock(dir string) (release func(), err error)
}

// treeFiles are the calls that HDFS has too.
type treeFiles interface {
	Open(path string, offset int64) (io.ReadCloser, error)
	// Create makes a file that must not exist yet.
	Create(path string) (File, error)
	Stat(path string) (Info, error)
	// List may return its entries in any order.
	List(dir string) ([]Info, error)
	Mkdir(path string) error
	// Rename gives a file another name in the same folder, unless that is taken. A
	// crash may leave the file with both names.
	Rename(from, to string) error
	// Remove removes a file, a link or an empty folder.
	Remove(path string) error
	SyncDir(dir string) error
}

// File is a file that is open for appending.
type File interface {
	io.WriteCloser
	Sync() error
}

type fileSystemKey struct{}

// WithFileSystem returns a context in which For finds local paths in files
// rather than in the operating system.
func WithFileSystem(ctx context.Context, files FileSystem) context.Context {
	return context.WithValue(ctx, fileSystemKey{}, files)
}
