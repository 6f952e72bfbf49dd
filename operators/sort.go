package operators

import (
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/exchange"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/spill"
	"github.com/sluice-engine/sluice/internal/task"
)

const (
	// maxRun bounds a sorted run where memory is plentiful: a longer one is slower for each record.
	maxRun = 64 << 20
	// samplesPerRange is how many blocks there are at least, for each range that they are cut into.
	samplesPerRange = 64
)

// Sort orders a DataSet across its subtasks: each has its records in order, and
// all of them before the next subtask's. Part files taken by name, standard
// output and Collect keep that order, through Map, Filter, FlatMap and the like.
// Records that the order takes for equal go to one subtask, in no particular order.
func Sort[T any](in dataflow.DataSet[T], order Order[T], options ...dataflow.Option) dataflow.DataSet[T] {
	return sortAll(build.Flow[T](in), "Sort", order, options)
}

// sortAll sorts before it shuffles, so that a record is stored once: producers
// store sorted runs, and each consumer merges its range of keys from all of them.
func sortAll[T any](in build.Flow[T], name string, order Order[T], options []dataflow.Option) dataflow.DataSet[T] {
	env := in.Env()
	config := build.Configure(env, name, options)
	env.Fail(order.invalid)
	var merge *build.Node
	_, runs := build.Step(in.Untimed(), config.Before("runs"), graph.NeedsEnd|graph.Spills|graph.ReadOnly, func(c *task.Context, out *task.Output[exchange.RunBlock]) (task.Operator[T], error) {
		s, one := newSorter(c, in.Codec(), c.Allowance(1)), make([]exchange.RunBlock, 1)
		s.ExportTo(spill.Export{MaxRun: maxRun, Samples: samplesPerRange * max(1, merge.Parallelism/c.Node.Parallelism), Block: func(block []byte, label string, startsRun bool) error {
			one[0] = exchange.RunBlock{Entries: block, Label: label, StartsRun: startsRun}
			return out.Push(task.Batch[exchange.RunBlock]{Records: one})
		}})
		return task.Operator[T]{Push: func(batch task.Batch[T]) error { return s.addAll(batch.Records, order) }, Handle: atEnd(c, s.ExportRest)}, nil
	})
	merge = build.NewNode(env, config, graph.NeedsEnd|graph.Spills)
	merge.Sorted = true
	input, sorted := build.RunsInto(runs, merge), build.OutputOf[T](merge, 0, false)
	merge.Open = func(c *task.Context) (task.Instance, error) {
		s, out := newSorter(c, in.Codec(), c.Allowance(1)), sorted.Output(c)
		return task.Instance{Handle: atEnd(c, func() error {
			for _, run := range spill.Range(c.Sides[input].(func() []spill.ExportedRun)(), c.Subtask(), c.Node.Parallelism) {
				s.AddRun(run)
			}
			for {
				if err := s.read(false); err != nil || len(s.records) == 0 {
					return err
				}
				c.Took(len(s.records))
				if err := out.Push(task.Batch[T]{Records: s.records}); err != nil {
					return err
				}
			}
		})}, nil
	}
	return dataflow.DataSet[T](sorted)
}
