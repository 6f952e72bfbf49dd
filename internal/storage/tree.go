package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// tree is the part of a Store that any file system with folders and a rename shares.
type tree struct {
	files treeFiles
	// makingDirs keeps one goroutine from relying on a folder that another has made
	// and not yet synced.
	makingDirs *sync.Mutex
}

func (l tree) Open(_ context.Context, path string, offset int64) (io.ReadCloser, error) {
	return l.files.Open(path, offset)
}

func (l tree) Stat(_ context.Context, path string) (Info, error) { return l.files.Stat(path) }

func (l tree) List(_ context.Context, dir string) ([]Info, error) {
	infos, err := l.files.List(dir)
	infos = slices.DeleteFunc(infos, func(info Info) bool { return publishedName(info.Name) != "" })
	slices.SortFunc(infos, func(a, b Info) int { return strings.Compare(a.Name, b.Name) })
	return infos, err
}

func (l tree) Create(_ context.Context, path string, data []byte) error {
	if err := l.makeDir(filepath.Dir(path)); err != nil {
		return err
	}
	if err := l.place(path, data); err != nil {
		return err
	}
	return l.files.SyncDir(filepath.Dir(path))
}

func (l tree) place(path string, data []byte) error {
	if len(data) > 0 {
		return l.placeWhole(path, func(w io.Writer) error {
			_, err := w.Write(data)
			return err
		})
	}
	file, err := l.files.Create(path)
	if err != nil {
		return err
	}
	return file.Close()
}

// placeWhole gives path the content that fill writes, or nothing. The name is
// not yet durable.
func (l tree) placeWhole(path string, fill func(io.Writer) error) error {
	temporary := stagedPath(path, newTag())
	file, err := l.files.Create(temporary)
	if err != nil {
		return err
	}
	if err = fill(file); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = l.files.Rename(temporary, path)
	}
	if err != nil {
		_ = l.files.Remove(temporary) // if it stays, ListStaged finds it
	}
	return err
}

func (l tree) makeDir(dir string) error {
	l.makingDirs.Lock()
	defer l.makingDirs.Unlock()
	return l.makeDirAndParents(dir)
}

func (l tree) makeDirAndParents(dir string) error {
	info, err := l.files.Stat(dir)
	if err == nil && !info.Dir {
		return &fs.PathError{Op: "mkdir", Path: dir, Err: syscall.ENOTDIR}
	}
	parent := filepath.Dir(dir)
	if !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := l.makeDirAndParents(parent); err != nil {
		return err
	}
	if err := l.files.Mkdir(dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := l.files.SyncDir(parent); err != nil {
		_ = l.files.Remove(dir) // or the next caller would take it for durable
		return err
	}
	return nil
}

func (l tree) Remove(_ context.Context, paths ...string) error {
	for _, path := range paths {
		if err := unlessGone(l.files.Remove(path)); err != nil {
			return err
		}
	}
	return l.syncParents(paths)
}

func (l tree) RemoveAll(_ context.Context, path string) error {
	if err := l.removeTree(path); err != nil {
		return err
	}
	return l.syncParents([]string{path})
}

// removeTree tries the path itself first, so it never follows a link.
func (l tree) removeTree(path string) error {
	if err := unlessGone(l.files.Remove(path)); !errors.Is(err, fs.ErrExist) { // as ENOTEMPTY is
		return err
	}
	infos, err := l.files.List(path)
	if err != nil {
		return unlessGone(err)
	}
	for _, info := range infos {
		if err := l.removeTree(filepath.Join(path, info.Name)); err != nil {
			return err
		}
	}
	return unlessGone(l.files.Remove(path))
}

// syncParents syncs, once each, the folders of paths that still exist.
func (l tree) syncParents(paths []string) error {
	synced := map[string]bool{}
	for _, path := range paths {
		if dir := filepath.Dir(path); !synced[dir] {
			synced[dir] = true
			if err := unlessGone(l.files.SyncDir(dir)); err != nil {
				return err
			}
		}
	}
	return nil
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
