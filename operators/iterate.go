package operators

import (
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/task"
)

// Iterate applies step to a DataSet so many times. Step is called once, while
// the job is built, to describe a round. Any DataSet from outside that the round
// reads is computed once and cached.
func Iterate[T any](initial dataflow.DataSet[T], rounds int, step func(current dataflow.DataSet[T]) dataflow.DataSet[T], options ...dataflow.Option) dataflow.DataSet[T] {
	return iterate(initial, rounds, options, func(current build.Flow[T]) (build.Flow[T], *build.Node) {
		return build.Flow[T](step(dataflow.DataSet[T](current))), nil
	})
}

// IterateWhile is Iterate with a test of convergence: it stops early after a
// round whose second result, the work that is still unsettled, is empty.
func IterateWhile[T, U any](initial dataflow.DataSet[T], maxRounds int, step func(current dataflow.DataSet[T]) (next dataflow.DataSet[T], unsettled dataflow.DataSet[U]), options ...dataflow.Option) dataflow.DataSet[T] {
	return iterate(initial, maxRounds, options, func(current build.Flow[T]) (build.Flow[T], *build.Node) {
		next, unsettled := step(dataflow.DataSet[T](current))
		// The scheduler goes by how many records this node is given.
		while, _ := build.Step(build.Flow[U](unsettled), build.Config{Name: "While"}, 0, func(*task.Context, *task.Output[struct{}]) (task.Operator[U], error) {
			return task.Operator[U]{Push: func(task.Batch[U]) error { return nil }}, nil
		})
		return build.Flow[T](next), while
	})
}

func iterate[T any](initial dataflow.DataSet[T], rounds int, options []dataflow.Option, step func(build.Flow[T]) (build.Flow[T], *build.Node)) dataflow.DataSet[T] {
	flow := build.Flow[T](initial)
	config := build.Configure(flow.Env(), "Iterate", options)
	if rounds < 0 {
		flow.Env().Failf("an iteration cannot have %d rounds", rounds)
	}
	if rounds <= 0 {
		return initial
	}
	return dataflow.DataSet[T](build.Loop(flow, config, rounds, step))
}
