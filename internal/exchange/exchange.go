// Package exchange moves batches and events between tasks.
//
// Each producer subtask has a channel to each consumer subtask that it feeds.
// A pipelined channel is a short queue, whose length is the producer's credit:
// a full one makes it wait. A blocking channel is a list in a Store, in memory
// or on disk, complete before its consumer starts. Either way a Writer fills it and a Gate reads it,
// and a message holds its records either typed or encoded. A Network carries
// both kinds between workers.
package exchange

import (
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// Message is one event, or one batch in one of three forms.
type Message struct {
	Event task.Event

	typed *buffer
	frame []byte
	// spilled is a block of frames, each led by its length.
	spilled *piece

	// records and bytes are the batch's, as it is when typed.
	records, bytes int
	// earliest is the lowest time in a batch of a blocking edge that has times.
	earliest int64
	// run is set if frame is a block of a sorted run, and is lent.
	run *runLabel
}

// Outlet is a producer's end of a channel.
type Outlet interface {
	Send(Message) error
}

// Inlet is a consumer's end of a channel.
type Inlet interface {
	// Poll returns the next message if there is one now.
	Poll() (Message, bool)
}

// Route picks the consumer of each record, for a hash edge.
type Route[T any] func(records []T, consumers []int32)

// Routing picks the subtask that each record goes to.
type Routing[T any] struct {
	// New makes one producer's Route to so many consumers.
	New func(consumers int) Route[T]
	// Key is graph.NoKey for a route of the user's own. Any other has Spell, which gives a record's key as text.
	Key   graph.Key
	Spell func(T) string
}

// Edge is the typed code of a graph edge.
type Edge interface {
	// Writer returns the operator that feeds the outlets, one for each consumer.
	Writer(producer *task.Context, settings Settings, outlets []Outlet) task.Instance
	// Receiver returns what passes a message's batch to an input of a chain's head.
	Receiver(consumer *task.Context, settings Settings, input int) Receiver
	// Side returns what an operator reads a stored input through.
	Side(settings Settings, input *Input) any
}

// Receiver takes a message that holds a batch, and the channel it came on.
type Receiver func(message Message, channel int) error

// Settings are what the plan and the job say about an edge.
type Settings struct {
	// Edge is its number in the plan.
	Edge         int
	Partitioning graph.Partitioning
	Blocking     bool
	// Timed is set if times and watermarks cross the edge.
	Timed bool
	// ReadOnly is set if the consumer leaves records as they are.
	ReadOnly bool
	// Wire encodes every batch, as a network would need.
	Wire bool
}

// rereads reports whether a message may be read more than once.
func (s Settings) rereads() bool { return s.Blocking || s.Partitioning == graph.Broadcast }

// encodes reports whether batches must be encoded: where several readers could
// see each other's changes, and where kept strings would pin the blocks they
// were cut from.
func (s Settings) encodes(mutable, hasStrings bool) bool {
	return s.Wire || s.rereads() && mutable && !s.ReadOnly || s.Blocking && hasStrings
}
