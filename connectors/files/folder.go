package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/storage"
)

type run struct {
	dataflow.RunID
	resumed bool
	lineage []dataflow.CheckpointID
}

// jobs is the ids under which the job and those it was restored from have written.
func (r run) jobs() []string {
	jobs := []string{r.Job}
	for _, id := range r.lineage {
		jobs = append(jobs, id.Job)
	}
	return jobs
}

// folder is the coordinator's end of an output folder.
type folder struct {
	job       *job
	name      string // as the user wrote it
	manner    manner
	bucketed  bool
	extension string
	empty     []byte // a part file with no records

	store  storage.Store
	dir    string
	others map[string]bool // the folders of the job's other sinks

	existed map[string]bool // the subfolders that were there when the job began
	missing []string        // dir and those of its parents that were not, deepest first

	receipt  *receipt // the one in the folder, if it is known
	accepted bool     // a commit has passed the check for earlier output
	// undo takes back what has been done of a job's only commit, while that is possible.
	undo func(context.Context) error
}

// find settles where the folder is. It runs at every call, since recovery
// commits before it begins.
func (f *folder) find(ctx context.Context) error {
	store, dir, err := storage.For(ctx, f.name)
	if err != nil {
		return err
	}
	if info, err := store.Stat(ctx, dir); err == nil && !info.Dir {
		return fmt.Errorf("output %s is a file: name a folder, which will hold part files", f.name)
	}
	if dir, err = store.Resolve(ctx, dir); err != nil {
		return fmt.Errorf("output %s: %w", f.name, err)
	}
	f.store, f.dir = store, dir
	f.others, err = f.job.otherOutputs(ctx, f, store.URI(dir))
	return err
}

func (f *folder) exists(ctx context.Context, name string) (bool, error) {
	_, err := f.store.Stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (f *folder) successPath() string { return path.Join(f.dir, successName) }

func (f *folder) begin(ctx context.Context, r run) error {
	f.receipt, f.accepted, f.undo = nil, false, nil
	if err := f.find(ctx); err != nil {
		return err
	}
	if err := f.checkInput(ctx); err != nil {
		return err
	}
	found, err := f.survey(ctx, r.jobs()...)
	if err != nil {
		return err
	}
	success, err := f.exists(ctx, f.successPath())
	if err != nil {
		return err
	}
	if err := f.refuseRepeat(ctx, r, found, success); err != nil {
		return err
	}
	// Beside output of its own, a job may have been given others' since it began.
	if len(found.own) == 0 && len(found.ownReceipts) == 0 || !r.resumed {
		if err := f.refuseEarlier(found, success); err != nil {
			return err
		}
	}
	found.jobs = []string{r.Job} // epochs count for each job apart
	if err := f.noteFolders(ctx, found); err != nil {
		return err
	}
	if err := f.tryWriting(ctx, r); err != nil {
		return err
	}
	return f.store.Discard(ctx, found.stagedUpTo(r.Epoch-1)...)
}

// tryWriting has a server refuse the output now, and not each task after all its work.
func (f *folder) tryWriting(ctx context.Context, r run) error {
	if !storage.OnServer(f.store) {
		return nil
	}
	file, err := f.store.Stage(ctx, path.Join(f.dir, partName(r.RunID, 0, 0, f.extension)))
	if err == nil {
		file.Abandon()
		err = f.store.Discard(ctx, file.Ticket())
	}
	if err != nil {
		return fmt.Errorf("output %s cannot be written: %w", f.name, err)
	}
	return nil
}

func (f *folder) checkInput(ctx context.Context) error {
	dir := f.store.URI(f.dir)
	if err := f.job.checkWatched(ctx, f, dir); err != nil || f.manner != overwriting && f.manner != replacingBuckets {
		return err
	}
	return f.job.checkOverwrite(ctx, f, dir)
}

// refuseRepeat refuses a folder that has output from after the checkpoint that
// the run goes on from.
func (f *folder) refuseRepeat(ctx context.Context, r run, found contents, success bool) error {
	// In a shared folder, _SUCCESS beside the job's own receipt is another job's.
	ahead := r.resumed && success && len(found.own) > 0 && (!f.manner.shares() || len(found.ownReceipts) == 0)
	for _, name := range slices.Concat(found.ownReceipts, found.earlierReceipts) {
		job, _, _ := parseReceiptName(path.Base(name))
		note, err := f.loadReceipt(ctx, job)
		at := slices.IndexFunc(r.lineage, func(id dataflow.CheckpointID) bool { return id.Job == job })
		if other := at < 0 && job != r.Job; other && (err == nil || errors.Is(err, fs.ErrNotExist)) { // a live job replaces its receipt
			// Another job may have gone on from a savepoint of this one or its ancestors, in the same folder.
			related := slices.ContainsFunc(r.jobs(), func(job string) bool { return slices.Contains(note.Lineage, job) })
			ahead = ahead || related && len(found.own) > 0
			continue
		} else if err != nil {
			return err
		}
		var from dataflow.CheckpointID
		if at >= 0 {
			from = r.lineage[at]
		}
		ahead = ahead || cmp.Or(cmp.Compare(note.Checkpoint.Epoch, from.Epoch), cmp.Compare(note.Checkpoint.Number, from.Number)) > 0
	}
	if ahead {
		return fmt.Errorf("%s holds output from after the checkpoint that the job goes on from, which would be repeated: go on from the newest checkpoint, or choose another output folder", f.name)
	}
	return nil
}

func (f *folder) refuseEarlier(found contents, success bool) error {
	if f.manner != refusing || f.accepted || len(found.earlier) == 0 && !success {
		return nil
	}
	example := successName
	if len(found.earlier) > 0 {
		example, _ = below(f.dir, found.earlier[0])
	}
	return fmt.Errorf("%s already holds output, such as %s: replace it with --overwrite, add to it with --append, or choose another folder", f.name, example)
}

// noteFolders remembers which folders are not the job's to remove if it fails.
func (f *folder) noteFolders(ctx context.Context, found contents) error {
	if f.existed != nil {
		return nil
	}
	f.existed = map[string]bool{}
	for _, dir := range found.folders {
		f.existed[dir] = true
	}
	for dir := f.dir; dir != path.Dir(dir); dir = path.Dir(dir) {
		// A bucket's policy may show a user nothing above a prefix.
		if exists, err := f.exists(ctx, dir); exists || errors.Is(err, fs.ErrPermission) {
			return nil
		} else if err != nil {
			return err
		}
		f.missing = append(f.missing, dir)
	}
	return nil
}

func (f *folder) abort(ctx context.Context, r run) error {
	ctx = context.WithoutCancel(ctx)
	if err := f.find(ctx); err != nil {
		return err
	}
	if f.undo != nil {
		if err := f.undo(ctx); err != nil {
			return err
		}
		f.undo = nil
	}
	found, err := f.survey(ctx, r.Job)
	if err != nil {
		return err
	}
	if err := f.store.Discard(ctx, found.stagedUpTo(r.Epoch)...); err != nil {
		return err
	}
	made := slices.DeleteFunc(found.folders, func(dir string) bool { return !f.bucketed || f.existed[dir] || f.manner.shares() })
	f.removeIfEmpty(ctx, append(made, f.missing...))
	return nil
}

func (f *folder) removeIfEmpty(ctx context.Context, dirs []string) {
	for _, dir := range dirs {
		_ = f.store.Remove(ctx, dir) // it fails for a folder that holds something
	}
}
