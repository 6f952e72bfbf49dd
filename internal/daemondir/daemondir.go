// Package daemondir is a daemon's --dir, which one process has at a time.
package daemondir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const (
	lockName = "lock"
	// scratchName is one that a user's folder will not have, since it is emptied.
	scratchName = "sluice-scratch"
)

// Dir is a folder that this process has.
type Dir struct {
	// Path is absolute. Scratch is a folder in it that starts empty.
	Path, Scratch string
	lock          *os.File
}

// Claim makes the folder if need be, for its owner alone, and takes it.
func Claim(path string) (*Dir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(path, lockName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	d := &Dir{path, filepath.Join(path, scratchName), lock}
	// Unlike flock, this kind of lock says who has it.
	if err = unix.FcntlFlock(lock.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK, Whence: io.SeekStart}); errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		err = fmt.Errorf("another daemon is using %s: give each its own --dir", path)
	}
	if err == nil {
		err = errors.Join(os.RemoveAll(d.Scratch), os.Mkdir(d.Scratch, 0o700))
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return d, nil
}

// Close lets another process have the folder.
func (d *Dir) Close() error { return d.lock.Close() }

// Holder returns the id of the other process that has a folder, or 0.
func Holder(path string) (int, error) {
	lock, err := os.Open(filepath.Join(path, lockName))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer lock.Close()
	held := unix.Flock_t{Type: unix.F_WRLCK, Whence: io.SeekStart}
	if err := unix.FcntlFlock(lock.Fd(), unix.F_GETLK, &held); err != nil || held.Type == unix.F_UNLCK {
		return 0, err
	}
	return int(held.Pid), nil
}

// WriteFile gives a file its new content whole and durably, or leaves the old.
func WriteFile(path string, content []byte) error {
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(path))
}

// SyncFolder makes the names in a folder durable.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
