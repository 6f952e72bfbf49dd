package dataflow

import (
	"context"
	"log/slog"

	"github.com/sluice-engine/sluice/internal/build"
)

// Coordinator is what a source or sink sees of the one process that lists a
// job's input and commits its output.
type Coordinator build.Call

func (c *Coordinator) call() build.CallInfo { return (*build.Call)(c).Info() }

// Context is done when the work is no longer wanted.
func (c *Coordinator) Context() context.Context { return c.call().Context }

// Parallelism is how many subtasks the source or sink has.
func (c *Coordinator) Parallelism() int { return c.call().Node.Parallelism }

// Streaming reports whether the source or sink runs in streaming mode.
func (c *Coordinator) Streaming() bool { return c.call().Node.Streaming }

// Run identifies the current run.
func (c *Coordinator) Run() RunID { return RunID(c.call().Run) }

// Resumed reports whether the run goes on from a checkpoint or savepoint.
func (c *Coordinator) Resumed() bool { return len(c.call().Lineage) > 0 }

// Lineage ends with the checkpoint that the run goes on from. Before it stand,
// oldest first, the savepoints of earlier jobs that this one descends from. A
// destination that one of those jobs has committed a later checkpoint to already
// holds output that this run would repeat.
func (c *Coordinator) Lineage() (lineage []CheckpointID) {
	for _, id := range c.call().Lineage {
		lineage = append(lineage, CheckpointID(id))
	}
	return lineage
}

// Taken reports whether the job has taken the splits of this version of an
// input. A source need not cut such an input again: listing one split with its
// Input and Version is enough.
func (c *Coordinator) Taken(input, version string) bool {
	taken, ok := c.call().Taken[input]
	return ok && taken == version
}

// Listed reports whether the source's Splits has been called before, in this run
// or in one that it goes on from. An input that is not Taken is then a new one.
func (c *Coordinator) Listed() bool { return c.call().Listed }

// Logger names the source or sink in what it logs.
func (c *Coordinator) Logger() *slog.Logger { return c.call().Logger }
