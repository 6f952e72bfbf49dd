package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/storage"
)

// A commitPlan is one commit together with the state in which it found the folder.
// Any prefix of the commit may have been carried out before.
type commitPlan struct {
	dataflow.Commit[piece]
	before, after receipt
	found         contents

	due     []piece // staged or published
	lost    []piece // neither
	staged  int     // how many of due are staged
	success bool    // _SUCCESS exists
	// replace says that earlier output has yet to be removed.
	replace bool
}

// commit checks everything before it changes anything, and then takes steps that
// can each be repeated: remove _SUCCESS, publish, remove the earlier output, and
// write either a receipt or _SUCCESS.
func (f *folder) commit(ctx context.Context, r run, commit dataflow.Commit[piece]) error {
	if err := f.find(ctx); err != nil {
		return err
	}
	plan, err := f.plan(ctx, r, commit)
	if err != nil {
		return err
	}
	if err := f.check(r, plan); err != nil {
		return err
	}
	f.receipt = nil
	if plan.First && plan.Last && !r.resumed && !f.accepted {
		f.undo = func(ctx context.Context) error { return f.takeBack(ctx, plan) }
	}
	f.accepted = true

	unmarked := plan.success && (plan.staged > 0 || plan.replace)
	if unmarked {
		if err := f.store.Remove(ctx, f.successPath()); err != nil {
			return err
		}
	}
	if err := f.publish(ctx, plan); err != nil {
		return err
	}
	if plan.replace {
		f.undo = nil // from here on the new output is the only whole one
		if err := f.removeEarlier(ctx, plan); err != nil {
			return err
		}
	}
	if replaced := plan.replaced(); len(replaced) > 0 {
		f.undo = nil
		if err := f.store.Remove(ctx, replaced...); err != nil {
			return err
		}
	}
	switch {
	case plan.Last:
		return f.finish(ctx, r, plan)
	case plan.success && !unmarked, plan.before.job != r.Job:
		return nil // the commit is of a job that has ended since, or of a savepoint
	}
	return f.replaceReceipt(ctx, plan.before, plan.after)
}

func (f *folder) plan(ctx context.Context, r run, commit dataflow.Commit[piece]) (*commitPlan, error) {
	plan := &commitPlan{Commit: commit}
	// The pieces in a savepoint may be those of a job with another id.
	job := r.Job
	if len(commit.Prepared) > 0 {
		job = commit.Prepared[0].Job
	}
	var err error
	if plan.before, err = f.loadReceipt(ctx, job); err != nil {
		return nil, err
	}
	var due []piece
	due, plan.after = plan.before.advance(commit.Prepared, commit.Closed || commit.Last)
	plan.after.Checkpoint, plan.after.Lineage = commit.Checkpoint, r.jobs()
	for _, p := range due {
		if err := f.locatePiece(ctx, plan, p); err != nil {
			return nil, err
		}
	}
	if plan.success, err = f.exists(ctx, f.successPath()); err != nil {
		return nil, err
	}
	// Earlier output goes only when there is new output to take its place.
	replaces := f.manner == overwriting && plan.before.serial == 0 && len(plan.lost) == 0 && (len(due) > 0 || commit.Last)
	if commit.First || commit.Last || plan.success || replaces {
		if plan.found, err = f.survey(ctx, append(r.jobs(), job)...); err != nil {
			return nil, err
		}
	}
	staleMark := plan.success && !commit.Last && len(plan.found.own) == 0 && len(plan.lost) == 0
	// A receipt of the job that a savepoint came from shows that it has done the replacing.
	plan.replace = replaces && len(plan.found.ownReceipts) == 0 && (len(plan.found.earlier) > 0 || staleMark)
	return plan, nil
}

func (f *folder) locatePiece(ctx context.Context, plan *commitPlan, p piece) error {
	present, err := f.store.IsStaged(ctx, p.Ticket)
	if present {
		plan.staged++
	} else if err == nil {
		present, err = f.exists(ctx, p.Path)
	}
	if present {
		plan.due = append(plan.due, p)
	} else {
		plan.lost = append(plan.lost, p)
	}
	return err
}

func (f *folder) check(r run, plan *commitPlan) error {
	// _SUCCESS takes the place of a job's receipts, unless it is another job's.
	ended := plan.success && plan.staged == 0 && len(plan.found.earlier) == 0 && (r.resumed || f.accepted)
	if len(plan.lost) > 0 && !ended {
		return fmt.Errorf("output is lost: %s was prepared, and is now neither staged nor published (files missing: %d); if it was moved away after it appeared, put it back or leave an empty file in its place",
			plan.lost[0].Path, len(plan.lost))
	}
	if plan.First && !r.resumed {
		return f.refuseEarlier(plan.found, plan.success)
	}
	return nil
}

func (f *folder) publish(ctx context.Context, plan *commitPlan) error {
	if plan.leavesNoPart() {
		return f.ensure(ctx, f.emptyPartPath(plan), f.empty)
	}
	tickets := make([]storage.Ticket, len(plan.due))
	for i, p := range plan.due {
		tickets[i] = p.Ticket
	}
	return f.store.Publish(ctx, tickets...)
}

func (p *commitPlan) replaced() (paths []string) {
	for _, published := range p.due {
		paths = append(paths, published.Replaces...)
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// leavesNoPart reports whether the job is ending without having had a record.
func (p *commitPlan) leavesNoPart() bool {
	return p.Last && p.after.serial == 0 && len(p.found.own) == 0 &&
		(p.replace || len(p.found.earlier) == 0 && (p.First || !p.success))
}

func (f *folder) emptyPartPath(plan *commitPlan) string {
	return path.Join(f.dir, partName(dataflow.RunID{Job: plan.before.job}, 0, 0, f.extension))
}

func (f *folder) ensure(ctx context.Context, name string, data []byte) error {
	if err := f.store.Create(ctx, name, data); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// removeEarlier also removes the buckets that it empties.
func (f *folder) removeEarlier(ctx context.Context, plan *commitPlan) error {
	found := plan.found
	if err := f.store.Remove(ctx, slices.Concat(found.earlierReceipts, found.earlier)...); err != nil {
		return err
	}
	emptied := map[string]bool{}
	for _, name := range found.earlier {
		for dir := path.Dir(name); dir != f.dir; dir = path.Dir(dir) {
			emptied[dir] = true
		}
	}
	// A writer that is still running may be about to use an empty bucket.
	if !f.bucketed || plan.Closed {
		f.removeIfEmpty(ctx, slices.DeleteFunc(slices.Clone(found.folders), func(dir string) bool { return !emptied[dir] }))
	}
	return nil
}

func (f *folder) finish(ctx context.Context, r run, plan *commitPlan) error {
	if staged := plan.found.stagedUpTo(r.Epoch); len(staged) > plan.staged {
		if err := f.store.Discard(ctx, staged...); err != nil {
			return err
		}
	}
	// The folder is not complete while another job that writes to it has not ended.
	if !f.manner.shares() || len(plan.found.earlierReceipts) == 0 {
		if err := f.ensure(ctx, f.successPath(), nil); err != nil {
			return err
		}
	}
	f.undo = nil
	return f.store.Remove(ctx, plan.found.ownReceipts...)
}

// takeBack leaves the folder as a commit found it.
func (f *folder) takeBack(ctx context.Context, plan *commitPlan) error {
	if err := f.store.Remove(ctx, f.successPath()); err != nil {
		return err
	}
	published := []string{f.emptyPartPath(plan)}
	for _, p := range plan.due {
		published = append(published, p.Path)
	}
	if err := f.store.Remove(ctx, published...); err != nil || !plan.success {
		return err
	}
	return f.ensure(ctx, f.successPath(), nil)
}
