package batchtest

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"testing"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func TestMapPartitionRunsOnceInEverySubtask(t *testing.T) {
	forSeeds(t, 8, func(c *trial) {
		input := c.draw(c.size(), 100, 1)
		want := slices.Clone(input)
		for subtask := range c.parallelism {
			want = append(want, pair{Key: -1, Value: fmt.Sprint("before ", subtask)}, pair{Key: -1, Value: fmt.Sprint("after ", subtask)})
		}
		c.failures.Store(int64(c.IntN(3)))
		c.expect(want, func(env *dataflow.Env) pairs {
			return op.MapPartition(c.flaky(values.Slice(env, input)), func(s *dataflow.Subtask, records iter.Seq[pair], emit func(pair)) error {
				emit(pair{Key: -1, Value: fmt.Sprint("before ", s.Index())})
				for p := range records {
					emit(p)
					break
				}
				for p := range records {
					emit(p)
				}
				emit(pair{Key: -1, Value: fmt.Sprint("after ", s.Index())})
				return nil
			})
		})
	})
}

func TestMapPartitionMayStopEarlyFailOrPanic(t *testing.T) {
	c := plain(t, 1, 1<<30)
	afterFirst := func(then func() error) func(*dataflow.Env) pairs {
		return func(env *dataflow.Env) pairs {
			return op.MapPartition(values.Generate(env, 5000, func(i int64) pair { return pair{Key: i} }), func(_ *dataflow.Subtask, records iter.Seq[pair], emit func(pair)) error {
				for p := range records {
					emit(p)
					break
				}
				return then()
			})
		}
	}
	c.expect([]pair{{}}, afterFirst(func() error { return nil }))
	c.refuses("no good\n  in MapPartition", afterFirst(func() error { return errors.New("no good") }))
	c.refuses("panic at partition_test.go", afterFirst(func() error { panic("worse") }))
}

func TestSamplesHaveTheirSizeAndRepeatForASeed(t *testing.T) {
	const records = 20_000
	forSeeds(t, 4, func(c *trial) {
		sample := func(apply func(pairs) pairs) []pair {
			got := sorted(c.run(func(env *dataflow.Env) pairs {
				return apply(values.Generate(env, records, func(i int64) pair { return pair{Key: i} }))
			}))
			if len(slices.Compact(slices.Clone(got))) != len(got) {
				c.t.Fatal("a record was drawn twice")
			}
			if n := len(got); n > 0 && (got[n/2].Key < records*4/10 || got[n/2].Key > records*6/10) {
				c.t.Fatalf("the sample's median is %d", got[n/2].Key)
			}
			return got
		}
		c.options = nil // chaining keeps the splits known
		for _, draw := range []struct {
			least, most int
			apply       func(in pairs, seed uint64) pairs
		}{
			{1800, 2200, func(in pairs, seed uint64) pairs { return op.Sample(in, 0.1, seed) }},
			{1000, 1000, func(in pairs, seed uint64) pairs { return op.SampleN(in, 1000, seed) }},
		} {
			seeded := func(seed uint64) []pair { return sample(func(in pairs) pairs { return draw.apply(in, seed) }) }
			first := seeded(1)
			if c.same(seeded(1), first); len(first) < draw.least || len(first) > draw.most || slices.Equal(first, seeded(2)) {
				c.t.Fatalf("%d records were drawn, or the seed does not matter", len(first))
			}
		}
		if none, all := sample(func(in pairs) pairs { return op.Sample(in, 0, 1) }), sample(func(in pairs) pairs { return op.Sample(in, 1, 1) }); len(none) != 0 || len(all) != records {
			c.t.Fatalf("the fractions 0 and 1 keep %d and %d", len(none), len(all))
		}
	})
}
