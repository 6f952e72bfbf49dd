package workflow

import (
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// Branching says which branches a record goes to.
type Branching uint8

// The splits.
const (
	// ToAll sends each record to every branch.
	ToAll Branching = iota
	// InTurn sends the first record to the first branch, the second to the second, and so on round.
	InTurn
)

// Branch adds some steps to those that it is given, and returns the last.
type Branch[T, U any] func(Step[T]) Step[U]

// SplitJoin sends records through branches. As soon as a record has come through all
// that it went to, join gets its value and their results, in the branches' order. The options are the join's.
func SplitJoin[T, U, V any](in Step[T], branching Branching, branches []Branch[T, U], join func(s *dataflow.Subtask, value T, results []U) (V, error), options ...dataflow.Option) Step[V] {
	env, ends := in.flow.Env(), make([]Step[U], len(branches))
	if len(branches) == 0 || branching > InTurn {
		env.Failf("a SplitJoin needs ToAll or InTurn, and at least one branch")
	}
	for i, branch := range branches {
		start := in
		if branching == InTurn {
			start.takes.Offset, start.takes.Stride = in.takes.Record(i), min(in.takes.Stride*len(branches), graph.MaxRecords)
		}
		if ends[i] = branch(start); ends[i].takes != start.takes {
			env.Failf("branch %d of a SplitJoin must return a step that follows from the one that it is given", i+1)
			ends = nil
			break
		}
	}
	return addStep(in, "Join", options, func(own build.Flow[V]) func(*task.Context) (V, error) {
		fetch, fetchEnds := build.FeedStep(in.flow, own.Node()), make([]build.Fetch[U], len(ends))
		for i, end := range ends {
			fetchEnds[i] = build.FeedStep(end.flow, own.Node())
		}
		return func(c *task.Context) (joined V, err error) {
			value, _, err := fetch(c)
			var results []U
			for i := 0; i < len(ends) && err == nil; i++ {
				if ends[i].takes.Takes(in.takes.Record(c.Subtask())) {
					results = append(results, *new(U))
					results[len(results)-1], _, err = fetchEnds[i](c)
				}
			}
			if err != nil {
				return joined, err
			}
			return join(subtaskOf(c), value, results)
		}
	})
}
