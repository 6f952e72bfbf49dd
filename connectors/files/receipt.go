package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/storage"
)

const receiptVersion = 1

// piece is a part file as one call of Prepare left it.
type piece struct {
	Job     string
	Epoch   int64
	Subtask int
	Round   int64 // which call of Prepare it came from, from 1
	Path    string
	Ticket  []byte
	// Open says that the writer may add to the file, and then reports it again.
	Open bool
	// Replaces has the files that go once it is published.
	Replaces []string
}

// A receipt is a job's note, kept beside its output until the job ends, of the
// pieces that it has committed. It tells a part file that a user has moved away
// from one that was lost before its commit.
type receipt struct {
	job    string
	serial int64 // 0 if there is no note yet

	Version int
	// Checkpoint is the last that had pieces to commit.
	Checkpoint dataflow.CheckpointID
	// Lineage has the ids of the job and of those that it descends from.
	Lineage []string
	// Every piece of an earlier epoch has been committed, and in this one those up
	// to each subtask's round: the open ones only if Closed.
	Epoch  int64
	Rounds map[int]int64
	Closed bool
}

func (r receipt) covers(p piece) bool {
	return p.Epoch < r.Epoch || p.Epoch == r.Epoch && p.Round <= r.Rounds[p.Subtask] && (r.Closed || !p.Open)
}

// advance returns the pieces that a commit has to publish, and the receipt to
// keep once it has. That has a new serial only if there are any.
func (r receipt) advance(prepared []piece, closed bool) (due []piece, next receipt) {
	latest := map[string]int64{}
	for _, p := range prepared {
		latest[p.Path] = max(latest[p.Path], p.Round)
	}
	next = receipt{job: r.job, serial: r.serial + 1, Version: receiptVersion, Epoch: r.Epoch, Rounds: map[int]int64{}, Closed: closed}
	maps.Copy(next.Rounds, r.Rounds)
	for _, p := range prepared {
		if p.Round < latest[p.Path] || p.Open && !closed || r.covers(p) {
			continue
		}
		due = append(due, p)
		if p.Epoch > next.Epoch {
			next.Epoch, next.Rounds = p.Epoch, map[int]int64{}
		}
		next.Rounds[p.Subtask] = max(next.Rounds[p.Subtask], p.Round)
	}
	if len(due) == 0 {
		return nil, r
	}
	return due, next
}

// loadReceipt returns the newest receipt of a job.
func (f *folder) loadReceipt(ctx context.Context, job string) (receipt, error) {
	if f.receipt != nil && f.receipt.job == job {
		return *f.receipt, nil
	}
	infos, err := f.store.List(ctx, f.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return receipt{}, err
	}
	r := receipt{job: job}
	for _, info := range infos {
		if owner, serial, ok := parseReceiptName(info.Name); ok && owner == job {
			r.serial = max(r.serial, serial)
		}
	}
	if r.serial == 0 {
		return r, nil
	}
	data, err := storage.ReadFile(ctx, f.store, f.receiptPath(r))
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err == nil && r.Version > receiptVersion {
		err = fmt.Errorf("it has format version %d, from a newer Sluice", r.Version)
	}
	if err != nil {
		return receipt{}, fmt.Errorf("reading the note of committed output %s: %w", f.receiptPath(r), err)
	}
	return r, nil
}

func (f *folder) receiptPath(r receipt) string { return path.Join(f.dir, receiptName(r.job, r.serial)) }

func (f *folder) replaceReceipt(ctx context.Context, old, next receipt) error {
	if next.serial != old.serial {
		data, err := json.Marshal(next)
		if err == nil {
			err = f.store.Create(ctx, f.receiptPath(next), data)
		}
		if err == nil && old.serial > 0 {
			err = f.store.Remove(ctx, f.receiptPath(old))
		}
		if err != nil {
			return err
		}
	}
	f.receipt = &next
	return nil
}
