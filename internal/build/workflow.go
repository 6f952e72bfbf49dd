package build

import (
	"time"

	"github.com/sluice-engine/sluice/internal/exchange"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// Fetch gives a task of a workflow's step its value from one input, if that has any.
type Fetch[T any] func(*task.Context) (value T, found bool, err error)

// Node is the operator whose output a flow from OutputOf is.
func (f Flow[T]) Node() *Node { return f.parts[0].node }

// FeedStep makes the records of an intake, or the results of a step, an input of a step.
//
//go:noinline
func FeedStep[T any](f Flow[T], n *Node) Fetch[T] {
	partitioning := graph.SameRecord
	if f.Node() == n {
		partitioning = graph.Previous
	} else if f.Node().Is(graph.Intake) {
		partitioning = graph.Dealt
	}
	input, edge := n.nextSide(), len(n.Env.edges)
	f.parts.partitioned(partitioning).connect(n, input, graph.Side, graph.NoKey, exchange.NewEdge(f.codec, nil))
	return func(c *task.Context) (value T, found bool, err error) {
		if partitioning == graph.Dealt {
			_, err = f.codec.Decode(c.Task.Spec.Record, &value)
			return value, true, err
		}
		defer c.Task.NoteFetching(edge, time.Now())
		err = c.Sides[input].(task.Side[T]).Read(task.Own, func(batch task.Batch[T]) error {
			value, found = batch.Records[0], true
			return nil
		})
		return value, found, err
	}
}
