package operators

import (
	"errors"
	"iter"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

var errAbandoned = errors.New("the task has ended before its input")

// MapPartition calls f once in each subtask, even one with no records, to read
// them as they come. They can be read once. If the job is failing, reading or
// emitting panics to end f: do not recover that.
func MapPartition[T, U any](in dataflow.DataSet[T], f func(s *dataflow.Subtask, records iter.Seq[T], emit func(U)) error, options ...dataflow.Option) dataflow.DataSet[U] {
	flow := build.Flow[T](in).Untimed()
	config, used := configure(flow.Env(), "MapPartition", options)
	node, out := build.Step(flow, config, graph.NeedsEnd, func(c *task.Context, out *task.Output[U]) (task.Operator[T], error) {
		p, emitter := &partitionReader[T]{}, task.NewEmitter(out)
		// F runs as a coroutine, which gives way whenever it has used up a batch.
		var resume func() (struct{}, bool)
		var failure error
		c.OnStart(func() error {
			var stop func()
			resume, stop = iter.Pull(func(wait func(struct{}) bool) {
				p.wait = wait
				failure = task.Guard(func() error { return f(subtaskOf(c), p.all, emitter.Emit) })
			})
			c.Defer(func() error {
				stop()
				return nil
			})
			return nil
		})
		return task.Operator[T]{
			Push: func(batch task.Batch[T]) error {
				p.batch = batch.Records
				resume()
				return failure
			},
			Handle: atEnd(c, func() error {
				p.batch, p.ended = nil, true
				if resume(); failure != nil {
					return failure
				}
				return emitter.Flush()
			}),
		}, nil
	})
	used.attach(host{node: node})
	return dataflow.DataSet[U](out)
}

// partitionReader turns the batches that are pushed into records that are pulled.
type partitionReader[T any] struct {
	batch []T
	ended bool
	wait  func(struct{}) bool
}

func (p *partitionReader[T]) all(yield func(T) bool) {
	for {
		for len(p.batch) > 0 {
			record := p.batch[0]
			if p.batch = p.batch[1:]; !yield(record) {
				return
			}
		}
		if p.ended {
			return
		}
		if !p.wait(struct{}{}) {
			task.Must(errAbandoned)
		}
	}
}
