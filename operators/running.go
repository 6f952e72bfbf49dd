package operators

import (
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
)

// RunningAggregate gives, for each record, the result over its key's records up
// to it. Records with event time are taken InTimeOrder, unless InArrivalOrder is set.
func RunningAggregate[E dataflow.Extent, K, T, A, R any](in Keyed[E, K, T], aggregator Aggregator[T, A, R], options ...dataflow.Option) dataflow.Flow[E, Pair[K, R]] {
	return dataflow.Flow[E, Pair[K, R]](running(in.keyed, "RunningAggregate", aggregator, options))
}

// RunningReduce is RunningAggregate with Reducing. Combine is given the result so far first.
func RunningReduce[E dataflow.Extent, K, T any](in Keyed[E, K, T], combine func(a, b T) T, options ...dataflow.Option) dataflow.Flow[E, Pair[K, T]] {
	return dataflow.Flow[E, Pair[K, T]](running(in.keyed, "RunningReduce", Reducing(combine), options))
}

func running[K, T, A, R any](in keyed[K, T], name string, aggregator Aggregator[T, A, R], options []dataflow.Option) build.Flow[Pair[K, R]] {
	in.flow.Env().Fail(aggregator.check())
	p := orderedProcess[K, T, Pair[K, R]](in, "running", name, options)
	accumulators, soFar := build.CodecOf[A](p.node.Env, "accumulators of type"), NewValueState[A]("so far")
	p.use(soFar)
	return p.run(func(c *Context[K, Pair[K, R]]) (Processor[K, T, Pair[K, R]], error) {
		cells := soFar.of(c)
		return Processor[K, T, Pair[K, R]]{OnRecord: func(c *Context[K, Pair[K, R]], record T) error {
			accumulator := cells.edit()
			aggregator.Add(accumulator, record)
			c.Emit(Pair[K, R]{c.key, aggregator.Result(copyOf(accumulators, *accumulator))})
			return nil
		}}, nil
	})
}

// Deduplicate keeps the first record of each key, and drops the others until
// timeToLive after it, or for ever if that is 0. The time is as for TimeToLive.
// Records with event time are taken InTimeOrder, unless InArrivalOrder is set.
func Deduplicate[E dataflow.Extent, K, T any](in Keyed[E, K, T], timeToLive time.Duration, options ...dataflow.Option) dataflow.Flow[E, T] {
	p := orderedProcess[K, T, T](in.keyed, "deduplicate", "Deduplicate", options)
	seen := NewValueState[struct{}]("seen", TimeToLive(timeToLive))
	p.use(seen)
	return dataflow.Flow[E, T](p.run(func(c *Context[K, T]) (Processor[K, T, T], error) {
		cells := seen.of(c)
		return Processor[K, T, T]{OnRecord: func(c *Context[K, T], record T) error {
			if cells.find() == nil {
				cells.edit()
				c.Emit(record)
			}
			return nil
		}}, nil
	}))
}

// orderedProcess adds a process function whose result depends on the order of its records.
func orderedProcess[K, T, O any](in keyed[K, T], kind, name string, options []dataflow.Option) *process[K, T, O] {
	var order order
	config := build.Configure(in.flow.Env(), name, build.Apply(&order, options))
	return newProcess[K, T, O](kind, config, order != byArrival, in)
}
