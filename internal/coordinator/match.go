package coordinator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/checkpoint"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/state"
)

// restored is a checkpoint shared out among today's nodes and edges.
type restored struct {
	restores  map[int]*control.Restore
	splits    map[int][]control.Split
	inputs    map[int][]checkpoint.Input
	prepared  map[int][][]byte
	delivered map[int]bool
}

// fit checks that a checkpoint is whole and fits the job.
func (c *Coordinator) fit(ctx context.Context, from *checkpoint.Stored, own bool) (*restored, error) {
	// A restart, or the same command again, must not discard the state that has
	// taken the place of what was dropped, unless that does not fit either.
	notYetDropped := slices.DeleteFunc(slices.Clone(c.Drop), func(id string) bool { return own && slices.Contains(from.Checkpoint.Dropped, id) })
	for _, id := range notYetDropped {
		operator, _, _ := strings.Cut(id, "/")
		if !slices.ContainsFunc(from.Checkpoint.Operators, func(o checkpoint.Operator) bool { return o.ID == operator }) {
			c.Logger.Warn("--drop-state names no operator of the checkpoint; sluice state inspect lists them", "id", id)
		}
	}
	r, err := c.match(from, notYetDropped)
	if err != nil {
		r, err = c.match(from, c.Drop)
	}
	if err != nil {
		return nil, fmt.Errorf("%s does not fit this job: %w", from.Path(), err)
	}
	return r, from.Verify(ctx)
}

// match finds each stored operator's node, and refuses whatever would be lost or misread.
func (c *Coordinator) match(from *checkpoint.Stored, drop []string) (*restored, error) {
	plan := c.Program.Plan
	if !plan.Streaming && !from.Checkpoint.Last {
		return nil, errors.New("it was taken while streaming: run with --mode streaming")
	}
	r := &restored{map[int]*control.Restore{}, map[int][]control.Split{}, map[int][]checkpoint.Input{}, map[int][][]byte{}, map[int]bool{}}
	for _, stored := range from.Checkpoint.Operators {
		if slices.Contains(drop, stored.ID) || from.Checkpoint.Last && stored.Prepared == nil {
			continue
		}
		id := slices.IndexFunc(plan.Nodes, func(n graph.Node) bool { return n.ID == stored.ID && (n.Streaming || from.Checkpoint.Last) })
		if id == graph.None {
			if holdsAnything(stored) {
				return nil, fmt.Errorf("no operator has the id %q, whose state is that of %s: give the operator dataflow.ID(%[1]q), or discard the state with --drop-state %[1]s", stored.ID, stored.Name)
			}
			continue
		}
		if err := r.matchOperator(c.Program.Nodes[id], stored, from.Folder(), drop); err != nil {
			return nil, fmt.Errorf("%s, with the id %q: %w", &plan.Nodes[id], stored.ID, err)
		}
	}
	if from.Checkpoint.Last {
		return r, nil
	}
	return r, r.matchDeliveries(plan, from.Checkpoint.Delivered, drop)
}

func holdsAnything(stored checkpoint.Operator) bool {
	return stored.Inputs != nil || stored.Prepared != nil || slices.ContainsFunc(stored.Tables, func(t control.Table) bool { return stored.Entries(t.Name) > 0 })
}

func (r *restored) matchOperator(node *build.Node, stored checkpoint.Operator, folder string, drop []string) (err error) {
	if node.Kind != stored.Kind {
		return fmt.Errorf("it was a %s and is now a %s", stored.Kind, node.Kind)
	}
	if node.Parameters != stored.Parameters {
		return fmt.Errorf("it had %s and now has %s: change that back, or discard its state with --drop-state %s", stored.Parameters, node.Parameters, stored.ID)
	}
	restore := &control.Restore{Folder: folder, Subtasks: stored.Subtasks, Watermark: stored.Watermark()}
	if restore.Tables, err = matchTables(node, stored, drop); err != nil {
		return err
	}
	for _, subtask := range stored.Subtasks {
		for _, split := range subtask.Splits {
			if split.Position, err = node.Migrate(stored.Tables[0], split.Position); err != nil {
				return err
			}
			r.splits[node.Number] = append(r.splits[node.Number], split)
		}
	}
	for _, piece := range stored.Prepared {
		if piece, err = node.Migrate(stored.Tables[0], piece); err != nil {
			return err
		}
		r.prepared[node.Number] = append(r.prepared[node.Number], piece)
	}
	if r.restores[node.Number] = restore; node.List != nil {
		r.inputs[node.Number] = stored.Inputs
	}
	return nil
}

func matchTables(node *build.Node, stored checkpoint.Operator, drop []string) (kept []control.Table, err error) {
	for _, table := range stored.Tables {
		flag := stored.ID + "/" + table.Name
		at := slices.IndexFunc(node.Tables, func(d state.Declaration) bool { return d.Name == table.Name })
		switch {
		case slices.Contains(drop, flag), at < 0 && stored.Entries(table.Name) == 0:
		case at < 0:
			return nil, fmt.Errorf("it no longer has the state %q: discard that with --drop-state %s", table.Name, flag)
		default:
			if _, err := node.Tables[at].Decoder(table); err != nil {
				return nil, fmt.Errorf("its state %q cannot be migrated: %w", table.Name, err)
			}
			kept = append(kept, table)
		}
	}
	return kept, nil
}
