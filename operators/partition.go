package operators

import (
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
)

// Union is the records of all the flows. It has event time if they all have.
func Union[E dataflow.Extent, T any](first dataflow.Flow[E, T], others ...dataflow.Flow[E, T]) dataflow.Flow[E, T] {
	all := build.Flow[T](first)
	for _, other := range others {
		all = all.Union(build.Flow[T](other))
	}
	return dataflow.Flow[E, T](all)
}

// Rebalance deals the records evenly among the next operator's subtasks.
func Rebalance[E dataflow.Extent, T any](in dataflow.Flow[E, T]) dataflow.Flow[E, T] {
	return dataflow.Flow[E, T](build.Flow[T](in).Partitioned(graph.Rebalance))
}

// Broadcast gives every record to each of the next operator's subtasks.
func Broadcast[E dataflow.Extent, T any](in dataflow.Flow[E, T]) dataflow.Flow[E, T] {
	return dataflow.Flow[E, T](build.Flow[T](in).Partitioned(graph.Broadcast))
}
