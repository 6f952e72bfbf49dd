package task

import (
	"slices"
	"sync/atomic"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/graph"
)

const (
	// firstLimit keeps the first batch small, since its records' size is unknown.
	firstLimit = 4
	// sampleSize is how many of a batch's records are measured to set the limit.
	sampleSize = 16
	// lookEvery is how many records an Emitter takes for each that it measures.
	lookEvery = 32
)

// Output is one output of an operator.
type Output[T any] struct {
	owner    *Context
	codec    *codec.Codec[T]
	count    func([]T) int64
	records  *atomic.Int64
	branches []branch[T]
	copies   []T
	limit    int
}

type branch[T any] struct {
	push       func(Batch[T]) error
	copied     bool
	keepsSplit bool
}

// NewOutput returns an operator's output of that number.
//
//go:noinline
func NewOutput[T any](c *Context, output int, records *codec.Codec[T]) *Output[T] {
	o := &Output[T]{owner: c, codec: records, records: c.countOf(output), count: rowCounter[T](c.Node.Is(graph.Source)), limit: min(firstLimit, c.Task.BatchSize)}
	links := slices.DeleteFunc(slices.Clone(c.links), func(l link) bool { return l.output != output })
	shared := slices.ContainsFunc(links, func(l link) bool { return l.readOnly })
	for i, l := range links {
		b := branch[T]{push: l.push.(func(Batch[T]) error)}
		if l.next != nil {
			b.push, b.keepsSplit = enter(l.next, b.push), l.next.Node.SeesSplits
		}
		// The originals go to the branches that only read, or else to the last.
		b.copied = records.Mutable() && !l.readOnly && (shared || i < len(links)-1)
		o.branches = append(o.branches, b)
	}
	return o
}

// Codec is that of the output's records.
func (o *Output[T]) Codec() *codec.Codec[T] { return o.codec }

// Limit is how many records the next batch should have at most, going by the
// size of those before.
func (o *Output[T]) Limit() int { return o.limit }

// Push passes a batch on.
func (o *Output[T]) Push(batch Batch[T]) error {
	n := len(batch.Records)
	if n == 0 {
		return nil
	}
	o.records.Add(o.count(batch.Records))
	sample := batch.Records[max(0, n-sampleSize):]
	fit := MaxBatchBytes * len(sample) / max(1, o.codec.Size(sample))
	o.limit = max(1, min(fit, 16*o.limit, o.owner.Task.BatchSize))

	for _, b := range o.branches {
		next := batch
		if !b.keepsSplit {
			next.Split = 0
		}
		if b.copied {
			o.copies = Resize(o.copies, n)
			if err := o.codec.Clone(o.copies, batch.Records); err != nil {
				return err
			}
			next.Records = o.copies
		}
		if err := b.push(next); err != nil {
			return err
		}
	}
	return nil
}

// Resize returns a scratch slice of length n, reusing s if it is large enough.
func Resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Emitter gathers single records into batches for an Output.
type Emitter[T any] struct {
	// Emit adds a record at the time last set. It has no error to return, so
	// that user code can be given it: a failure further down unwinds the task.
	Emit func(T)

	output *Output[T]
	batch  Batch[T]
	timed  bool
	time   int64
	// lookAt is the batch's length at which it is next asked whether it is full.
	lookAt int
}

// NewEmitter returns an Emitter whose records have no time until At is called.
func NewEmitter[T any](output *Output[T]) *Emitter[T] {
	e := &Emitter[T]{output: output}
	e.Emit = func(record T) {
		e.batch.Records = append(e.batch.Records, record)
		if len(e.batch.Records) >= e.lookAt {
			e.look()
		}
	}
	return e
}

// look ends a batch at its limit, or sooner if its records have grown since that was set.
func (e *Emitter[T]) look() {
	n := len(e.batch.Records)
	if n >= e.output.limit || e.output.codec.Size(e.batch.Records[n-1:]) > 8*MaxBatchBytes/n {
		Must(e.Flush())
		return
	}
	e.lookAt = min(n+lookEvery, e.output.limit)
}

// At sets the time of the records emitted from now on.
func (e *Emitter[T]) At(time int64) {
	e.stamp()
	e.timed, e.time = true, time
}

// From sets the split of the batches to come. The Emitter must be empty.
func (e *Emitter[T]) From(split int) { e.batch.Split = split }

func (e *Emitter[T]) stamp() {
	for e.timed && len(e.batch.Times) < len(e.batch.Records) {
		e.batch.Times = append(e.batch.Times, e.time)
	}
}

// Flush pushes what has been emitted.
func (e *Emitter[T]) Flush() error {
	e.stamp()
	batch := e.batch
	e.batch.Records, e.batch.Times, e.lookAt = batch.Records[:0], batch.Times[:0], 0
	return e.output.Push(batch)
}
