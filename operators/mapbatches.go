package operators

import (
	"slices"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/task"
)

// MapBatches gives f whole batches, for vector kernels and other work that is
// cheaper in bulk. The slice is f's to change until it returns.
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
		emitter := task.NewEmitter(out)
		return func(batch task.Batch[T]) error {
			lent, results = append(lent[:0], batch.Records...), results[:0]
			if err := f(lent, emit); err != nil {
				return err
			}
			if len(results) == len(batch.Records) {
				return out.Push(task.With(batch, results))
			}
			if emitter.From(batch.Split); batch.Times != nil {
				emitter.At(slices.Max(batch.Times))
			}
			for _, result := range results {
				emitter.Emit(result)
			}
			return emitter.Flush()
		}, err
	})
}
