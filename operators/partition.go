package operators

import (
	"fmt"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/exchange"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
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

// PartitionByKey sends all the records of a key to one subtask.
func PartitionByKey[E dataflow.Extent, K, T any](in Keyed[E, K, T], options ...dataflow.Option) dataflow.Flow[E, T] {
	node := build.NewNode(in.flow.Env(), build.Configure(in.flow.Env(), "PartitionByKey", options), graph.PerRecord|graph.KeepsKeys)
	routeInto(in.keyed, node, 0)
	return dataflow.Flow[E, T](build.Relay[T](node, in.flow.Timed()))
}

// PartitionByRange gives each subtask about as many bytes of records, all of them before
// the next subtask's in the order. Unlike Sort, it promises no order within a subtask.
func PartitionByRange[T any](in dataflow.DataSet[T], order Order[T], options ...dataflow.Option) dataflow.DataSet[T] {
	return sortAll(build.Flow[T](in), "PartitionByRange", order, options)
}

// PartitionBy sends each record to the subtask that pick returns, from 0 to subtasks-1.
func PartitionBy[E dataflow.Extent, T any](in dataflow.Flow[E, T], pick func(record T, subtasks int) int, options ...dataflow.Option) dataflow.Flow[E, T] {
	flow := build.Flow[T](in)
	node := build.NewNode(flow.Env(), build.Configure(flow.Env(), "PartitionBy", options), graph.PerRecord)
	build.RouteInto(flow, node, 0, exchange.Routing[T]{New: func(subtasks int) exchange.Route[T] {
		return func(records []T, consumers []int32) {
			for i := range records {
				picked := pick(records[i], subtasks)
				if picked < 0 || picked >= subtasks {
					task.Must(dataflow.Permanent(fmt.Errorf("%s picked subtask %d, and has subtasks 0 to %d", &node.Node, picked, subtasks-1)))
				}
				consumers[i] = int32(picked)
			}
		}
	}})
	return dataflow.Flow[E, T](build.Relay[T](node, flow.Timed()))
}
