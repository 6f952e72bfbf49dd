package operators

import (
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// Filter keeps the records for which keep is true.
func Filter[E dataflow.Extent, T any](in dataflow.Flow[E, T], keep func(T) bool, options ...dataflow.Option) dataflow.Flow[E, T] {
	return perRecord(in, "Filter", withTraits(graph.KeepsKeys, options...), func(_ *dataflow.Subtask, out *task.Output[T]) (func(task.Batch[T]) error, error) {
		return filtering(out, keep), nil
	})
}

func filtering[T any](out *task.Output[T], keep func(T) bool) func(task.Batch[T]) error {
	var records []T
	var times []int64
	return func(batch task.Batch[T]) error {
		records, times = records[:0], times[:0]
		for i := range batch.Records {
			if keep(batch.Records[i]) {
				if records = append(records, batch.Records[i]); batch.Times != nil {
					times = append(times, batch.Times[i])
				}
			}
		}
		if batch.Records = records; batch.Times != nil {
			batch.Times = times
		}
		return out.Push(batch)
	}
}
