// Package timings is a job's profile: how long its operators take on each node,
// and how fast the links between nodes are. One run saves it for the next.
package timings

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/sluice-engine/sluice/internal/keys"
	"github.com/sluice-engine/sluice/internal/labels"
	"github.com/sluice-engine/sluice/internal/storage"
)

// Version is that of the stored form.
const Version = 1

const (
	maxSize = 64 << 20
	// maxSeconds is a year, and keeps a schedule's times within a Duration.
	maxSeconds      = 365 * 24 * 3600
	maxInterference = 4
)

// Profile is the stored form. An operator is a workflow's step, or another stage, by graph.Plan.StageNames.
type Profile struct {
	Version int    `json:"version"`
	Job     string `json:"job"`
	// Records is how many each of the job's workflows had.
	Records   []int               `json:"records,omitempty"`
	Operators map[string]Operator `json:"operators,omitempty"`
	Nodes     []Node              `json:"nodes"`
	Links     []Link              `json:"links,omitempty"`
}

// Operator is what does not depend on the node.
type Operator struct {
	// Bytes is the size of a step's result, and Rounds how often a stage of a loop ran.
	Bytes  int64 `json:"bytes,omitempty"`
	Rounds int   `json:"rounds,omitempty"`
}

// Node is a TaskManager.
type Node struct {
	Name   string     `json:"name"`
	Slots  int        `json:"slots"`
	Labels labels.Set `json:"labels,omitempty"`
	// Interference is the share by which a task takes longer for each other task on the node.
	Interference float64 `json:"interference"`
	// Seconds is what one task of each operator takes there, alone.
	Seconds map[string]float64 `json:"seconds,omitempty"`
}

// Link is one direction between two nodes.
type Link struct {
	From           string  `json:"from"`
	To             string  `json:"to"`
	BytesPerSecond float64 `json:"bytes_per_second"`
}

// Load reads a job's profile. If there is no such file, the error is fs.ErrNotExist.
func Load(ctx context.Context, uri, job string) (*Profile, error) {
	store, path, err := storage.For(ctx, uri)
	if err != nil {
		return nil, err
	}
	if info, err := store.Stat(ctx, path); err != nil {
		return nil, err
	} else if info.Dir || info.Special || info.Size > maxSize {
		return nil, fmt.Errorf("the profile %s must be a file of up to 64 MiB", uri)
	}
	content, err := storage.ReadFile(ctx, store, path)
	if err != nil {
		return nil, err
	}
	p, err := parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s is not a profile that can be used: %w", uri, err)
	} else if p.Job != job {
		return nil, fmt.Errorf("%s is the profile of the job %q, and this is %q", uri, p.Job, job)
	}
	return p, nil
}

func parse(content []byte) (*Profile, error) {
	content = bytes.TrimPrefix(content, []byte("\uFEFF"))
	var head struct{ Version int }
	if err := json.Unmarshal(content, &head); err != nil {
		if syntax, is := errors.AsType[*json.SyntaxError](err); is {
			err = fmt.Errorf("line %d: %w", 1+bytes.Count(content[:syntax.Offset], []byte("\n")), err)
		}
		return nil, err
	} else if head.Version != Version {
		return nil, fmt.Errorf("its version is %d, and this Sluice reads %d", head.Version, Version)
	}
	p, decoder := new(Profile), json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(p); err != nil {
		return nil, err
	}
	return p, p.check()
}

func (p *Profile) check() error {
	named := map[string]bool{}
	for _, n := range p.Nodes {
		switch {
		case n.Name == "" || named[n.Name]:
			return fmt.Errorf("each node needs a name of its own, which %q is not", n.Name)
		case n.Slots < 1 || n.Slots > keys.GroupCount:
			return fmt.Errorf("the slots of %s must be from 1 to %d", n.Name, keys.GroupCount)
		case n.Interference < 0 || n.Interference > maxInterference:
			return fmt.Errorf("the interference of %s must be from 0 to %d", n.Name, maxInterference)
		}
		named[n.Name] = true
		for operator, seconds := range n.Seconds {
			if seconds < 0 || seconds > maxSeconds {
				return fmt.Errorf("the seconds of %s on %s must be from 0 to %d", operator, n.Name, maxSeconds)
			}
		}
	}
	for _, l := range p.Links {
		if !named[l.From] || !named[l.To] || l.BytesPerSecond < 1 {
			return fmt.Errorf("the link from %q to %q must join two of the nodes, at a byte a second or more", l.From, l.To)
		}
	}
	for name, o := range p.Operators {
		if o.Bytes < 0 || o.Rounds < 0 {
			return fmt.Errorf("the bytes and rounds of %s must not be negative", name)
		}
	}
	return nil
}

// Save writes it in place of the one that is there.
func (p *Profile) Save(ctx context.Context, uri string) error {
	store, path, err := storage.For(ctx, uri)
	if err != nil {
		return err
	}
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := errors.Join(encoder.Encode(p), store.Remove(ctx, path)); err != nil {
		return err
	}
	if err := store.Create(ctx, path, content.Bytes()); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil // another run has just saved its own
}
