package storage

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

type osFileSystem struct{}

// open is os.OpenFile without the five system calls that offer the file to the
// network poller, which are a large share of the cost of reading a small file.
func open(path string, flags int) (*os.File, error) {
	for {
		fd, err := unix.Open(path, flags|unix.O_CLOEXEC, 0o666)
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		}
		if !errors.Is(err, unix.EINTR) {
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

func (osFileSystem) Open(path string, offset int64) (io.ReadCloser, error) {
	file, err := open(path, unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	if offset != 0 {
		if _, err := file.Seek(offset, io.SeekStart); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	return file, nil
}

func (osFileSystem) Create(path string) (File, error) {
	file, err := open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return nil, err
	}
	return &appendedFile{file: file}, nil
}

// writeBackSize is how much is appended before the disk is asked to start on it.
const writeBackSize = 8 << 20

// appendedFile has the disk work while the file is written, so that Sync finds little left to do.
type appendedFile struct {
	file             *os.File
	written, started int64
}

func (f *appendedFile) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	if f.written += int64(n); f.written-f.started >= writeBackSize {
		startWriteBack(f.file, f.started, f.written-f.started)
		f.started = f.written
	}
	return n, err
}

func (f *appendedFile) Sync() error { return f.file.Sync() }

func (f *appendedFile) Close() error { return f.file.Close() }

func (osFileSystem) Stat(path string) (Info, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Info{}, err
	}
	return describe(info), nil
}

func describe(info fs.FileInfo) Info {
	return Info{
		Name:    info.Name(),
		Size:    info.Size(),
		ModTime: info.ModTime(),
		Dir:     info.IsDir(),
		Special: !info.IsDir() && !info.Mode().IsRegular(),
	}
}

func (osFileSystem) List(dir string) ([]Info, error) {
	folder, err := open(dir, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	entries, err := folder.Readdir(0)
	if err != nil {
		return nil, err
	}
	infos := make([]Info, len(entries))
	for i, entry := range entries {
		link := entry.Mode()&fs.ModeSymlink != 0
		if link {
			if target, err := os.Stat(filepath.Join(dir, entry.Name())); err == nil {
				entry = target
			}
		}
		infos[i] = describe(entry)
		infos[i].Link = link
	}
	return infos, nil
}

func (osFileSystem) Resolve(path string) (string, error) { return filepath.EvalSymlinks(path) }

func (osFileSystem) Mkdir(path string) error { return os.Mkdir(path, 0o777) }

func (osFileSystem) Rename(from, to string) error {
	err := renameExclusive(from, to)
	if err == nil {
		return nil
	}
	if !unsupported(err) {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	// NFS has no exclusive rename, but a link too fails if its name is taken.
	if err := os.Link(from, to); err != nil {
		return err
	}
	return os.Remove(from)
}

func unsupported(err error) bool {
	return errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported)
}

func (osFileSystem) Remove(path string) error { return os.Remove(path) }

func (osFileSystem) SyncDir(dir string) error {
	folder, err := open(dir, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer folder.Close()
	// Network and shared-folder file systems refuse to sync a folder.
	if err := folder.Sync(); err != nil && !unsupported(err) {
		return err
	}
	return nil
}

func (osFileSystem) Lock(dir string) (func(), error) {
	folder, err := open(dir, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		_ = folder.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			err = ErrLocked
		}
		return nil, &fs.PathError{Op: "lock", Path: dir, Err: err}
	}
	return func() {
		// Closing alone would leave the lock to a child that is between fork and exec.
		_ = unix.Flock(int(folder.Fd()), unix.LOCK_UN)
		_ = folder.Close()
	}, nil
}
