package batchtest

import (
	"slices"
	"testing"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// stage is a flow of a random job, and what its model says it holds.
type stage struct {
	flow  pairs
	keyed keyed
	want  []pair
}

// step adds to a job, and model does the same to records.
type step struct {
	apply func(a, b stage) pairs
	model func(a, b []pair) []pair
}

func mapped(records []pair, f func(pair) pair) []pair {
	out := make([]pair, len(records))
	for i, p := range records {
		out[i] = f(p)
	}
	return out
}

func (c *trial) step() step {
	var width dataflow.Option
	if c.IntN(4) == 0 {
		width = dataflow.Parallelism(1 + c.IntN(4))
	}
	unchanged := func(a, _ []pair) []pair { return a }
	rekey := func(p pair) pair { return pair{Key: p.Key * 7 / 8, Value: p.Value} }
	odd := func(p pair) bool { return len(p.Value)%3 != 0 }
	mark := func(value string) string { return value + "!" }
	least := func(in keyed) pairs { return op.Aggregate(in, op.Least(valueOf), width) }
	kind := oneOf(c, joinKinds...)
	hint := kind.hint(c)
	return oneOf(c,
		step{func(a, _ stage) pairs { return op.Map(a.flow, rekey, width) }, func(a, _ []pair) []pair { return mapped(a, rekey) }},
		step{func(a, _ stage) pairs { return op.MapValues(a.flow, mark, width) }, func(a, _ []pair) []pair {
			return mapped(a, func(p pair) pair { return pair{Key: p.Key, Value: mark(p.Value)} })
		}},
		step{func(a, _ stage) pairs { return op.Filter(a.flow, odd, width) }, func(a, _ []pair) []pair {
			return slices.DeleteFunc(slices.Clone(a), func(p pair) bool { return !odd(p) })
		}},
		step{func(a, _ stage) pairs { return c.flaky(a.flow) }, unchanged},
		step{func(a, _ stage) pairs { return op.Rebalance(a.flow) }, unchanged},
		step{func(a, _ stage) pairs { return op.PartitionByKey(a.keyed, width) }, unchanged},
		step{func(a, _ stage) pairs {
			return op.PartitionByKey(op.KeyBy(a.flow, func(p pair) int64 { return -p.Key }), width)
		}, unchanged},
		step{func(a, _ stage) pairs { return op.Sort(a.flow, inOrder, width) }, unchanged},
		step{func(a, _ stage) pairs { return least(a.keyed) }, func(a, _ []pair) []pair { return leastModel(a) }},
		step{func(a, _ stage) pairs { return op.Distinct(op.ByKey(least(a.keyed))) }, func(a, _ []pair) []pair { return leastModel(a) }},
		step{func(a, _ stage) pairs { return op.GroupReduce(a.keyed, digestGroup, byValue, width) }, func(a, _ []pair) []pair { return groupModel(a) }},
		step{func(a, b stage) pairs { return op.Union(a.flow, b.flow) }, func(a, b []pair) []pair { return slices.Concat(a, b) }},
		step{func(a, b stage) pairs { return op.CoGroup(a.keyed, b.keyed, digestBoth, byValue, width) }, coGroupModel},
		step{func(a, b stage) pairs { return op.SemiJoin(a.keyed, b.keyed, width) }, joinKinds[6].model},
		step{func(a, b stage) pairs { return kind.join(a.keyed, op.ByKey(least(b.keyed)), hint, width) }, func(a, b []pair) []pair { return kind.model(a, leastModel(b)) }},
		step{func(a, b stage) pairs { return kind.join(op.ByKey(least(b.keyed)), a.keyed, hint, width) }, func(a, b []pair) []pair { return kind.model(leastModel(b), a) }},
	)
}

func (c *trial) stage(flow pairs, want []pair) stage {
	return stage{flow, oneOf(c, op.ByKey[dataflow.Bounded, int64, string], op.ByKey, byKey)(flow), want}
}

// loop repeats a few steps, each of which may read a flow from outside.
func (c *trial) loop(from stage, outside []stage) stage {
	steps, others := make([]step, 1+c.IntN(3)), make([]stage, 3)
	for i := range steps {
		steps[i], others[i] = c.step(), oneOf(c, outside...)
	}
	rounds, want := 1+c.IntN(3), from.want
	for range rounds {
		for i, s := range steps {
			want = s.model(want, others[i].want)
		}
	}
	return c.stage(op.Iterate(from.flow, rounds, func(current pairs) pairs {
		for i, s := range steps {
			current = s.apply(c.stage(current, nil), others[i])
		}
		return current
	}), want)
}

// A shuffle that is wrongly dropped or shared, or a stage that waits for itself, shows here.
func TestRandomJobsMatchTheModel(t *testing.T) {
	forSeeds(t, 240, func(c *trial) {
		c.options = append(c.options, dataflow.WithMode(dataflow.Batch))
		c.failures.Store(int64(c.IntN(4)))
		if c.memory == tiny {
			c.memory, c.parallelism = oneOf[int64](c, tiny, 4*tiny), min(c.parallelism, 3)
		}
		var want []pair
		got := c.run(func(env *dataflow.Env) pairs {
			var stages []stage
			for range 2 {
				n := oneOf(c, 0, 10, 300, 300, 4000)
				records := c.draw(n, n, 1)
				stages = append(stages, c.stage(values.Slice(env, records), records))
			}
			for range 1 + c.IntN(6) {
				a, b, s := stages[len(stages)-1-c.IntN(2)], oneOf(c, stages...), c.step()
				if c.IntN(6) == 0 {
					stages = append(stages, c.loop(a, stages))
				} else {
					stages = append(stages, c.stage(s.apply(a, b), s.model(a.want, b.want)))
				}
			}
			last, other := stages[len(stages)-1], oneOf(c, stages...)
			want = slices.Concat(last.want, other.want)
			return op.Union(last.flow, other.flow)
		})
		c.same(sorted(got), sorted(want))
	})
}
