package batchtest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// follow takes a label along an edge, whose value is its target.
func follow(label, edge pair) pair {
	target, _ := strconv.ParseInt(edge.Value, 10, 64)
	return pair{Key: target, Value: label.Value}
}

func improves(offer pair, current maybe) bool {
	return !current.Present || offer.Value < current.Value.Value
}

// spreadModel passes the least labels along edges, which may lead to vertices that have none.
func spreadModel(labels, edges []pair, rounds int) ([]pair, int) {
	solution, from, round := map[int64]pair{}, grouped(edges), 0
	for _, label := range labels {
		solution[label.Key] = label
	}
	for work := labels; round == 0 || round < rounds && len(work) > 0; round++ {
		var offers []pair
		for _, label := range work {
			for _, edge := range from[label.Key] {
				offers = append(offers, follow(label, edge))
			}
		}
		work = slices.DeleteFunc(leastModel(offers), func(offer pair) bool {
			current, ok := solution[offer.Key]
			return !improves(offer, maybe{Value: current, Present: ok})
		})
		for _, change := range work {
			solution[change.Key] = change
		}
	}
	return slices.Collect(maps.Values(solution)), round
}

func TestDeltaIterationMatchesTheModel(t *testing.T) {
	forSeeds(t, 12, func(c *trial) {
		n, rounds := c.size(), oneOf(c, 1, 4, 7)
		labels, edges := leastModel(c.draw(n, n, 1)), c.draw(n+n/2, n, 1)
		for i := range edges {
			edges[i].Value = fmt.Sprint(c.IntN(n + 1))
		}
		want, wantRounds := spreadModel(labels, edges, rounds)
		c.failures.Store(int64(c.IntN(4)))
		c.expect(want, func(env *dataflow.Env) pairs {
			initial, links := values.Slice(env, labels), values.Slice(env, edges)
			return c.flaky(op.IterateDelta(op.ByKey(initial), initial, rounds, func(solution *op.Solution[int64, pair], work pairs) (changes, next pairs) {
				offers := op.Aggregate(byKey(op.Join(byKey(work), byKey(links), follow)), op.Least(valueOf))
				changes = op.LookupSolution(op.ByKey(offers), solution, func(offer pair, current maybe, emit func(pair)) {
					if improves(offer, current) {
						emit(offer)
					}
				})
				return c.flaky(changes), changes
			}))
		})
		if c.spilled(); c.result.Round != wantRounds {
			c.t.Errorf("%d rounds, want %d", c.result.Round, wantRounds)
		}
	})
}

func TestASolutionIsAsItWasWhenTheRoundBegan(t *testing.T) {
	forSeeds(t, 4, func(c *trial) {
		const keys, rounds = 6000, 9
		initial, want := make([]pair, keys), make([]pair, keys)
		for i := range int64(keys) {
			initial[i], want[i] = pair{Key: i, Value: fmt.Sprintf("%100d", i)}, pair{Key: i, Value: fmt.Sprintf("%100d", (i+keys-rounds)%keys)}
		}
		c.failures.Store(3)
		c.expect(want, func(env *dataflow.Env) pairs {
			all := values.Slice(env, initial)
			return op.IterateDelta(byKey(all), all, rounds, func(solution *op.Solution[int64, pair], work pairs) (changes, next pairs) {
				// Each key hands its value to the next. The second look-up reads input from outside the loop.
				changes = op.LookupSolution(byKey(all), solution, func(_ pair, current maybe, emit func(pair)) {
					emit(pair{Key: (current.Value.Key + 1) % keys, Value: current.Value.Value})
				})
				return changes, op.LookupSolution(byKey(c.flaky(work)), solution, func(p pair, _ maybe, emit func(pair)) { emit(p) })
			})
		})
	})
}

func TestALoopsInputIsComputedOnceAndItsTableBuiltOnce(t *testing.T) {
	const keys, rounds = 10_000, 5
	for _, memory := range []int64{1 << 30, tiny} {
		c := plain(t, 2, memory)
		var made atomic.Int64
		got := c.run(func(env *dataflow.Env) pairs {
			steps := values.Generate(env, keys, func(i int64) pair {
				made.Add(1)
				return pair{Key: i, Value: fmt.Sprintf("%0100d", (i+1)%keys)}
			})
			return op.Iterate(values.Slice(env, []pair{{Key: keys - 1}}), rounds, func(at pairs) pairs { return op.Join(byKey(at), byKey(steps), follow) })
		})
		c.same(got, []pair{{Key: rounds - 1}})
		if read := c.operator("Join").RecordsIn; made.Load() != keys || memory != tiny && read != keys+rounds {
			t.Errorf("%d records were made, and the join read %d", made.Load(), read)
		}
		c.spilled()
	}
}

func TestLookupOutsideItsIterationIsRefused(t *testing.T) {
	plain(t, 2, 1<<30).refuses("LookupSolution (iterate_test.go", func(env *dataflow.Env) pairs {
		var leaked *op.Solution[int64, pair]
		in := values.Slice(env, []pair{{}})
		op.IterateDelta(byKey(in), in, 1, func(solution *op.Solution[int64, pair], work pairs) (changes, next pairs) {
			leaked = solution
			return work, work
		})
		return op.LookupSolution(byKey(in), leaked, func(pair, maybe, func(pair)) {})
	})
}
