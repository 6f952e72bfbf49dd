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
	fates     []Fate
	refusals  []error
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
	r := c.match(from, notYetDropped)
	if r.refusals != nil {
		r = c.match(from, c.Drop)
	}
	if r.refusals != nil {
		return r, fmt.Errorf("%s does not fit this job: %w", from.Path(), errors.Join(r.refusals...))
	}
	return r, from.Verify(ctx)
}

// match finds each stored operator's node, and refuses whatever would be lost or misread.
func (c *Coordinator) match(from *checkpoint.Stored, drop []string) *restored {
	plan := c.Program.Plan
	r := &restored{restores: map[int]*control.Restore{}, splits: map[int][]control.Split{}, inputs: map[int][]checkpoint.Input{}, prepared: map[int][][]byte{}, delivered: map[int]bool{}}
	if !plan.Streaming && !from.Checkpoint.Last {
		r.refusals = []error{errors.New("it was taken while streaming: run with --mode streaming")}
		return r
	}
	for _, stored := range from.Checkpoint.Operators {
		id := slices.IndexFunc(plan.Nodes, func(n graph.Node) bool { return n.ID == stored.ID && (n.Streaming || from.Checkpoint.Last) })
		switch {
		case slices.Contains(drop, stored.ID):
			r.fates = append(r.fates, Fate{stored.ID, stored.Name, verdictOnDropped(stored)})
		case from.Checkpoint.Last && stored.Prepared == nil:
		case id != graph.None:
			r.matchOperator(c.Program.Nodes[id], stored, from.Folder(), drop, func(name string, cause error) {
				r.refuse(name, stored.Name, fmt.Errorf("%s, with the id %q: %w", &plan.Nodes[id], stored.ID, cause))
			})
		case holdsAnything(stored):
			r.refuse(stored.ID, stored.Name, fmt.Errorf("no operator has the id %q, whose state is that of %s: give the operator dataflow.ID(%[1]q), or discard the state with --drop-state %[1]s", stored.ID, stored.Name))
		}
	}
	if !from.Checkpoint.Last {
		if err := r.matchDeliveries(plan, from.Checkpoint.Delivered, drop); err != nil {
			r.refusals = append(r.refusals, err)
		}
	}
	return r
}

func holdsAnything(stored checkpoint.Operator) bool {
	return stored.Inputs != nil || stored.Prepared != nil || slices.ContainsFunc(stored.Tables, func(t control.Table) bool { return stored.Entries(t.Name) > 0 })
}

// matchOperator passes each state that does not fit to refuse.
func (r *restored) matchOperator(node *build.Node, stored checkpoint.Operator, folder string, drop []string, refuse func(id string, cause error)) {
	if node.Kind != stored.Kind {
		refuse(stored.ID, fmt.Errorf("it was a %s and is now a %s", stored.Kind, node.Kind))
		return
	} else if node.Parameters != stored.Parameters {
		refuse(stored.ID, fmt.Errorf("it had %s and now has %s: change that back, or discard its state with --drop-state %s", stored.Parameters, node.Parameters, stored.ID))
		return
	}
	restore, before := &control.Restore{Folder: folder, Subtasks: stored.Subtasks, Watermark: stored.Watermark()}, len(r.refusals)
	for _, table := range stored.Tables {
		id := stored.ID + "/" + table.Name
		at := slices.IndexFunc(node.Tables, func(d state.Declaration) bool { return d.Name == table.Name })
		switch {
		case slices.Contains(drop, id):
			r.fates = append(r.fates, Fate{id, stored.Name, dropped})
		case at >= 0:
			if _, err := node.Tables[at].Decoder(table); err != nil {
				refuse(id, fmt.Errorf("its state %q cannot be migrated: %w", table.Name, err))
			} else {
				restore.Tables, r.fates = append(restore.Tables, table), append(r.fates, Fate{id, node.Name, verdictOn(stored, table, node.Tables[at])})
			}
		case stored.Entries(table.Name) > 0:
			refuse(id, fmt.Errorf("it no longer has the state %q: discard that with --drop-state %s", table.Name, id))
		}
	}
	if len(r.refusals) > before {
		return
	} else if err := r.migrateOpaque(node, stored); err != nil {
		refuse(stored.ID, err)
	}
	if r.restores[node.Number] = restore; node.List != nil {
		r.inputs[node.Number] = stored.Inputs
	}
}

// migrateOpaque takes a source's positions or a sink's pieces.
func (r *restored) migrateOpaque(node *build.Node, stored checkpoint.Operator) (err error) {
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
	return nil
}
