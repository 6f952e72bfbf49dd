package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/state"
	"github.com/sluice-engine/sluice/internal/storage"
)

const stateFolder = "state"

// Folder is a job's checkpoint folder, held by the job's coordinator.
type Folder struct {
	place
	job     string
	keep    int
	release func()

	run  control.Run
	last int64
	// kept are the checkpoints in the log, oldest first.
	kept []*Stored
}

// Lock opens a job's folder, in which so many checkpoints are kept.
func Lock(ctx context.Context, uri, job string, keep int) (*Folder, error) {
	p, err := placeOf(ctx, uri)
	if err != nil {
		return nil, err
	}
	release, err := p.store.Lock(ctx, p.root)
	if errors.Is(err, storage.ErrLocked) {
		return nil, fmt.Errorf("the checkpoint folder %s is in use by another run: stop that one, or choose another --checkpoint-dir", uri)
	} else if err != nil {
		return nil, fmt.Errorf("the checkpoint folder cannot be used: %w", err)
	}
	return &Folder{place: p, job: job, keep: keep, release: release}, nil
}

// Unlock lets another run have the folder.
func (f *Folder) Unlock() { f.release() }

// Newest reads the log and returns its newest checkpoint, or nil.
func (f *Folder) Newest(ctx context.Context) (_ *Stored, err error) {
	f.kept = nil
	if f.last, err = f.lastNumber(ctx); err != nil || f.last == 0 {
		return nil, err
	}
	record, err := f.read(ctx, f.last)
	if err != nil {
		return nil, err
	}
	if record.Savepoint {
		return nil, fmt.Errorf("%s is a savepoint: give it as --restore, with another --checkpoint-dir", f.root)
	}
	if record.Job != f.job {
		return nil, fmt.Errorf("the checkpoint folder %s belongs to the job %q, and this is %q: choose another --checkpoint-dir, or give the same --name", f.root, record.Job, f.job)
	}
	f.run.Job = record.JobID
	newest, err := f.checkpointAt(ctx, f.last, record)
	for older := newest; older != nil; older = f.before(ctx, older) {
		f.kept = slices.Insert(f.kept, 0, older)
	}
	return newest, err
}

// before returns the checkpoint before another, if that can still be read.
func (f *Folder) before(ctx context.Context, later *Stored) *Stored {
	if later.Previous == 0 || later.Previous >= later.number {
		return nil
	}
	record, err := f.read(ctx, later.Previous)
	if err != nil || record.Checkpoint == nil {
		return nil
	}
	return &Stored{record, f.place, later.Previous}
}

// Claim starts a new epoch after the log that Newest read. FreshID becomes the
// job's id if the folder is new.
func (f *Folder) Claim(ctx context.Context, freshID string) (control.Run, error) {
	if f.last == 0 {
		f.run.Job = freshID
	}
	f.run.Epoch = f.last + 1
	if _, _, err := f.append(ctx, nil); err != nil {
		return control.Run{}, fmt.Errorf("the checkpoint folder cannot be claimed: %w", err)
	}
	for _, folder := range []string{logFolder, stateFolder} {
		leftovers, err := f.store.ListStaged(ctx, path.Join(f.root, folder))
		for _, leftover := range leftovers {
			err = errors.Join(err, f.store.Discard(ctx, leftover.Ticket))
		}
		if err != nil {
			return control.Run{}, err
		}
	}
	return f.run, nil
}

// Append completes a checkpoint, unless a later run has claimed the folder. It
// returns the checkpoint and its size with its state files.
func (f *Folder) Append(ctx context.Context, checkpoint *Checkpoint) (*Stored, int64, error) {
	stored, size, err := f.append(ctx, checkpoint)
	if err != nil {
		return nil, 0, err
	}
	f.kept = append(f.kept, stored)
	for _, file := range checkpoint.Files() {
		size += file.Size
	}
	return stored, size, nil
}

func (f *Folder) append(ctx context.Context, checkpoint *Checkpoint) (*Stored, int64, error) {
	record := &Record{Job: f.job, JobID: f.run.Job, Epoch: f.run.Epoch, Time: time.Now().UTC(), Checkpoint: checkpoint}
	if len(f.kept) > 0 {
		record.Previous = f.kept[len(f.kept)-1].number
	}
	file, err := record.encode()
	if err != nil {
		return nil, 0, err
	}
	switch err := f.store.Create(ctx, f.record(f.last+1), file); {
	case err == nil:
		f.last++
		return &Stored{record, f.place, f.last}, int64(len(file)), nil
	case !errors.Is(err, fs.ErrExist):
		return nil, 0, err
	}
	// A write of our own that reported failure may have taken effect.
	there, err := f.read(ctx, f.last+1)
	if err != nil {
		return nil, 0, err
	}
	if checkpoint == nil || there.Checkpoint == nil || there.Epoch != f.run.Epoch {
		return nil, 0, fmt.Errorf("another run has taken over the checkpoint folder %s", f.root)
	}
	f.last++
	f.kept = append(f.kept, &Stored{there, f.place, f.last})
	return f.append(ctx, checkpoint)
}

// Prune removes the checkpoints that are not kept, and then the state files that
// neither a kept checkpoint nor a coming one can refer to. It follows an Append.
func (f *Folder) Prune(ctx context.Context) error {
	for ; len(f.kept) > f.keep; f.kept = f.kept[1:] {
		if err := f.store.Remove(ctx, f.kept[0].Path()); err != nil {
			return err
		}
	}
	needed := map[string]bool{}
	for _, stored := range f.kept {
		for _, file := range stored.Checkpoint.Files() {
			needed[file.Name] = true
		}
	}
	files, err := f.store.List(ctx, path.Join(f.root, stateFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var unneeded []string
	newest := f.kept[len(f.kept)-1].Checkpoint
	for _, file := range files {
		name := path.Join(stateFolder, file.Name)
		epoch, barrier, ours := state.ParseFileName(name)
		if ours && !needed[name] && (epoch < f.run.Epoch || epoch == f.run.Epoch && barrier <= newest.Barrier) {
			unneeded = append(unneeded, path.Join(f.root, name))
		}
	}
	return f.store.Remove(ctx, unneeded...)
}
