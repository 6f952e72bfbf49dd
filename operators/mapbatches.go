package operators

import (
	"slices"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// MapBatches gives f whole batches, for vector kernels and other work that is
// cheaper in bulk. The slice is f's to change until it returns. That takes a copy, which dataflow.ReadOnly spares.
// Where batches begin and end is up to the engine.
//
// If f emits as many records as it was given, each has the event time of the
// record that was given in its place, so f must keep their order. Otherwise all
// have the batch's latest.
func MapBatches[E dataflow.Extent, T, U any](in dataflow.Flow[E, T], f func(batch []T, emit func(U)), options ...dataflow.Option) dataflow.Flow[E, U] {
	return MapBatchesWith(in, same(func(batch []T, emit func(U)) error {
		f(batch, emit)
		return nil
	}), options...)
}

// MapBatchesWith is MapBatches with a function made for each subtask, whose error fails the job.
func MapBatchesWith[E dataflow.Extent, T, U any](in dataflow.Flow[E, T], open func(*dataflow.Subtask) (func(batch []T, emit func(U)) error, error), options ...dataflow.Option) dataflow.Flow[E, U] {
	return perRecord(in, "MapBatches", options, func(s *dataflow.Subtask, out *task.Output[U]) (func(task.Batch[T]) error, error) {
		f, err := open(s)
		var lent []T
		var results []U
		emit := func(result U) { results = append(results, result) }
		var times []int64
		readOnly := contextOf(s).Node.Is(graph.ReadOnly)
		return func(batch task.Batch[T]) error {
			given := batch.Records
			if results = results[:0]; !readOnly {
				lent = append(lent[:0], given...)
				given = lent
			}
			if err := f(given, emit); err != nil {
				return err
			}
			made := task.With(batch, results)
			if len(results) != len(given) && batch.Times != nil {
				times = task.Resize(times, len(results))
				latest := slices.Max(batch.Times)
				for i := range times {
					times[i] = latest
				}
				made.Times = times
			}
			for from, until := 0, 0; from < len(results); from = until {
				until = min(len(results), from+out.Limit())
				if err := out.Push(made.Slice(from, until)); err != nil {
					return err
				}
			}
			return nil
		}, err
	})
}
