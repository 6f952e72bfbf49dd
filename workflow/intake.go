package workflow

import (
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// Each begins a workflow with the records of a DataSet, once that is complete. A
// workflow takes up to 100,000 records, of 64 MiB together.
func Each[T any](records dataflow.DataSet[T], options ...dataflow.Option) Step[T] {
	in := build.Flow[T](records).Untimed()
	node := newNode(in.Env(), "Each", options, graph.Intake)
	in.Into(node, 0)
	return begin(node, func(_ *task.Context, take func(T) error) task.Instance {
		return task.Operator[T]{Push: func(batch task.Batch[T]) (err error) {
			for i := 0; i < len(batch.Records) && err == nil; i++ {
				err = take(batch.Records[i])
			}
			return err
		}}.Instance()
	})
}

// Range begins a workflow with the numbers from 0 up to n.
func Range(env *dataflow.Env, n int, options ...dataflow.Option) Step[int] {
	node := newNode((*build.Env)(env), "Range", options, graph.Intake)
	node.Parallelism, node.Records = 1, &graph.Records{Count: n}
	if node.Env.Fail(graph.CheckIntake(n, 0)); n < 0 {
		node.Env.Failf("a Range cannot have %d records", n)
	}
	return begin(node, func(_ *task.Context, take func(int) error) task.Instance {
		return task.Instance{Head: once(func() (err error) {
			for i := 0; i < n && err == nil; i++ {
				err = take(i)
			}
			return err
		})}
	})
}

// begin makes a node hand the records that it takes to the JobManager.
func begin[T any](node *build.Node, open func(c *task.Context, take func(T) error) task.Instance) Step[T] {
	flow := build.OutputOf[T](node, 0, false)
	node.Open = func(c *task.Context) (task.Instance, error) {
		out, records, size := flow.Output(c), 0, 0
		return open(c, func(record T) error {
			encoded, err := flow.Codec().Append(nil, &record)
			if records, size = records+1, size+len(encoded); err == nil {
				err = graph.CheckIntake(records, size)
			}
			if err != nil {
				return dataflow.Permanent(err)
			}
			c.Prepare(encoded)
			return out.Push(task.Batch[T]{Records: []T{record}}) // which only counts it
		}), nil
	}
	return Step[T]{flow, graph.Step{Intake: node.Number, Stride: 1}}
}
