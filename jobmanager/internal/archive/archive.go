// Package archive is what a JobManager leaves, in shared storage, for the one that
// takes its place: jobs' records, their uploads, and their logs and standard output.
//
//	terms/N                            a JobManager's claim, with the format's version and its cluster
//	records/ID.TERM.SERIAL.json        a job's record
//	files/HASH                         a binary or shipped file
//	jobs/ID/pieces/NAME.TERM.FROM.TO   a stretch of a file that only grows
//	jobs/ID/epochs                     stands in for a --checkpoint-dir
//
// No file is ever replaced, and what has the highest term counts. A JobManager claims
// a term and then reads; it writes and then looks for a higher term. So whatever it
// reports as stored, its successor has seen.
package archive

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"sync"

	"github.com/sluice-engine/sluice/internal/storage"
)

const formatVersion = 1

// ErrDeposed says that another JobManager has claimed a later term.
var ErrDeposed = errors.New("another JobManager has taken over")

// Archive is a folder during one term. Its methods are for any goroutine.
type Archive struct {
	// Term is above that of every JobManager before.
	Term  int64
	store storage.Store
	root  string
	// before is the latest claim that it found.
	before claim

	mu sync.Mutex
	// records has the paths of each job's, and serial counts those of this term.
	records map[string][]string
	serial  int64
}

type claim struct {
	Version int    `json:"version"`
	Address string `json:"address"`
	Cluster string `json:"cluster,omitempty"`
}

// Claimant is a JobManager that wants a folder.
type Claimant struct {
	Address string
	// Cluster is the name that it is elected under, and Former one whose folder it may have too.
	// With no Cluster it may have any folder, and leaves that its name.
	Cluster, Former string
}

// OtherClusterError refuses a folder that is that of the named cluster.
type OtherClusterError struct{ Cluster string }

func (e OtherClusterError) Error() string {
	return fmt.Sprintf("it belongs to the cluster %q", e.Cluster)
}

// Check reports why a folder could not be claimed, without disturbing whoever has it. Holder is the address of that, or "".
func Check(ctx context.Context, uri string, by Claimant) (holder string, err error) {
	a, _, err := open(ctx, uri, by)
	if err != nil {
		return "", err
	}
	return a.before.Address, nil
}

// open also returns the claims so far, oldest first.
func open(ctx context.Context, uri string, by Claimant) (*Archive, []int64, error) {
	store, root, err := storage.For(ctx, uri)
	if err != nil {
		return nil, nil, err
	}
	a := &Archive{store: store, root: root, records: map[string][]string{}}
	terms, err := a.terms(ctx)
	if err != nil || len(terms) == 0 {
		return a, nil, err
	}
	last, name := &a.before, a.termPath(terms[len(terms)-1])
	content, err := storage.ReadFile(ctx, store, name)
	switch {
	case errors.Is(err, fs.ErrNotExist): // a later one has taken its place just now
		return a, terms, nil
	case err != nil:
		return nil, nil, err
	case json.Unmarshal(content, last) != nil || last.Version < 1:
		return nil, nil, fmt.Errorf("%s is damaged, or is not a JobManager's", store.URI(name))
	case last.Version > formatVersion:
		return nil, nil, fmt.Errorf("%s is of format version %d, and this Sluice reads up to %d", uri, last.Version, formatVersion)
	case by.Cluster != "" && last.Cluster != "" && last.Cluster != by.Cluster && last.Cluster != by.Former:
		return nil, nil, OtherClusterError{last.Cluster}
	}
	return a, terms, nil
}

// Claim starts a term, which ends that of whoever had the folder.
func Claim(ctx context.Context, uri string, by Claimant) (*Archive, error) {
	a, earlier, err := open(ctx, uri, by)
	if err != nil {
		return nil, err
	}
	a.Term = 1
	var spent []string
	for _, term := range earlier {
		a.Term, spent = term+1, append(spent, a.termPath(term))
	}
	content, _ := json.Marshal(claim{formatVersion, by.Address, cmp.Or(by.Cluster, a.before.Cluster)}) // it cannot fail
	if err := a.store.Create(ctx, a.termPath(a.Term), content); errors.Is(err, fs.ErrExist) {
		return nil, ErrDeposed
	} else if err != nil {
		return nil, err
	}
	_ = a.store.Remove(ctx, spent...) // or the next does
	return a, a.Confirm(ctx)
}

// Confirm fails with ErrDeposed once a later term has been claimed.
func (a *Archive) Confirm(ctx context.Context) error {
	switch terms, err := a.terms(ctx); {
	case err != nil:
		return err
	case len(terms) == 0:
		return fmt.Errorf("%s has been removed", a.store.URI(a.termPath(a.Term)))
	case terms[len(terms)-1] != a.Term:
		return ErrDeposed
	}
	return nil
}

func (a *Archive) termPath(term int64) string { return a.path("terms", fmt.Sprintf("%010d", term)) }

func (a *Archive) terms(ctx context.Context) (terms []int64, err error) {
	files, err := a.list(ctx, a.path("terms"))
	for _, file := range files {
		if term, err := strconv.ParseInt(file.Name, 10, 64); err == nil {
			terms = append(terms, term)
		}
	}
	return terms, err
}

func (a *Archive) path(elements ...string) string { return path.Join(a.root, path.Join(elements...)) }

// list takes a missing folder for an empty one.
func (a *Archive) list(ctx context.Context, folder string) ([]storage.Info, error) {
	files, err := a.store.List(ctx, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return files, err
}

// Epochs is the URI of the folder that stands in for a job's --checkpoint-dir.
func (a *Archive) Epochs(job string) string { return a.store.URI(a.path("jobs", job, "epochs")) }

// untilSteady reads again if a file that was listed has gone: the JobManager before may not yet know that its term is over.
func untilSteady(read func() error) (err error) {
	for range 5 {
		if err = read(); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return err
}
