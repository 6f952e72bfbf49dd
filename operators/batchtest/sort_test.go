package batchtest

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// ordering is an Order with its model.
type ordering struct {
	op.Order[pair]
	compare func(a, b pair) int
}

func (c *trial) ordering() ordering {
	return oneOf(c,
		ordering{inOrder, comparePairs},
		ordering{op.Ascending(valueOf), func(a, b pair) int { return strings.Compare(a.Value, b.Value) }},
		ordering{op.Descending(valueOf), func(a, b pair) int { return strings.Compare(b.Value, a.Value) }},
		ordering{op.Descending(keyOf).Then(op.Ascending(valueOf)), func(a, b pair) int {
			a.Key, b.Key = b.Key, a.Key
			return comparePairs(a, b)
		}},
	)
}

func (o ordering) model(records []pair) []pair {
	return slices.SortedFunc(slices.Values(records), o.compare)
}

func TestSortMatchesTheModel(t *testing.T) {
	forSeeds(t, 24, func(c *trial) {
		input, order := c.groupInput(c.scale()), c.ordering()
		c.failures.Store(int64(c.IntN(3)))
		c.options = append(c.options, dataflow.WithMode(dataflow.Batch))
		c.same(c.run(func(env *dataflow.Env) pairs {
			return c.flaky(op.Sort(c.flaky(values.Slice(env, input)), order.Order, dataflow.Parallelism(oneOf(c, 1, 2, 4))))
		}), order.model(input))
		c.spilled()
	})
}

func TestASortKeepsItsOrderInAStreamingJob(t *testing.T) {
	c := plain(t, 3, 1<<30)
	c.options = []dataflow.RunOption{dataflow.WithMode(dataflow.Streaming)}
	input := c.draw(5000, 1000, 1)
	c.same(c.run(func(env *dataflow.Env) pairs { return op.Sort(values.Slice(env, input), inOrder) }), sorted(input))
}

func TestTopNAndFirstNMatchTheModel(t *testing.T) {
	forSeeds(t, 16, func(c *trial) {
		input, order := c.groupInput(c.scale()), c.ordering()
		n := oneOf(c, 0, 1, 10, len(input)*3/4, len(input)+5)
		want := order.model(input)[:min(n, len(input))]
		c.same(c.run(func(env *dataflow.Env) pairs { return op.TopN(values.Slice(env, input), int64(n), order.Order) }), want)
		c.same(c.run(func(env *dataflow.Env) pairs {
			return op.FirstN(op.Sort(values.Slice(env, input), order.Order), int64(n))
		}), want)
	})
}

func TestZipWithIndexAfterSortGivesRanks(t *testing.T) {
	forSeeds(t, 8, func(c *trial) {
		input, order := c.groupInput(1), c.ordering()
		want := order.model(input)
		for i := range want {
			want[i].Key = int64(i)
		}
		c.expect(want, func(env *dataflow.Env) pairs {
			return op.Map(op.ZipWithIndex(op.Sort(values.Slice(env, input), order.Order)), func(i op.Indexed[pair]) pair { return pair{Key: i.Index, Value: i.Record.Value} })
		})
	})
}

// placed gives each record's key, and as its value the subtask that has it.
func placed(in pairs) pairs {
	return op.MapPartition(in, func(s *dataflow.Subtask, records iter.Seq[pair], emit func(pair)) error {
		for p := range records {
			emit(pair{Key: p.Key, Value: fmt.Sprint(s.Index())})
		}
		return nil
	})
}

func TestPartitioningsPutEachKeyInOnePlace(t *testing.T) {
	forSeeds(t, 8, func(c *trial) {
		input := c.draw(8000, 3000, 1)
		check := func(name string, partition func(pairs) pairs) []pair {
			got := sorted(c.run(func(env *dataflow.Env) pairs { return placed(partition(values.Slice(env, input))) }))
			shares := map[string]int{}
			for i, p := range got {
				if shares[p.Value]++; i > 0 && got[i-1].Key == p.Key && got[i-1].Value != p.Value {
					c.t.Fatalf("%s has key %d in two places", name, p.Key)
				}
			}
			for subtask := range c.parallelism {
				if share := shares[fmt.Sprint(subtask)] * c.parallelism; len(got) != len(input) || share < len(input)*2/3 {
					c.t.Fatalf("%s shares %d records as %v", name, len(input), shares)
				}
			}
			return got
		}
		check("PartitionByKey", func(in pairs) pairs { return op.PartitionByKey(byKey(in)) })
		ranges := check("PartitionByRange", func(in pairs) pairs { return op.PartitionByRange(in, op.Ascending(keyOf)) })
		if !slices.IsSortedFunc(ranges, func(a, b pair) int { return strings.Compare(a.Value, b.Value) }) {
			c.t.Error("the ranges overlap")
		}
		for _, p := range check("PartitionBy", func(in pairs) pairs { return op.PartitionBy(in, func(p pair, n int) int { return int(p.Key) % n }) }) {
			if p.Value != fmt.Sprint(int(p.Key)%c.parallelism) {
				c.t.Fatalf("key %d went to subtask %s", p.Key, p.Value)
			}
		}
	})
}

func TestBadArgumentsAreRefusedByName(t *testing.T) {
	c := plain(t, 2, 1<<30)
	for message, apply := range map[string]func(pairs) pairs{
		"picked subtask 2, and has subtasks 0 to 1": func(in pairs) pairs { return op.PartitionBy(in, func(_ pair, n int) int { return n }) },
		"TopN cannot keep -1 records":               func(in pairs) pairs { return op.TopN(in, -1, inOrder) },
		"FirstN gives its result on one subtask":    func(in pairs) pairs { return op.FirstN(in, 1, dataflow.Parallelism(2)) },
		"ZipWithIndex would lose the order": func(in pairs) pairs {
			op.ZipWithIndex(op.Sort(in, inOrder), dataflow.Parallelism(3))
			return in
		},
		"Sample needs a fraction from 0 to 1": func(in pairs) pairs { return op.Sample(in, 1.5, 0) },
		"map[int]int cannot be a key":         func(in pairs) pairs { return op.Sort(in, op.Descending(func(pair) map[int]int { return nil })) },
	} {
		c.refuses(message, func(env *dataflow.Env) pairs { return apply(values.Slice(env, []pair{{}})) })
	}
}
