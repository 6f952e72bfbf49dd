package files

import (
	"context"
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/storage"
)

// job is what the file sources and sinks of one job know of each other.
type job struct {
	// These are settled while the job is built.
	checkpointDir string
	readsStdin    bool
	printers      int
	watched       []string
	outputs       []*folder

	mu     sync.Mutex
	inputs map[string][]input // by the path given to Read

	stdout sync.Mutex
}

func jobOf(env *dataflow.Env) *job {
	j := build.Shared[job]((*build.Env)(env))
	j.checkpointDir = (*build.Env)(env).Defaults().CheckpointDir
	return j
}

// checkCheckpoints refuses input that is the job's own checkpoints.
func (j *job) checkCheckpoints(ctx context.Context, inputs []input) error {
	if j.checkpointDir == "" {
		return nil
	}
	store, dir, err := storage.For(ctx, j.checkpointDir)
	if err != nil {
		return err
	}
	for _, in := range inputs {
		for _, part := range []string{"log", "state"} {
			if _, within := below(store.URI(path.Join(dir, part)), in.uri()); within {
				return fmt.Errorf("the checkpoint folder %s is within the input, so the job would read its own checkpoints: choose another --checkpoint-dir", j.checkpointDir)
			}
		}
	}
	return nil
}

func (j *job) noteInputs(path string, inputs []input) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.inputs == nil {
		j.inputs = map[string][]input{}
	}
	j.inputs[path] = inputs
}

// canonical is the one name of a place, however a user spells it.
func canonical(ctx context.Context, uri string) (string, error) {
	store, path, err := storage.For(ctx, uri)
	if err == nil {
		path, err = store.Resolve(ctx, path)
	}
	if err != nil {
		return "", err
	}
	return store.URI(path), nil
}

// below returns the path from dir down to name, which is "" for dir itself.
func below(dir, name string) (rest string, ok bool) {
	if name == dir {
		return "", true
	}
	return strings.CutPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

// otherOutputs returns the folders of the job's other sinks, and refuses those
// whose files could be taken for f's own.
func (j *job) otherOutputs(ctx context.Context, f *folder, dir string) (map[string]bool, error) {
	others := map[string]bool{}
	for _, other := range j.outputs {
		if other == f {
			continue
		}
		otherDir, err := canonical(ctx, other.name)
		if err != nil {
			return nil, err
		}
		if rest, ok := below(dir, otherDir); ok && (rest == "" || f.bucketed) {
			return nil, fmt.Errorf("two outputs of the job share a folder, %s and %s: give each its own", f.name, other.name)
		}
		others[otherDir] = true
	}
	return others, nil
}

// checkWatched refuses output that the job would read back without end.
func (j *job) checkWatched(ctx context.Context, f *folder, dir string) error {
	for _, name := range j.watched {
		watched, err := canonical(ctx, name)
		if err != nil {
			return err
		}
		if rest, ok := below(watched, dir); ok && (rest == "" || isVisiblePath(rest)) {
			return fmt.Errorf("the output folder %s is within the watched folder %s, so the job would read its own output", f.name, name)
		}
		if _, ok := below(dir, watched); ok && f.manner == overwriting {
			return errOwnInput(f, name)
		}
	}
	return nil
}

// checkOverwrite refuses to overwrite a folder that holds input of the job, or a
// link to it.
func (j *job) checkOverwrite(ctx context.Context, f *folder, dir string) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	checked := map[string]bool{}
	for _, inputs := range j.inputs {
		for _, in := range inputs {
			places := []string{in.store.URI(path.Dir(in.path))}
			if in.Link {
				places = append(places, in.uri())
			}
			for _, place := range places {
				if checked[place] {
					continue
				}
				checked[place] = true
				resolved, err := canonical(ctx, place)
				if err != nil {
					return err
				}
				if _, ok := below(dir, resolved); ok {
					return errOwnInput(f, in.name)
				}
			}
		}
	}
	return nil
}

func errOwnInput(f *folder, input string) error {
	return fmt.Errorf("refusing to overwrite %s, which holds the job's own input %s: choose another output folder", f.name, input)
}
