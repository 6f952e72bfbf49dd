// Package spill keeps on disk what does not fit in memory: files of compressed,
// checksummed blocks, and on them a sorter and hash partitions. It knows no
// record type. Nothing here outlives the process, so its formats have no version.
package spill

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/scratch"
)

// Disk is where one job spills in one process. Its methods are for any goroutine.
//
// Its files lose their names as soon as they are made, so the system frees
// their space however the process ends.
type Disk struct {
	parent string
	// held is the bytes in open files, and unreported those written since Written was called.
	held, unreported atomic.Int64

	mu     sync.Mutex
	folder *scratch.Folder
}

// NewDisk returns a Disk that makes a folder in parent when it is first written to.
func NewDisk(parent string) *Disk { return &Disk{parent: parent} }

// Written returns the bytes written since it was last called.
func (d *Disk) Written() int64 { return d.unreported.Swap(0) }

// Close removes the folder. The files must be closed.
func (d *Disk) Close() error {
	folder := d.folder
	if d.folder = nil; folder == nil {
		return nil
	}
	return folder.Remove()
}

func (d *Disk) create() (_ *os.File, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.folder == nil {
		if d.folder, err = scratch.New(d.parent); err != nil {
			return nil, err
		}
	}
	file, err := os.CreateTemp(d.folder.Path(), "spill-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// refused explains why so many more bytes could not be written.
func (d *Disk) refused(more int, cause error) error {
	if onPath, ok := errors.AsType[*os.PathError](cause); ok {
		cause = onPath.Err // the path is of a file that nobody can see
	}
	return control.Permanent(fmt.Errorf("cannot spill to %s, where the job needs %s so far: %w; make room there, choose another folder with --spill-dir, or raise --memory",
		d.parent, memory.Size(d.held.Load()+int64(more)), cause))
}
