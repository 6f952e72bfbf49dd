// Package scratch makes temporary folders that do not outlive their process
// for long: each is locked while in use, and making one removes those that a
// crash has left.
package scratch

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	prefix    = "sluice-scratch-"
	newPrefix = "sluice-new-"
)

// Folder is a temporary folder.
type Folder struct {
	path string
	lock *os.File
}

// New makes a Folder in parent. It gets its lasting name only once it is locked,
// so that no other process takes it for a leftover.
func New(parent string) (*Folder, error) {
	Sweep(parent)
	made, err := os.MkdirTemp(parent, newPrefix)
	if err != nil {
		return nil, err
	}
	f := &Folder{path: filepath.Join(filepath.Dir(made), prefix+strings.TrimPrefix(filepath.Base(made), newPrefix))}
	if f.lock, err = lock(made); err == nil {
		err = os.Rename(made, f.path)
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(made))
	}
	return f, nil
}

// Path is where the folder is.
func (f *Folder) Path() string { return f.path }

// Remove removes the folder and all in it.
func (f *Folder) Remove() error { return errors.Join(os.RemoveAll(f.path), f.lock.Close()) }

// Sweep removes the folders of processes that have died, as far as it is allowed to.
func Sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), prefix) {
			left := Folder{path: filepath.Join(parent, entry.Name())}
			if left.lock, _ = lock(left.path); left.lock != nil {
				_ = left.Remove()
			}
		}
	}
}

func lock(path string) (*os.File, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}
