package operators

import (
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
)

// Iterate applies step to a DataSet so many times. Step is called once, while
// the job is built, to describe a round. Any DataSet from outside that the round
// reads is computed once and cached.
func Iterate[T any](initial dataflow.DataSet[T], rounds int, step func(current dataflow.DataSet[T]) dataflow.DataSet[T], options ...dataflow.Option) dataflow.DataSet[T] {
	return iterate(initial, rounds, options, func(_ *build.Loop, current dataflow.DataSet[T]) dataflow.DataSet[T] {
		return step(current)
	})
}

// IterateWhile is Iterate with a test of convergence: it stops early after a
// round whose second result, the work that is still unsettled, is empty.
func IterateWhile[T, U any](initial dataflow.DataSet[T], maxRounds int, step func(current dataflow.DataSet[T]) (next dataflow.DataSet[T], unsettled dataflow.DataSet[U]), options ...dataflow.Option) dataflow.DataSet[T] {
	return iterate(initial, maxRounds, options, func(loop *build.Loop, current dataflow.DataSet[T]) dataflow.DataSet[T] {
		next, unsettled := step(current)
		build.While(loop, build.Flow[U](unsettled))
		return next
	})
}

func iterate[T any](initial dataflow.DataSet[T], rounds int, options []dataflow.Option, step func(*build.Loop, dataflow.DataSet[T]) dataflow.DataSet[T]) dataflow.DataSet[T] {
	flow := build.Flow[T](initial)
	config := build.Configure(flow.Env(), "Iterate", options)
	if rounds < 0 {
		flow.Env().Failf("an iteration cannot have %d rounds", rounds)
	}
	if rounds <= 0 {
		return initial
	}
	head, current := build.PassOn(flow.Untimed(), config)
	loop := build.NewLoop(head, rounds)
	build.FeedBack(loop, build.Flow[T](step(loop, dataflow.DataSet[T](current))), 0, nil)
	return dataflow.DataSet[T](build.Relay[T](loop.Exit(graph.PerRecord|graph.KeepsKeys), false))
}
