package operators

import (
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// Indexed is a record and its number.
type Indexed[T any] struct {
	Index  int64
	Record T
}

// ZipWithIndex numbers the records from 0, without gaps, in order of their
// subtasks. After Sort, a record's number is its rank.
func ZipWithIndex[T any](in dataflow.DataSet[T], options ...dataflow.Option) dataflow.DataSet[Indexed[T]] {
	flow := build.Flow[T](in).Untimed()
	config := build.Configure(flow.Env(), "ZipWithIndex", options)
	if config.Parallelism > 1 && flow.Sorted() {
		flow.Env().Failf("%s would lose the order of its input with another Parallelism: give that to op.Sort", config.Name)
	}
	var counts build.Flow[Pair[int, int64]]
	counter, counted := build.Step(flow, build.Config{Name: config.Name + " (count)", Parallelism: config.Parallelism}, graph.NeedsEnd, func(c *task.Context, out *task.Output[T]) (task.Operator[T], error) {
		count, total := Pair[int, int64]{Key: c.Subtask()}, counts.Output(c)
		return task.Operator[T]{
			Push: func(batch task.Batch[T]) error {
				count.Value += int64(len(batch.Records))
				return out.Push(batch)
			},
			Handle: atEnd(c, func() error { return total.Push(task.Batch[Pair[int, int64]]{Records: []Pair[int, int64]{count}}) }),
		}, nil
	})
	counts = build.OutputOf[Pair[int, int64]](counter, counter.NextOutput(), false)
	all := NewBroadcastSet(dataflow.DataSet[Pair[int, int64]](counts))
	return MapWith(dataflow.DataSet[T](counted), func(s *dataflow.Subtask) (func(T) (Indexed[T], error), error) {
		var next int64
		bySubtask, err := all.Records(s)
		for _, count := range bySubtask {
			if count.Key < s.Index() {
				next += count.Value
			}
		}
		return func(record T) (Indexed[T], error) {
			next++
			return Indexed[T]{next - 1, record}, nil
		}, err
	}, withTraits(graph.NeedsEnd, Uses(all), dataflow.Name(config.Name))...)
}
