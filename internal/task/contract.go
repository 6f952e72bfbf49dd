// Package task is the contract that operators are written to, and the loop
// that runs a chain of them on one goroutine.
//
// An operator sees, in this order:
//
//	(batch | Watermark | Barrier | Flush | split event)* End
//
// It passes on every event, after whatever records the event makes it emit.
// Watermarks only rise. Only streaming operators see Barrier and Flush, and
// Watermark unless they close early. End stands for a last watermark at the end of time.
package task

import "github.com/sluice-engine/sluice/internal/control"

// MaxBatchBytes is about the most that a batch holds, unless it is one record.
const MaxBatchBytes = 256 << 10

// Batch is some records in order. Its slices are lent for the call and must
// not be written to. The records themselves may be kept.
type Batch[T any] struct {
	Records []T
	// Times is nil, or the event time of each record.
	Times []int64
	// Split is the split or input channel that the records are from, for
	// operators on the way from a chain's head to an event-time operator.
	Split int
}

// Slice is the part of a batch from one record up to another.
func (b Batch[T]) Slice(from, to int) Batch[T] {
	b.Records = b.Records[from:to]
	if b.Times != nil {
		b.Times = b.Times[from:to]
	}
	return b
}

// With is a batch of other records, one for each of b's, at the same times.
func With[T, U any](b Batch[T], records []U) Batch[U] {
	return Batch[U]{Records: records, Times: b.Times, Split: b.Split}
}

// Event travels in band, between batches.
type Event struct {
	Kind  EventKind
	Value int64
	// Whole is set on a Barrier across which sinks must leave nothing open.
	Whole bool
}

// EventKind says what an Event and its Value mean.
type EventKind uint8

// The kinds of event. Flush and the split events never leave their chain.
const (
	// Watermark promises no more records at or before Value.
	Watermark EventKind = iota + 1
	// Barrier divides the records before checkpoint Value from those after.
	Barrier
	// Flush asks for partial batches to be sent on.
	Flush
	// End follows the last record.
	End

	// SplitAdded says that split Value exists, and so holds event time back.
	SplitAdded
	// SplitPeeked says that the split's next batches only show its time. The
	// event-time operator keeps them until SplitResumed.
	SplitPeeked
	// SplitResumed says that the split is being read in earnest.
	SplitResumed
	// SplitDone says that the split has no more records.
	SplitDone
	// SplitsIdled says that the source has marked some splits as idle.
	SplitsIdled
	// SplitFloor gives the watermark to take while no split is active.
	SplitFloor
)

// Operator is one subtask of an operator with one input.
type Operator[T any] struct {
	Push func(Batch[T]) error
	// Handle, if set, takes the place of Context.Forward.
	Handle func(Event) error
}

// Instance is one subtask of any operator, with its types erased.
type Instance struct {
	// Inputs holds a func(Batch[T]) error for each input.
	Inputs []any
	// Handle, if set, takes the place of Context.Forward.
	Handle func(Event) error
	// Head is set by a source.
	Head Head
}

// Instance erases the operator's type.
func (o Operator[T]) Instance() Instance {
	return Instance{Inputs: []any{o.Push}, Handle: o.Handle}
}

// Head feeds a chain: it is a source or the chain's input gate.
type Head interface {
	// Step does a small piece of work, about a batch. After it has returned Dry
	// it calls Task.Wake when there is more to do.
	Step() (Progress, error)
}

// Source is the Head of a streaming chain that reads splits.
type Source interface {
	Head
	// Obey carries out AddSplits, InjectBarrier, ShareTime or EndInput.
	Obey(control.Action) error
	// Save fills in the unfinished splits, at their positions.
	Save(*control.State) error
}

// Progress is what came of a Step.
type Progress uint8

// The outcomes of a Step.
const (
	Worked Progress = iota
	Dry
	Ended
)
