package coordinator

import (
	"context"
	"fmt"
	"maps"

	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/checkpoint"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
)

// inputs is what a source has taken splits from, in order.
type inputs struct {
	taken    []checkpoint.Input
	versions map[string]string
	// discovery is, for each of taken, which Discover call of the run found it, or 0.
	discovery []int
	listed    bool
}

func (in *inputs) take(input checkpoint.Input, discovery int) {
	in.taken, in.discovery = append(in.taken, input), append(in.discovery, discovery)
	in.versions[string(input.Name)] = string(input.Version)
}

// upTo is what had been taken after so many Discover calls.
func (in *inputs) upTo(discoveries int) []checkpoint.Input {
	n := len(in.taken)
	for n > 0 && in.discovery[n-1] > discoveries {
		n--
	}
	return in.taken[:n:n]
}

// listAll returns each source's splits: those that the checkpoint had not
// finished, and those of inputs that it had not taken.
func (c *Coordinator) listAll(ctx context.Context, from *restored) (map[int][]control.Split, error) {
	splits := map[int][]control.Split{}
	maps.Copy(splits, from.splits)
	c.inputs, c.discoveries = map[int]*inputs{}, 0
	for id, node := range c.Program.Nodes {
		if node.List == nil {
			continue
		}
		taken, wasListed := from.inputs[id]
		c.inputs[id] = &inputs{versions: map[string]string{}, listed: wasListed}
		for _, input := range taken {
			c.inputs[id].take(input, 0)
		}
		if wasListed && len(splits[id]) == 0 && c.Program.Plan.IsAwaited(id) {
			continue // history that has been read may be gone
		}
		fresh, err := c.list(ctx, node, wasListed && !node.Is(graph.Unbounded))
		if err != nil {
			return nil, err
		}
		splits[id] = append(splits[id], fresh...)
	}
	return splits, nil
}

// Discover lists a growing source again.
func (c *Coordinator) Discover(ctx context.Context, node int) ([]control.Split, error) {
	c.discoveries++
	return c.list(ctx, c.Program.Nodes[node], false)
}

// list returns the splits of the inputs that are new. If the input is fixed,
// there must be none.
func (c *Coordinator) list(ctx context.Context, node *build.Node, fixed bool) (fresh []control.Split, err error) {
	in := c.inputs[node.Number]
	err = c.call(ctx, node, func(call *build.Call) error {
		listed, err := node.List(call)
		if err != nil {
			return err
		}
		found := map[string]bool{}
		for _, split := range listed {
			version, taken := in.versions[split.Input]
			switch {
			case taken && version != split.Version:
				return fmt.Errorf("%s has changed since the job took it (it was %s and is %s), so its records would be lost or repeated", split.Input, version, split.Version)
			case !taken && fixed:
				return fmt.Errorf("%s was not part of the input when the checkpoint was taken: give the same input, or start afresh with another --checkpoint-dir", split.Input)
			case !taken:
				found[split.Input] = true
				in.take(checkpoint.Input{Name: []byte(split.Input), Version: []byte(split.Version)}, c.discoveries)
			}
			if found[split.Input] {
				fresh = append(fresh, split.Split)
			}
		}
		return nil
	})
	in.listed = true
	return fresh, err
}
