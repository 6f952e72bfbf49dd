package operators

import (
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/task"
)

// FlatMap turns each record into any number of others, which f passes to emit
// before it returns. If the job is failing, emit panics to end f: do not recover that.
func FlatMap[E dataflow.Extent, T, U any](in dataflow.Flow[E, T], f func(record T, emit func(U)), options ...dataflow.Option) dataflow.Flow[E, U] {
	return perRecord(in, "FlatMap", options, func(_ *dataflow.Subtask, out *task.Output[U]) (func(task.Batch[T]) error, error) {
		emitter := task.NewEmitter(out)
		return func(batch task.Batch[T]) error {
			emitter.From(batch.Split)
			for i := range batch.Records {
				if batch.Times != nil {
					emitter.At(batch.Times[i])
				}
				f(batch.Records[i], emitter.Emit)
			}
			return emitter.Flush()
		}, nil
	})
}

// FlatMapWith is FlatMap with a function made for each subtask, whose error fails the job.
func FlatMapWith[E dataflow.Extent, T, U any](in dataflow.Flow[E, T], open func(*dataflow.Subtask) (func(record T, emit func(U)) error, error), options ...dataflow.Option) dataflow.Flow[E, U] {
	return perRecord(in, "FlatMap", options, func(s *dataflow.Subtask, out *task.Output[U]) (func(task.Batch[T]) error, error) {
		f, err := open(s)
		emitter := task.NewEmitter(out)
		return func(batch task.Batch[T]) error {
			emitter.From(batch.Split)
			for i := range batch.Records {
				if batch.Times != nil {
					emitter.At(batch.Times[i])
				}
				if err := f(batch.Records[i], emitter.Emit); err != nil {
					return err
				}
			}
			return emitter.Flush()
		}, err
	})
}
