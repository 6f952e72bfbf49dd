package operators_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func TestAggregateMatchesTheModel(t *testing.T) {
	for _, a := range aggregations {
		t.Run(a.name, func(t *testing.T) {
			forSeeds(t, 8, func(t *testing.T, c *trial) {
				input, read := c.input(), oneOf(c, c.read, c.readTimed)
				var want []string
				for key, group := range grouped(input) {
					want = append(want, row(key, a.model(group)))
				}
				wantRows(t, c.run(func(env *dataflow.Env) rows { return a.aggregate(byKey(read(env, input))) }), want...)
			})
		})
	}
}

func TestCountReduceAndAggregateAllMatchTheModel(t *testing.T) {
	forSeeds(t, 16, func(t *testing.T, c *trial) {
		input := c.input()
		var want []string
		for key, group := range grouped(input) {
			want = append(want, row(key, len(group)), row(key, "sum", sumOf(group)))
		}
		if c.records > 0 {
			want = append(want, row("all", c.records))
		}
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			in := c.read(env, input)
			keyed := byKey(in)
			return op.Union(
				pairRows(op.Count(keyed)),
				op.Map(op.Reduce(keyed, addValues), func(p op.Pair[string, event]) string { return row(p.Key, "sum", p.Value.Value) }),
				op.Map(op.AggregateAll(in, op.Counting[event]()), func(n int64) string { return row("all", n) }))
		}), want...)
	})
}

func TestAggregateAllOfNothingIsNothing(t *testing.T) {
	got, _ := run(t, func(env *dataflow.Env) rows {
		return op.Map(op.AggregateAll(read(env), op.Counting[event]()), func(n int64) string { return row(n) })
	})
	wantRows(t, got)
}

func TestSummarizeKeepsWhatRoundingWouldLose(t *testing.T) {
	summarize := op.Summarize(func(x float64) float64 { return x })
	for _, test := range []struct {
		numbers []float64
		sum     float64
	}{{[]float64{1e100, 1, -1e100, 2}, 3}, {[]float64{1, math.Inf(1), 1}, math.Inf(1)}} {
		for cut := range test.numbers {
			var parts [2]op.Tally
			for i, x := range test.numbers {
				summarize.Add(&parts[min(1, i/(cut+1))], x)
			}
			summarize.Merge(&parts[0], parts[1])
			if got := summarize.Result(parts[0]); got.Sum != test.sum {
				t.Errorf("%v, cut after %d: got %+v, want the sum %v", test.numbers, cut, got, test.sum)
			}
		}
	}
}

// partials is how many accumulators crossed the shuffle.
func partials(result *dataflow.Result) int64 {
	return result.Operators[slices.IndexFunc(result.Operators, func(o dataflow.OperatorResult) bool { return strings.HasSuffix(o.Name, "(partial)") })].RecordsOut
}

// countOfCounts says how many keys have each count.
func countOfCounts(counts dataflow.DataSet[int64]) rows {
	return pairRows(op.Count(op.KeyBy(counts, func(n int64) int64 { return n })))
}

func TestTheCombinerFillsUpAndBacksOffWithoutLosingRecords(t *testing.T) {
	// Keys that never repeat overflow the combiner, and make it rest through the one that does.
	const distinct, repeats = 120_000, 20_000
	got, result := run(t, func(env *dataflow.Env) rows {
		numbers := values.Generate(env, distinct+repeats, func(i int64) int64 { return min(i, distinct) }, dataflow.Parallelism(1))
		counts := op.Count(op.KeyBy(numbers, func(n int64) int64 { return n }))
		return countOfCounts(op.Map(counts, func(p op.Pair[int64, int64]) int64 { return p.Value }))
	}, dataflow.WithMemory(16<<20), dataflow.WithParallelism(8), dataflow.WithSlots(1))
	if wantRows(t, got, row(1, distinct), row(repeats, 1)); partials(result) != distinct+repeats {
		t.Errorf("the combiner sent %d accumulators, want one for each record", partials(result))
	}
}

func TestAWindowsCombinerBacksOffWithoutLosingRecords(t *testing.T) {
	const distinct = 40_000
	input := slices.Concat(series(distinct, 7, 0, 10), times(10*distinct, 10*distinct+1, 10*distinct+2, 5, 10*distinct+3))
	got, result := run(t, func(env *dataflow.Env) rows {
		counts := op.Window(byKey(readTimed(env, 0, input)), op.Tumbling(10*ms), op.Counting[event]())
		return op.Map(op.Filter(counts, func(w op.Windowed[string, int64]) bool { return w.Value != 1 || w.Start.UnixMilli() == 0 }),
			func(w op.Windowed[string, int64]) string { return row(w.Key, w.Value) })
	}, streaming)
	if wantRows(t, got, "k0 1", "a 4"); partials(result) != int64(len(input)) || result.Counters["late records"] != 1 {
		t.Errorf("got %d accumulators and the counters %v, want one for each record and 1 late", partials(result), result.Counters)
	}
}

func TestAHotKeyIsFoldedBeforeTheShuffle(t *testing.T) {
	const records, subtasks = 100_000, 4
	got, result := run(t, func(env *dataflow.Env) rows {
		keys := values.Generate(env, records, func(i int64) int64 { return i % 100 * min(1, i%100/90) })
		return countOfCounts(op.Map(op.Count(op.KeyBy(keys, func(n int64) int64 { return n })), func(p op.Pair[int64, int64]) int64 { return p.Value }))
	}, dataflow.WithParallelism(subtasks), dataflow.WithMemory(16<<20))
	if wantRows(t, got, "90000 1", "1000 10"); partials(result) > 11*subtasks {
		t.Errorf("%d accumulators crossed the shuffle, want at most one for each key and subtask", partials(result))
	}
}
