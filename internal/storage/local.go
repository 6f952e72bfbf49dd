package storage

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"sync"
)

// local is the Store of a mounted file system. Its calls do not wait on anyone,
// so they ignore their context, and cleaning up works after a cancellation.
type local struct {
	tree
	mounted FileSystem
}

var makingDirs sync.Mutex

func (local) URI(path string) string { return path }

func (l local) Resolve(ctx context.Context, path string) (string, error) {
	resolved, err := l.mounted.Resolve(path)
	if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
		resolved, err = l.Resolve(ctx, parent)
		resolved = filepath.Join(resolved, filepath.Base(path))
	}
	return resolved, err
}

func (local) LeastSplit() int64 { return 0 }

func (local) Blocks(context.Context, string) ([]Block, error) { return nil, nil }

func (l local) Lock(_ context.Context, dir string) (func(), error) {
	if err := l.makeDir(dir); err != nil {
		return nil, err
	}
	release, err := l.mounted.Lock(dir)
	if err != nil {
		return nil, err
	}
	return sync.OnceFunc(release), nil
}
