package memfs

import (
	"io"
	"io/fs"
	"maps"
	"path"
	"strings"
	"syscall"

	"github.com/sluice-engine/sluice/internal/storage"
)

var _ storage.FileSystem = (*FS)(nil)

func (f *FS) find(name string) (*node, error) {
	n := f.root
	for element := range strings.FieldsFuncSeq(path.Clean(name), func(r rune) bool { return r == '/' }) {
		if n.entries == nil {
			return nil, syscall.ENOTDIR
		}
		if n = n.entries[element]; n == nil {
			return nil, syscall.ENOENT
		}
	}
	return n, nil
}

// onNode runs a call on the file or folder of that name.
func (f *FS) onNode(op, name string, e effect, call func(*node) error) error {
	return f.do(op, name, e, func() error {
		n, err := f.find(name)
		if err != nil {
			return err
		}
		return call(n)
	})
}

// onDir runs a call on a folder.
func (f *FS) onDir(op, dir string, e effect, call func(*node) error) error {
	return f.onNode(op, dir, e, func(n *node) error {
		if n.entries == nil {
			return syscall.ENOTDIR
		}
		return call(n)
	})
}

func (n *node) info(name string) storage.Info {
	return storage.Info{Name: name, Size: int64(len(n.data)), ModTime: n.modified, Dir: n.entries != nil}
}

// Open implements [storage.FileSystem].
func (f *FS) Open(name string, offset int64) (file io.ReadCloser, err error) {
	err = f.onNode("open", name, reads, func(n *node) error {
		if n.entries != nil {
			return syscall.EISDIR
		}
		file = &handle{fs: f, name: name, node: n, offset: offset}
		return nil
	})
	return file, err
}

// Create implements [storage.FileSystem].
func (f *FS) Create(name string) (storage.File, error) {
	n := &node{}
	if err := f.add("create", name, n); err != nil {
		return nil, err
	}
	return &handle{fs: f, name: name, node: n}, nil
}

// Mkdir implements [storage.FileSystem].
func (f *FS) Mkdir(name string) error { return f.add("mkdir", name, newDir()) }

func (f *FS) add(op, name string, n *node) error {
	return f.onDir(op, path.Dir(name), takesSpace, func(dir *node) error {
		if dir.entries[path.Base(name)] != nil {
			return syscall.EEXIST
		}
		n.modified = f.now()
		dir.change(change{add: path.Base(name), node: n})
		return nil
	})
}

// Stat implements [storage.FileSystem].
func (f *FS) Stat(name string) (info storage.Info, err error) {
	err = f.onNode("stat", name, reads, func(n *node) error {
		info = n.info(path.Base(name))
		return nil
	})
	return info, err
}

// List implements [storage.FileSystem].
func (f *FS) List(dir string) (infos []storage.Info, err error) {
	err = f.onDir("list", dir, reads, func(n *node) error {
		for name, entry := range n.entries {
			infos = append(infos, entry.info(name))
		}
		return nil
	})
	return infos, err
}

// Resolve implements [storage.FileSystem].
func (f *FS) Resolve(name string) (string, error) {
	_, err := f.Stat(name)
	return path.Clean(name), err
}

// Rename implements [storage.FileSystem].
func (f *FS) Rename(from, to string) error {
	return f.onDir("rename in", path.Dir(from), changes, func(dir *node) error {
		n := dir.entries[path.Base(from)]
		switch {
		case path.Dir(from) != path.Dir(to):
			return syscall.EXDEV
		case n == nil:
			return syscall.ENOENT
		case dir.entries[path.Base(to)] != nil:
			return syscall.EEXIST
		}
		dir.change(change{remove: path.Base(from), add: path.Base(to), node: n})
		return nil
	})
}

// Remove implements [storage.FileSystem].
func (f *FS) Remove(name string) error {
	return f.onDir("remove from", path.Dir(name), changes, func(dir *node) error {
		switch n := dir.entries[path.Base(name)]; {
		case n == nil:
			return syscall.ENOENT
		case len(n.entries) > 0:
			return syscall.ENOTEMPTY
		}
		dir.change(change{remove: path.Base(name)})
		return nil
	})
}

// SyncDir implements [storage.FileSystem].
func (f *FS) SyncDir(dir string) error {
	return f.onDir("sync", dir, changes, func(n *node) error {
		f.syncs++
		n.durable, n.pending = maps.Clone(n.entries), nil
		return nil
	})
}

// Lock implements [storage.FileSystem].
func (f *FS) Lock(dir string) (release func(), err error) {
	err = f.onDir("lock", dir, reads, func(n *node) error {
		if f.locks[n] {
			return storage.ErrLocked
		}
		f.locks[n] = true
		release = func() {
			f.mu.Lock()
			defer f.mu.Unlock()
			delete(f.locks, n)
		}
		return nil
	})
	return release, err
}

// A handle is an open file. It outlives the file's name.
type handle struct {
	fs     *FS
	name   string
	node   *node
	offset int64
	closed bool
}

func (h *handle) do(op string, e effect, call func()) error {
	return h.fs.do(op, h.name, e, func() error {
		if h.closed {
			return fs.ErrClosed
		}
		call()
		return nil
	})
}

func (h *handle) Read(p []byte) (n int, err error) {
	err = h.do("read", reads, func() {
		n = copy(p, h.node.data[min(h.offset, int64(len(h.node.data))):])
		h.offset += int64(n)
	})
	if err == nil && n == 0 && len(p) > 0 {
		err = io.EOF
	}
	return n, err
}

func (h *handle) Write(p []byte) (n int, err error) {
	err = h.do("write", takesSpace, func() {
		h.node.data, h.node.modified, n = append(h.node.data, p...), h.fs.now(), len(p)
	})
	return n, err
}

func (h *handle) Sync() error {
	return h.do("sync", changes, func() {
		h.fs.syncs++
		h.node.synced = len(h.node.data)
	})
}

func (h *handle) Close() error { return h.do("close", reads, func() { h.closed = true }) }
