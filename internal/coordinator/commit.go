package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/checkpoint"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/keys"
)

// Store is the one conditional write that completes a checkpoint.
func (c *Coordinator) Store(ctx context.Context, cut *control.Checkpoint) (size int64, err error) {
	if c.folder == nil {
		return 0, nil
	} else if err := c.settle(); err != nil {
		return 0, err
	}
	c.promised = true // even a write that reports failure may have taken effect
	c.newest, size, err = c.folder.Append(ctx, c.describe(cut))
	return size, err
}

func (c *Coordinator) describe(cut *control.Checkpoint) *checkpoint.Checkpoint {
	plan := c.Program.Plan
	described := &checkpoint.Checkpoint{Barrier: cut.Barrier, KeyGroups: keys.GroupCount, First: !c.committed, Last: cut.Last, Drained: cut.Drained, Dropped: c.Drop}
	ancestors := slices.DeleteFunc(slices.Clone(c.lineage), func(id control.CheckpointID) bool { return id.Job == c.run.Job })
	described.Lineage = slices.Concat(ancestors, []control.CheckpointID{c.idOf(cut)})
	for id, node := range plan.Nodes {
		if node.ID == "" || !node.Streaming && !node.Is(graph.Commits) {
			continue
		}
		code := c.Program.Nodes[id]
		operator := checkpoint.Operator{ID: node.ID, Kind: node.Kind, Name: node.Name, Parameters: code.Parameters, Prepared: preparedBy(cut, id)}
		for _, table := range code.Tables {
			operator.Tables = append(operator.Tables, table.Describe())
		}
		for _, state := range cut.States {
			if state.Node == id {
				operator.Subtasks = append(operator.Subtasks, state)
			}
		}
		slices.SortFunc(operator.Subtasks, func(a, b control.State) int { return cmp.Compare(a.Subtask, b.Subtask) })
		if taken := c.inputs[id]; taken != nil {
			operator.Inputs = taken.upTo(cut.Discoveries)
		}
		described.Operators = append(described.Operators, operator)
	}
	for _, edge := range plan.Edges {
		described.Delivered = append(described.Delivered, deliveries(plan, edge)...)
	}
	return described
}

func (c *Coordinator) idOf(cut *control.Checkpoint) control.CheckpointID {
	return control.CheckpointID{Job: c.run.Job, Epoch: c.run.Epoch, Number: cut.Barrier}
}

func preparedBy(cut *control.Checkpoint, node int) (pieces [][]byte) {
	for _, piece := range cut.Prepared {
		if piece.Node == node {
			pieces = append(pieces, piece.Data)
		}
	}
	return pieces
}

// Commit makes a stored checkpoint's output visible.
func (c *Coordinator) Commit(ctx context.Context, cut *control.Checkpoint) error {
	commit := build.Commit{Checkpoint: c.idOf(cut), First: !c.committed, Closed: cut.Closed, Last: cut.Last && !cut.Drained}
	if err := c.commitAll(ctx, commit, func(node int) [][]byte { return preparedBy(cut, node) }); err != nil {
		return err
	}
	if c.committed = true; cut.Closed {
		c.begun = nil
	}
	if c.folder != nil {
		c.tidy(ctx, c.newest.Checkpoint, cut.Closed)
	}
	c.tellSources(ctx, cut)
	return nil
}

// tellSources leaves out a streaming job's batch sources until the end, since a restart reads them again.
func (c *Coordinator) tellSources(ctx context.Context, cut *control.Checkpoint) {
	for id, node := range c.Program.Nodes {
		if node.Checkpointed == nil || !c.Program.Plan.Nodes[id].Streaming && !cut.Last {
			continue
		}
		var positions [][]byte
		for _, state := range cut.States {
			for i := 0; state.Node == id && i < len(state.Splits); i++ {
				positions = append(positions, state.Splits[i].Position)
			}
		}
		if err := c.call(ctx, node, func(call *build.Call) error { return node.Checkpointed(call, positions) }); err != nil {
			c.Logger.Warn("a source's input was not told of a checkpoint", "cause", err)
		}
	}
}

func (c *Coordinator) commitAll(ctx context.Context, commit build.Commit, prepared func(node int) [][]byte) error {
	for id, node := range c.Program.Nodes {
		if node.Committer == nil {
			continue
		}
		commit.Prepared = prepared(id)
		if err := c.call(ctx, node, func(call *build.Call) error { return node.Committer.Commit(call, commit) }); err != nil {
			return err
		}
	}
	return nil
}

// finishCommits repeats the commits of the checkpoint that a run starts from.
func (c *Coordinator) finishCommits(ctx context.Context, from *checkpoint.Checkpoint, matched *restored, own bool) error {
	ctx = context.WithoutCancel(ctx) // a commit is never cut short
	if !from.Committed {
		commit := build.Commit{Checkpoint: from.Lineage[len(from.Lineage)-1], First: from.First && own, Closed: true, Last: from.Last && !from.Drained}
		if err := c.commitAll(ctx, commit, func(node int) [][]byte { return matched.prepared[node] }); err != nil {
			return err
		}
	}
	if own {
		c.tidy(ctx, from, !from.Committed)
	}
	return nil
}

// tidy's failures lose nothing, so they are only warnings.
func (c *Coordinator) tidy(ctx context.Context, committed *checkpoint.Checkpoint, closed bool) {
	if closed {
		c.noteCommitted(ctx, committed)
	}
	if err := c.folder.Prune(ctx); err != nil {
		c.Logger.Warn("old checkpoints were not removed", "cause", err)
	}
}

// noteCommitted records that a checkpoint's commits are done, so that no later
// run looks for files that the user may since have moved.
func (c *Coordinator) noteCommitted(ctx context.Context, committed *checkpoint.Checkpoint) {
	err := c.settle()
	if err == nil {
		_, _, err = c.folder.Append(ctx, committed.AsCommitted())
	}
	if err != nil {
		c.Logger.Warn("the commit was not recorded, so the next run will check it again", "cause", err)
	}
}

// Export copies the newest checkpoint to a savepoint.
func (c *Coordinator) Export(ctx context.Context, folder string) error {
	if c.newest == nil {
		return errors.New("a savepoint needs --checkpoint-dir")
	}
	if err := c.newest.Export(ctx, folder); err != nil {
		return fmt.Errorf("the savepoint was not written: %w", err)
	}
	return nil
}
