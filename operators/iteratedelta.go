package operators

import (
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/hashjoin"
	"github.com/sluice-engine/sluice/internal/records"
	"github.com/sluice-engine/sluice/internal/task"
)

// Solution is the records, one for each key, that a delta iteration improves.
// Its step reads them with LookupSolution.
type Solution[K, S any] struct {
	keyed[K, S]
	head *build.Node
	// updated has no records. Its subtasks end once the last round's changes are in.
	updated build.Flow[struct{}]
}

// IterateDelta improves a solution until there is no work left, or for maxRounds.
// A round costs in proportion to its work rather than to the solution, as long as
// the solution fits in memory.
//
// Step is called once, while the job is built, to describe a round. It returns the
// next round's work, and changes: records that replace the solution's of their key,
// or are added to it, once the round is over. If several records of the initial
// solution or of one round's changes have one key, any one of them stands.
func IterateDelta[K, S, W any](initial Keyed[dataflow.Bounded, K, S], work dataflow.DataSet[W], maxRounds int, step func(solution *Solution[K, S], work dataflow.DataSet[W]) (changes dataflow.DataSet[S], next dataflow.DataSet[W]), options ...dataflow.Option) dataflow.DataSet[S] {
	env := initial.flow.Env()
	config := build.Configure(env, "IterateDelta", options)
	if maxRounds < 1 {
		env.Failf("%s needs at least one round, not %d", config.Name, maxRounds)
	}
	head := build.NewNode(env, config, graph.Spills|graph.Resident)
	initial.flow = initial.flow.Untimed()
	routeInto(initial.keyed, head, 1)
	build.Flow[W](work).Untimed().Into(head, 0)
	loop, current := build.NewLoop(head, maxRounds), build.OutputOf[W](head, 0, false)
	solution := &Solution[K, S]{initial.keyed, head, build.OutputOf[struct{}](head, head.NextOutput(), false)}
	head.Open = func(c *task.Context) (task.Instance, error) {
		if c.Borrow(c.ID) == nil {
			c.Keep(hashjoin.NewSet(sideOf(solution.keyed), c.Task.Disk, c.NewAllowance(1)))
		}
		update := solution.update(c, func(*hashjoin.Set) error { return nil })
		return task.Instance{Inputs: []any{current.Output(c).Push, update.Push}, Handle: update.Handle}, nil
	}

	changes, next := step(solution, dataflow.DataSet[W](current))
	build.While(loop, build.Flow[W](next))
	build.FeedBack(loop, build.Flow[W](next), 0, nil)
	build.FeedBack(loop, build.Flow[S](changes), 1, new(routingOf(initial.keyed)))

	exit := loop.Exit(graph.Spills | graph.Resident)
	exit.KeyedBy = initial.id
	result := build.OutputOf[S](exit, 0, false)
	exit.Open = func(c *task.Context) (task.Instance, error) {
		out := result.Output(c)
		return solution.update(c, func(set *hashjoin.Set) error {
			return set.Each(c.Task.Context(), c.Allowance(1), func(batch records.Batch) error {
				if out.Codec().Mutable() { // a retry would read them again
					task.Must(batch.Detach())
				}
				return out.Push(task.Batch[S]{Records: records.Of[S](batch)})
			})
		}).Instance(), nil
	}
	return dataflow.DataSet[S](result)
}

// update is the operator that puts changes in a subtask's part of the solution.
// Doing that twice gives the same, so its task can be retried.
func (s *Solution[K, S]) update(c *task.Context, then func(*hashjoin.Set) error) task.Operator[S] {
	set, lent := s.of(c), records.New(s.flow.Codec())
	return task.Operator[S]{
		Push: func(batch task.Batch[S]) error {
			lent.Records = batch.Records
			return set.Add(lent)
		},
		Handle: atEnd(c, func() error {
			if err := set.Seal(c.Task.Context(), c.Allowance(1)); err != nil {
				return err
			}
			return then(set)
		}),
	}
}

func (s *Solution[K, S]) of(c *task.Context) *hashjoin.Set {
	return c.Borrow(s.head.Number).(*hashjoin.Set)
}

// LookupSolution gives f each record with the solution's record of its key, as that was
// when the round began. F passes any number of results to emit.
func LookupSolution[K, T, S, O any](in Keyed[dataflow.Bounded, K, T], solution *Solution[K, S], f func(record T, current Optional[S], emit func(O)), options ...dataflow.Option) dataflow.DataSet[O] {
	env := in.flow.Env()
	config := build.Configure(env, "LookupSolution", options)
	if config.Parallelism != 0 {
		env.Failf("%s has the parallelism of its iteration, and takes no other", config.Name)
	}
	config.Parallelism = solution.head.Parallelism
	node := build.NewNode(env, config, graph.NeedsEnd|graph.Spills|graph.Resident)
	in.flow = in.flow.Untimed()
	routeInto(in.keyed, node, 0)
	build.After(solution.updated, node)
	results := build.OutputOf[O](node, 0, false)
	node.Open = func(c *task.Context) (task.Instance, error) {
		emitter, lent := task.NewEmitter(results.Output(c)), records.New(in.flow.Codec())
		join := newHashJoin(c, in.keyed, solution.keyed, joiner[T, S, O]{
			pairs: func(found []T, current []S, emit func(O)) error {
				for i := range found {
					f(found[i], present(current[i]), emit)
				}
				return nil
			},
			left: func(record T, emit func(O)) { f(record, Optional[S]{}, emit) },
		}, emitter)
		join.Lone[hashjoin.Left] = hashjoin.Unmatched
		probe := join.ProbeSet(solution.of(c))
		c.Defer(probe.Close)
		return task.Operator[T]{
			Push: func(batch task.Batch[T]) error {
				lent.Records = batch.Records
				return probe.Push(lent)
			},
			Handle: atEnd(c, func() error {
				if err := probe.Finish(); err != nil {
					return err
				}
				return emitter.Flush()
			}),
		}.Instance(), nil
	}
	return dataflow.DataSet[O](results)
}
