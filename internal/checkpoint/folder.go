package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/state"
	"github.com/sluice-engine/sluice/internal/storage"
)

const stateFolder = "state"

// ErrOvertaken says that a deposed JobManager's run has added to the log since Newest, which must be read again.
var ErrOvertaken = errors.New("the checkpoint folder has gained a record")

// Folder is a job's checkpoint folder, held by the job's coordinator.
type Folder struct {
	place
	job     string
	owner   Owner
	keep    int
	release func()

	run  control.Run
	last int64
	// kept are the checkpoints in the log, oldest first.
	kept []*Stored
}

// Lock opens a job's folder, in which so many checkpoints are kept. An owner does
// not wait for its own earlier coordinator, which may hang for long: the epoch fences that.
func Lock(ctx context.Context, uri, job string, owner Owner, keep int) (*Folder, error) {
	p, err := placeOf(ctx, uri)
	if err != nil {
		return nil, err
	}
	f := &Folder{place: p, job: job, owner: owner, keep: keep}
	if owner.Job != "" && f.lastOwner(ctx).Job == owner.Job {
		f.release = storage.Seize(ctx, p.store, p.root)
		return f, nil
	}
	f.release, err = p.store.Lock(ctx, p.root)
	if errors.Is(err, storage.ErrLocked) {
		return nil, fmt.Errorf("the checkpoint folder %s is in use by another run: stop that one, or choose another --checkpoint-dir", uri)
	} else if err != nil {
		return nil, fmt.Errorf("the checkpoint folder cannot be used: %w", err)
	}
	return f, nil
}

// lastOwner is that of the newest record, if that can be read.
func (f *Folder) lastOwner(ctx context.Context) Owner {
	last, err := f.lastNumber(ctx)
	if err == nil && last == 0 && f.owner.Term > 1 {
		return Owner{Job: f.owner.Job} // an earlier leader's coordinator may have hung before its claim
	} else if err != nil || last == 0 {
		return Owner{}
	}
	record, err := f.read(ctx, last)
	if err != nil {
		return Owner{}
	}
	return record.Owner
}

// Unlock lets another run have the folder.
func (f *Folder) Unlock() { f.release() }

// Newest reads the log and returns its newest checkpoint, or nil.
func (f *Folder) Newest(ctx context.Context) (_ *Stored, err error) {
	last, err := f.lastNumber(ctx)
	if err == nil && last < f.last {
		err = fmt.Errorf("the checkpoint %s was removed while the job ran", f.store.URI(f.record(f.last)))
	}
	if err != nil || last == 0 {
		return nil, err
	}
	record, err := f.read(ctx, last)
	if err != nil {
		return nil, err
	}
	if f.run.Epoch > 0 && record.Epoch > f.run.Epoch || record.Owner.Job == f.owner.Job && record.Owner.Term > f.owner.Term {
		return nil, f.superseded()
	}
	if record.Savepoint {
		return nil, fmt.Errorf("%s is a savepoint: give it as --restore, with another --checkpoint-dir", f.store.URI(f.root))
	}
	if record.Job != f.job {
		return nil, fmt.Errorf("the checkpoint folder %s belongs to the job %q, and this is %q: choose another --checkpoint-dir, or give the same --name", f.store.URI(f.root), record.Job, f.job)
	}
	f.run.Job, f.last, f.kept = record.JobID, last, nil
	newest, err := f.checkpointAt(ctx, f.last, record)
	for older := newest; older != nil; older = f.before(ctx, older) {
		f.kept = slices.Insert(f.kept, 0, older)
	}
	return newest, err
}

func (f *Folder) superseded() error {
	return fmt.Errorf("%w %s", control.ErrSuperseded, f.store.URI(f.root))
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
	run, err := f.claim(ctx, freshID)
	if !errors.Is(err, control.ErrSuperseded) {
		return run, err
	}
	if rival := f.lastOwner(ctx); rival.Job == f.owner.Job && rival.Term < f.owner.Term {
		f.run.Epoch = 0
		return run, ErrOvertaken
	}
	return run, err
}

func (f *Folder) claim(ctx context.Context, freshID string) (control.Run, error) {
	if f.last == 0 {
		f.run.Job = freshID
	}
	f.run.Epoch = f.last + 1
	if _, _, err := f.append(ctx, nil); err != nil {
		return control.Run{}, fmt.Errorf("the checkpoint folder cannot be claimed: %w", err)
	}
	// Since Newest, a run that is still alive may have written that number and pruned it.
	if last, err := f.lastNumber(ctx); err != nil {
		return control.Run{}, err
	} else if last > f.last {
		return control.Run{}, f.superseded()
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
	for _, file := range checkpoint.Files() {
		size += file.Size
	}
	return stored, size, nil
}

func (f *Folder) append(ctx context.Context, checkpoint *Checkpoint) (*Stored, int64, error) {
	record := &Record{Job: f.job, JobID: f.run.Job, Epoch: f.run.Epoch, Time: time.Now().UTC(), Owner: f.owner, Checkpoint: checkpoint}
	if len(f.kept) > 0 {
		record.Previous = f.kept[len(f.kept)-1].number
	}
	file, err := record.encode()
	if err != nil {
		return nil, 0, err
	}
	switch err := f.store.Create(ctx, f.record(f.last+1), file); {
	case err == nil:
		stored := f.note(record)
		return stored, int64(len(file)), f.store.Create(ctx, f.mark(f.last), nil)
	case !errors.Is(err, fs.ErrExist):
		return nil, 0, err
	}
	// A write of our own that reported failure may have taken effect.
	there, err := f.read(ctx, f.last+1)
	if err != nil {
		return nil, 0, err
	}
	if checkpoint == nil || there.Checkpoint == nil || there.Epoch != f.run.Epoch {
		return nil, 0, f.superseded()
	}
	f.note(there)
	return f.append(ctx, checkpoint)
}

// note takes in the record that now ends the log.
func (f *Folder) note(record *Record) *Stored {
	f.last++
	stored := &Stored{record, f.place, f.last}
	if record.Checkpoint != nil {
		f.kept = append(f.kept, stored)
	}
	return stored
}

// Prune removes the checkpoints that are not kept, and then old marks and the
// state files that neither a kept checkpoint nor a coming one can refer to. The
// folder must be claimed and hold a checkpoint.
func (f *Folder) Prune(ctx context.Context) error {
	for ; len(f.kept) > f.keep; f.kept = f.kept[1:] {
		if err := f.store.Remove(ctx, f.record(f.kept[0].number)); err != nil {
			return err
		}
	}
	unneeded, err := f.unneededState(ctx)
	if err != nil {
		return err
	}
	log, err := f.store.List(ctx, path.Join(f.root, logFolder))
	if err != nil {
		return err
	}
	for _, file := range log {
		if name := path.Join(f.root, logFolder, file.Name); strings.HasSuffix(name, markSuffix) && name < f.mark(f.last) {
			unneeded = append(unneeded, name)
		}
	}
	return f.store.Remove(ctx, unneeded...)
}

func (f *Folder) unneededState(ctx context.Context) (unneeded []string, err error) {
	needed := map[string]bool{}
	for _, stored := range f.kept {
		for _, file := range stored.Checkpoint.Files() {
			needed[file.Name] = true
		}
	}
	files, err := f.store.List(ctx, path.Join(f.root, stateFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	newest := f.kept[len(f.kept)-1]
	for _, file := range files {
		name := path.Join(stateFolder, file.Name)
		epoch, barrier, ours := state.ParseFileName(name)
		if ours && !needed[name] && (epoch < f.run.Epoch || epoch == newest.Epoch && barrier <= newest.Checkpoint.Barrier) {
			unneeded = append(unneeded, path.Join(f.root, name))
		}
	}
	return unneeded, err
}
