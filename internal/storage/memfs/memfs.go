// Package memfs is a file system in memory for tests of what a crash leaves. It
// promises no more than POSIX does: a file's content survives only if the file
// was synced, and a change to a folder only if the folder was.
//
//	disk := memfs.New()
//	disk.CrashAt(7)
//	err := run(storage.WithFileSystem(ctx, disk)) // fails with ErrCrashed
//	disk = disk.Crash()
//	err = run(storage.WithFileSystem(ctx, disk)) // recovers
package memfs

import (
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"time"
)

// ErrCrashed is the cause of every error from a file system that has crashed.
var ErrCrashed = errors.New("the machine has crashed")

// FS is a [storage.FileSystem] from one start of a machine to its crash. Paths
// are absolute, and there are no links.
//
// Its operations, as counted by Operations, CrashAt and FailAt, are the calls
// that change it: Create, Write, Sync, Mkdir, Rename, Remove and SyncDir.
type FS struct {
	mu         sync.Mutex
	root       *node
	clock      int64 // ticks once for each operation, and goes on after a crash
	locks      map[*node]bool
	operations int
	syncs      int
	crashAt    int
	failAt     int
	failure    error
	full       bool
	crashed    bool
}

type node struct {
	modified time.Time

	data   []byte
	synced int // how much of data is durable

	entries map[string]*node // nil for a file
	durable map[string]*node
	pending []change // what turns durable into entries
}

// A change to a folder survives whole or not at all.
type change struct {
	remove, add string
	node        *node
}

func (c change) apply(entries map[string]*node) {
	delete(entries, c.remove)
	if c.node != nil {
		entries[c.add] = c.node
	}
}

func (n *node) change(c change) {
	c.apply(n.entries)
	n.pending = append(n.pending, c)
}

func newDir() *node { return &node{entries: map[string]*node{}, durable: map[string]*node{}} }

// New returns a file system that holds only the folder "/".
func New() *FS { return &FS{root: newDir(), locks: map[*node]bool{}} }

// Operations is how many operations have been tried.
func (f *FS) Operations() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.operations
}

// Syncs is how many times a file or folder has been synced.
func (f *FS) Syncs() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.syncs
}

// CrashAt has the machine stop instead of doing the nth operation from now, from
// 1. That call and all after it fail. Crash then gives what is left.
func (f *FS) CrashAt(n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.crashAt = f.operations + n
}

// FailAt has the nth operation from now, from 1, fail with cause and do nothing.
func (f *FS) FailAt(n int, cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failAt, f.failure = f.operations+n, cause
}

// SetFull says whether Create, Write and Mkdir fail with ENOSPC.
func (f *FS) SetFull(full bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.full = full
}

// Crashed reports whether the machine has stopped.
func (f *FS) Crashed() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.crashed
}

// Crash stops the machine, unless it has stopped already, and returns the file
// system after a restart: all that was not synced is gone, and no lock is held.
// From then on f and its open files fail. Crash and CrashRandomly may be called
// many times, each giving an independent outcome of the same crash.
func (f *FS) Crash() *FS { return f.restart(nil) }

// CrashRandomly is Crash, except that any of the unsynced changes to folders may
// survive, and files keep some of their unsynced length, as data or as zeros.
func (f *FS) CrashRandomly(seed uint64) *FS { return f.restart(rand.New(rand.NewPCG(seed, 0))) }

func (f *FS) restart(chance *rand.Rand) *FS {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.crashed = true
	return &FS{root: f.root.survivor(chance), clock: f.clock, locks: map[*node]bool{}}
}

func (n *node) survivor(chance *rand.Rand) *node {
	if n.entries == nil {
		data := slices.Clone(n.data[:n.synced])
		if chance != nil {
			data = append(data, n.data[n.synced:n.synced+chance.IntN(len(n.data)-n.synced+1)]...)
			if chance.IntN(4) == 0 {
				clear(data[n.synced:])
			}
		}
		return &node{modified: n.modified, data: data, synced: len(data)}
	}
	entries := maps.Clone(n.durable)
	for _, c := range n.pending {
		if chance != nil && chance.IntN(2) == 0 {
			c.apply(entries)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entries[name] = entries[name].survivor(chance)
	}
	return &node{modified: n.modified, entries: entries, durable: maps.Clone(entries)}
}

type effect int

const (
	reads effect = iota
	changes
	takesSpace
)

// do runs one call under the lock, unless a fault is due.
func (f *FS) do(op, path string, e effect, call func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.fault(e)
	if err == nil {
		err = call()
	}
	if err != nil {
		return &fs.PathError{Op: op, Path: path, Err: err}
	}
	return nil
}

func (f *FS) fault(e effect) error {
	if e != reads && !f.crashed {
		f.operations++
		f.clock++
		f.crashed = f.operations == f.crashAt
	}
	switch {
	case f.crashed:
		return ErrCrashed
	case e != reads && f.operations == f.failAt:
		return f.failure
	case e == takesSpace && f.full:
		return syscall.ENOSPC
	}
	return nil
}

func (f *FS) now() time.Time { return time.UnixMilli(f.clock) }
