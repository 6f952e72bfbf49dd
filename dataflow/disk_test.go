package dataflow_test

import (
	"io"
	"strings"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/storage"
	"github.com/sluice-engine/sluice/internal/storage/memfs"
)

// hookedDisk lets a test step in before files are made and opened. It has no
// locks, as an object store has none.
type hookedDisk struct {
	*memfs.FS
	before func(call, name string) error
}

func (r *rig) hook(before func(call, name string) error) {
	r.wrap = func(disk *memfs.FS) storage.FileSystem { return hookedDisk{disk, before} }
}

func (d hookedDisk) Create(name string) (storage.File, error) {
	if err := d.before("create", name); err != nil {
		return nil, err
	}
	return d.FS.Create(name)
}

func (d hookedDisk) Open(name string, offset int64) (io.ReadCloser, error) {
	if err := d.before("open", name); err != nil {
		return nil, err
	}
	return d.FS.Open(name, offset)
}

func (hookedDisk) Lock(string) (func(), error) { return func() {}, nil }

// crashOnceStored runs a new job, and stops the machine between the completion
// of one of its checkpoints and that checkpoint's commit.
func (r *rig) crashOnceStored(checkpoints int, define definition, options ...dataflow.RunOption) {
	r.Helper()
	marks := 0
	r.hook(func(_, name string) error {
		if strings.HasSuffix(name, ".mark") {
			if marks++; marks > checkpoints {
				r.disk.CrashAt(3) // after the mark's creation and sync
			}
		}
		return nil
	})
	r.wantError(r.failure(define, options...), memfs.ErrCrashed.Error())
	r.wrap = nil
}
