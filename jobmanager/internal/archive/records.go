package archive

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-engine/sluice/internal/storage"
)

// readers is how many records are fetched at once.
const readers = 16

// Record is a job's latest, and where it is.
type Record struct {
	URI     string
	Content []byte
}

// Records reads those of all jobs. It must come before any is saved.
func (a *Archive) Records(ctx context.Context) (all []Record, err error) {
	err = untilSteady(func() error {
		files, err := a.list(ctx, a.path("records"))
		clear(a.records)
		for _, file := range files { // by name, and so oldest first
			if job, _, _ := strings.Cut(file.Name, "."); job != "" && strings.HasSuffix(file.Name, ".json") {
				a.records[job] = append(a.records[job], a.path("records", file.Name))
			}
		}
		var reading errgroup.Group
		reading.SetLimit(readers)
		all = make([]Record, len(a.records))
		for i, job := range slices.Sorted(maps.Keys(a.records)) {
			name := a.records[job][len(a.records[job])-1]
			reading.Go(func() (err error) {
				all[i].URI = a.store.URI(name)
				all[i].Content, err = storage.ReadFile(ctx, a.store, name)
				return err
			})
		}
		return cmp.Or(err, reading.Wait())
	})
	return all, err
}

// SaveRecord stores a job's. One job's calls must not overlap.
func (a *Archive) SaveRecord(ctx context.Context, job string, content []byte) error {
	a.mu.Lock()
	a.serial++
	name, older := a.path("records", fmt.Sprintf("%s.%010d.%010d.json", job, a.Term, a.serial)), a.records[job]
	a.records[job] = append(slices.Clone(older), name) // even a write that fails may have taken effect
	a.mu.Unlock()
	if err := a.store.Create(ctx, name, content); err != nil {
		return err
	} else if err := a.Confirm(ctx); err != nil {
		return err
	}
	if a.store.Remove(ctx, older...) == nil { // or they go with the next
		a.mu.Lock()
		defer a.mu.Unlock()
		a.records[job] = []string{name}
	}
	return nil
}

// Forget removes all of a job.
func (a *Archive) Forget(ctx context.Context, job string) error {
	a.mu.Lock()
	names := a.records[job]
	delete(a.records, job)
	a.mu.Unlock()
	// An older record must not outlast the one that says that the job has ended.
	for _, name := range names {
		if err := a.store.Remove(ctx, name); err != nil {
			return err
		}
	}
	return a.store.RemoveAll(ctx, a.path("jobs", job))
}

// ForgetEpochs is for a job that is on record as ended.
func (a *Archive) ForgetEpochs(ctx context.Context, job string) error {
	return a.store.RemoveAll(ctx, a.path("jobs", job, "epochs"))
}
