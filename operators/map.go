package operators

import (
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// Map turns each record into another.
func Map[E dataflow.Extent, T, U any](in dataflow.Flow[E, T], f func(T) U, options ...dataflow.Option) dataflow.Flow[E, U] {
	return mapSlices(in, "Map", options, func(*dataflow.Subtask) (func([]T, []U) error, error) {
		return func(records []T, mapped []U) error {
			for i := range records {
				mapped[i] = f(records[i])
			}
			return nil
		}, nil
	})
}

// TryMap is Map with a function whose error fails the job.
func TryMap[E dataflow.Extent, T, U any](in dataflow.Flow[E, T], f func(T) (U, error), options ...dataflow.Option) dataflow.Flow[E, U] {
	return MapWith(in, same(f), options...)
}

// MapWith is TryMap with a function made for each subtask.
func MapWith[E dataflow.Extent, T, U any](in dataflow.Flow[E, T], open func(*dataflow.Subtask) (func(T) (U, error), error), options ...dataflow.Option) dataflow.Flow[E, U] {
	return mapSlices(in, "Map", options, func(s *dataflow.Subtask) (func([]T, []U) error, error) {
		f, err := open(s)
		return func(records []T, mapped []U) (err error) {
			for i := range records {
				if mapped[i], err = f(records[i]); err != nil {
					return err
				}
			}
			return nil
		}, err
	})
}

// MapValues turns the Value of each pair into another. The pairs stay partitioned as ByKey knows them to be.
func MapValues[E dataflow.Extent, K, V, W any](in dataflow.Flow[E, Pair[K, V]], f func(V) W, options ...dataflow.Option) dataflow.Flow[E, Pair[K, W]] {
	return MapValuesWith(in, same(func(value V) (W, error) { return f(value), nil }), options...)
}

// MapValuesWith is MapValues with a function made for each subtask, whose error fails the job.
func MapValuesWith[E dataflow.Extent, K, V, W any](in dataflow.Flow[E, Pair[K, V]], open func(*dataflow.Subtask) (func(V) (W, error), error), options ...dataflow.Option) dataflow.Flow[E, Pair[K, W]] {
	return mapSlices(in, "MapValues", withTraits(graph.KeepsKeys, options...), func(s *dataflow.Subtask) (func([]Pair[K, V], []Pair[K, W]) error, error) {
		f, err := open(s)
		return func(pairs []Pair[K, V], mapped []Pair[K, W]) error {
			for i := range pairs {
				value, err := f(pairs[i].Value)
				if err != nil {
					return err
				}
				mapped[i] = Pair[K, W]{pairs[i].Key, value}
			}
			return nil
		}, err
	})
}

// mapSlices maps as many records at a time as make one batch of results.
func mapSlices[E dataflow.Extent, T, U any](in dataflow.Flow[E, T], name string, options []dataflow.Option, open func(*dataflow.Subtask) (func([]T, []U) error, error)) dataflow.Flow[E, U] {
	return perRecord(in, name, options, func(s *dataflow.Subtask, out *task.Output[U]) (func(task.Batch[T]) error, error) {
		f, err := open(s)
		var mapped []U
		return func(batch task.Batch[T]) error {
			for from := 0; from < len(batch.Records); from += len(mapped) {
				part := batch.Slice(from, min(len(batch.Records), from+out.Limit()))
				mapped = task.Resize(mapped, len(part.Records))
				if err := f(part.Records, mapped); err != nil {
					return err
				}
				if err := out.Push(task.With(part, mapped)); err != nil {
					return err
				}
			}
			return nil
		}, err
	})
}
