package task

import "github.com/sluice-engine/sluice/internal/spill"

// Side is an input that was complete before its operator started. It can be read any number of times.
type Side[T any] struct {
	Stored
	Read func(share Share, consume func(Batch[T]) error) error
}

// Stored is what is known of a Side before it is read.
type Stored interface {
	Measure(Share) spill.Volume
	// Invariant reports whether every round of the operator's loop has the same records.
	Invariant() bool
}

// Share is a part of a Side.
type Share uint8

// The shares. Only Own is to be had of an input whose role is not graph.Stored.
const (
	// Own is the records that were sent to the subtask.
	Own Share = iota
	// Whole is those of all subtasks.
	Whole
	// Even is as much of the whole as any other subtask gets, whatever the keys,
	// and mostly from one producer.
	Even
)

// Took counts records that the operator has read from a Side.
func (c *Context) Took(records int) { c.in.Add(int64(records)) }
