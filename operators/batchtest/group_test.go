package batchtest

import (
	"fmt"
	"hash/crc32"
	"iter"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// digest depends on a group's records and their order. It reads the group twice, and once in part.
func digest(group iter.Seq[pair]) string {
	var count int
	var sum uint32
	for range group {
		break
	}
	for range group {
		count++
	}
	for p := range group {
		sum = crc32.Update(sum, crc32.IEEETable, []byte(p.Value))
	}
	return fmt.Sprint(count, " ", sum)
}

func digestGroup(key int64, group iter.Seq[pair], emit func(pair)) {
	emit(pair{Key: key, Value: digest(group)})
}

func digestBoth(key int64, left, right iter.Seq[pair], emit func(pair)) {
	emit(pair{Key: key, Value: digest(left) + " " + digest(right)})
}

func groupModel(records []pair) (out []pair) {
	for key, group := range grouped(records) {
		digestGroup(key, slices.Values(group), func(p pair) { out = append(out, p) })
	}
	return out
}

func coGroupModel(left, right []pair) (out []pair) {
	lefts, rights := grouped(left), grouped(right)
	for key := range grouped(slices.Concat(left, right)) {
		digestBoth(key, slices.Values(lefts[key]), slices.Values(rights[key]), func(p pair) { out = append(out, p) })
	}
	return out
}

var byValue = op.SortedBy(op.Ascending(valueOf))

// groupInput has few keys, many, or one whose group is larger than tiny memory.
func (c *trial) groupInput(scale int64) []pair {
	n := c.size()
	if records := c.draw(n, oneOf(c, 3, n/5, 10*n), scale); c.IntN(3) > 0 {
		return records
	}
	return crowd(c.draw(n, n, scale))
}

func TestGroupReduceMatchesTheModel(t *testing.T) {
	forSeeds(t, 20, func(c *trial) {
		input := c.groupInput(c.scale())
		c.failures.Store(int64(c.IntN(3)))
		c.expect(groupModel(input), func(env *dataflow.Env) pairs {
			return c.flaky(op.GroupReduce(byKey(values.Slice(env, input)), digestGroup, byValue))
		})
		c.spilled()
	})
}

func TestCoGroupMatchesTheModel(t *testing.T) {
	forSeeds(t, 20, func(c *trial) {
		scale := c.scale()
		left, right := c.groupInput(scale), c.groupInput(scale)
		c.expect(coGroupModel(left, right), func(env *dataflow.Env) pairs {
			return op.CoGroup(byKey(values.Slice(env, left)), byKey(values.Slice(env, right)), digestBoth, byValue)
		})
		c.spilled()
	})
}

// inAnyOrder is a group that comes in no order, as the model has it.
func inAnyOrder(group iter.Seq[pair]) iter.Seq[pair] {
	return slices.Values(slices.SortedFunc(group, comparePairs))
}

func TestGroupsInNoOrderMatchTheModel(t *testing.T) {
	forSeeds(t, 20, func(c *trial) {
		scale := c.scale()
		left, right := c.groupInput(scale), c.groupInput(scale)
		c.expect(append(groupModel(left), coGroupModel(left, right)...), func(env *dataflow.Env) pairs {
			lefts := byKey(values.Slice(env, left))
			return op.Union(
				op.GroupReduce(lefts, func(key int64, group iter.Seq[pair], emit func(pair)) { digestGroup(key, inAnyOrder(group), emit) }),
				op.CoGroup(lefts, byKey(values.Slice(env, right)), func(key int64, left, right iter.Seq[pair], emit func(pair)) {
					digestBoth(key, inAnyOrder(left), inAnyOrder(right), emit)
				}),
			)
		})
		c.spilled()
	})
}

// The keys are first all different, so that hashing is given up, and then few. The records have no pointers.
func TestGroupsAreWholeWhenKeysBeginToRepeat(t *testing.T) {
	const distinct = 150_000
	numbers, sums := make([]int64, 2*distinct), map[string]int64{}
	key := func(n int64) string {
		if n >= distinct {
			n %= 7
		}
		return strconv.FormatInt(n, 36)
	}
	for i := range numbers {
		numbers[i] = int64(i)
		sums[key(int64(i))] += int64(i)
	}
	var want []pair
	for key, sum := range sums {
		want = append(want, pair{Key: sum, Value: key})
	}
	for _, memory := range []int64{tiny, 1 << 30} {
		plain(t, 1, memory).expect(want, func(env *dataflow.Env) pairs {
			return op.GroupReduce(op.KeyBy(values.Slice(env, numbers), key), func(key string, group iter.Seq[int64], emit func(pair)) {
				total := pair{Value: key}
				for n := range group {
					total.Key += n
				}
				emit(total)
			})
		})
	}
}

func TestAGroupLargerThanAllMemoryIsReadInOrder(t *testing.T) {
	c := plain(t, 2, tiny)
	input := c.draw(60_000, 0, 1)
	c.expect(groupModel(input), func(env *dataflow.Env) pairs {
		return op.GroupReduce(byKey(values.Slice(env, input)), digestGroup, byValue)
	})
	c.spilled()
}

func TestSortedByOfAnotherTypeIsRefused(t *testing.T) {
	plain(t, 1, 1<<30).refuses("the option SortedBy, for records of type string, does not apply to GroupReduce", func(env *dataflow.Env) pairs {
		return op.GroupReduce(byKey(values.Slice(env, []pair{})), digestGroup, op.SortedBy(op.Ascending(strings.ToLower)))
	})
}

func leastModel(records []pair) (out []pair) {
	for _, group := range grouped(records) {
		out = append(out, group[0])
	}
	return out
}

func TestAggregatesMatchTheModel(t *testing.T) {
	length := func(p pair) int { return len(p.Value) }
	forSeeds(t, 16, func(c *trial) {
		n := c.size()
		input := c.draw(2*n, oneOf(c, n, 5*n), c.scale())
		want := leastModel(input)
		for key, group := range grouped(input) {
			total := 0
			for _, p := range group {
				total += length(p)
			}
			want = append(want, group[len(group)-1], pair{Key: key, Value: fmt.Sprint(total)}, pair{Key: key, Value: digest(slices.Values(group))})
		}
		c.expect(want, func(env *dataflow.Env) pairs {
			in := byKey(values.Slice(env, input))
			return op.Union(
				op.Aggregate(in, op.Least(valueOf)),
				op.Aggregate(in, op.Greatest(valueOf)),
				op.MapValues(op.Aggregate(in, op.Summing(length)), func(total int) string { return fmt.Sprint(total) }),
				op.MapValues(op.Aggregate(in, op.All[pair]()), func(all []pair) string { return digest(slices.Values(sorted(all))) }),
			)
		})
		c.spilled()
	})
}

func TestAnAccumulatorLargerThanMemoryNamesTheRemedy(t *testing.T) {
	c := plain(t, 1, tiny)
	c.refuses("op.GroupReduce", func(env *dataflow.Env) pairs {
		return op.MapValues(op.Aggregate(byKey(values.Slice(env, c.draw(30_000, 0, 1))), op.All[pair]()), func([]pair) string { return "" })
	})
}

func TestDistinctMatchesTheModel(t *testing.T) {
	forSeeds(t, 8, func(c *trial) {
		want := c.draw(c.size(), 100, c.scale())
		input := slices.Concat(want, want[:len(want)/2], want[:len(want)/3])
		c.expect(want, func(env *dataflow.Env) pairs {
			return op.Distinct(op.KeyBy(values.Slice(env, input), func(p pair) pair { return p }))
		})
		c.spilled()
	})
}

func TestABatchProcessFunctionGetsSpilledRecordsInTimeOrder(t *testing.T) {
	forSeeds(t, 4, func(c *trial) {
		input := crowd(c.draw(c.size(), 500, 1))
		times := c.Perm(len(input))
		for i := range input {
			input[i].Value = fmt.Sprintf("%06d%s", times[i], input[i].Value)
		}
		var want []pair
		for _, group := range grouped(input) {
			for i := 1; i < len(group); i++ {
				want = append(want, both(group[i-1], group[i]))
			}
		}
		c.options = append(c.options, dataflow.WithMode(dataflow.Batch))
		c.expect(want, func(env *dataflow.Env) pairs {
			timed := op.EventTime(values.Slice(env, input), func(p pair) time.Time {
				var millis int64
				_, _ = fmt.Sscanf(p.Value, "%6d", &millis)
				return time.UnixMilli(millis)
			}, 0)
			previous := op.NewValueState[pair]("previous")
			return op.Process(byKey(timed), op.Processor[int64, pair, pair]{OnRecord: func(in *op.Context[int64, pair], p pair) error {
				if before, ok := previous.Get(in); ok {
					in.Emit(both(before, p))
				}
				previous.Set(in, p)
				return nil
			}}, op.Uses(previous))
		})
		c.spilled()
	})
}

func TestBatchWindowsSpillWithNoOtherSetting(t *testing.T) {
	c := plain(t, 2, 16<<20)
	const keys = 12_000
	got := c.run(func(env *dataflow.Env) pairs {
		wide := values.Generate(env, 2*keys, func(i int64) pair { return pair{Value: fmt.Sprint(i%keys, strings.Repeat("-", 1200))} })
		counts := op.Window(op.KeyBy(op.EventTime(wide, func(pair) time.Time { return time.Unix(0, 0) }, 0), valueOf), op.Tumbling(time.Hour), op.Counting[pair]())
		return op.Map(counts, func(w op.Windowed[string, int64]) pair { return pair{Key: w.Value} })
	})
	c.same(got, slices.Repeat([]pair{{Key: 2}}, keys))
}
