package coordinator

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/internal/checkpoint"
	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/state"
)

const dropped = "dropped"

// Fate is what a restore does with one state, or with all of an operator's.
type Fate struct {
	// ID is as --drop-state takes it.
	ID, Operator string
	Verdict      string
}

// Preview says what a start from Restore would do with each state, and why it would be refused. It changes nothing.
func (c *Coordinator) Preview(ctx context.Context) ([]Fate, error) {
	from, err := c.readRestore(ctx)
	if err != nil {
		return nil, err
	}
	r, err := c.fit(ctx, from, false)
	// A job that is running removes the files of its older checkpoints.
	for tries := 0; err != nil && r.refusals == nil && tries < 3; tries++ {
		newer, other := c.readRestore(ctx)
		if other != nil || newer.Path() == from.Path() {
			break
		}
		from = newer
		r, err = c.fit(ctx, from, false)
	}
	for _, node := range c.Program.Nodes {
		id := c.Program.Plan.Nodes[node.Number].ID
		for _, table := range node.Tables {
			known := func(f Fate) bool { return f.ID == id || f.ID == id+"/"+table.Name }
			if c.Program.Plan.Nodes[node.Number].Streaming && !slices.ContainsFunc(r.fates, known) {
				r.fates = append(r.fates, Fate{id + "/" + table.Name, node.Name, "new: starts empty"})
			}
		}
	}
	return r.fates, err
}

// refuse notes a reason why the checkpoint does not fit.
func (r *restored) refuse(id, operator string, cause error) {
	r.fates, r.refusals = append(r.fates, Fate{id, operator, "refused"}), append(r.refusals, cause)
}

// verdictOnDropped warns of a source, such as history, that is dropped before its end.
func verdictOnDropped(stored checkpoint.Operator) string {
	unread := 0
	for _, subtask := range stored.Subtasks {
		unread += len(subtask.Splits)
	}
	if unread == 0 {
		return dropped
	}
	return fmt.Sprintf("%s (splits not read to their end: %d)", dropped, unread)
}

func verdictOn(stored checkpoint.Operator, table control.Table, now state.Declaration) string {
	var before codec.Schema
	_ = json.Unmarshal(table.Value, &before) // a decoder has been made from it
	added, lost := new(now.Values.Schema()).Changes(&before)
	var changes []string
	if len(added) > 0 {
		changes = append(changes, "adds "+strings.Join(added, ", "))
	}
	if len(lost) > 0 {
		changes = append(changes, "drops "+strings.Join(lost, ", "))
	}
	verdict := "restored"
	if changes != nil {
		verdict = "migrated: " + strings.Join(changes, "; ")
	}
	if entries := stored.Entries(table.Name); entries > 0 {
		verdict += fmt.Sprintf(" (stored entries: %d)", entries)
	}
	return verdict
}
