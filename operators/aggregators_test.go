package operators_test

import (
	"maps"
	"slices"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// aggregation is an aggregator in each operator that takes one, and its model.
type aggregation struct {
	name      string
	aggregate func(keyedEvents) rows
	running   func(keyedEvents, ...dataflow.Option) rows
	window    func(keyedEvents, op.Windows, ...dataflow.Option) rows
	model     func([]event) any
}

func aggregationOf[A, R any](name string, a op.Aggregator[event, A, R], show func(R) any, model func([]event) any) aggregation {
	// Results are shown after an exchange, so that one that shares memory with state has had time to change.
	pairs := func(in dataflow.DataSet[op.Pair[string, R]]) rows {
		return op.Map(op.Rebalance(in), func(p op.Pair[string, R]) string { return row(p.Key, show(p.Value)) })
	}
	return aggregation{
		name: name, model: model,
		aggregate: func(in keyedEvents) rows { return pairs(op.Aggregate(in, a)) },
		running: func(in keyedEvents, options ...dataflow.Option) rows {
			return pairs(op.RunningAggregate(in, a, options...))
		},
		window: func(in keyedEvents, windows op.Windows, options ...dataflow.Option) rows {
			return windowRows(op.Map(op.Rebalance(op.Window(in, windows, a, options...)), func(w op.Windowed[string, R]) op.Windowed[string, string] {
				return op.Windowed[string, string]{Key: w.Key, Start: w.Start, End: w.End, Value: row(show(w.Value)), Late: w.Late, Replaces: w.Replaces}
			}))
		},
	}
}

func asItIs[R any](result R) any { return result }

var byValue = op.Descending(func(e event) int64 { return e.Value })

func valuesOf(all []event) []int64 {
	numbers := make([]int64, len(all))
	for i, e := range all {
		numbers[i] = e.Value
	}
	return numbers
}

func sortedValues(all []event) any { return slices.Sorted(slices.Values(valuesOf(all))) }

func sumOf(all []event) (sum int64) {
	for _, e := range all {
		sum += e.Value
	}
	return sum
}

func greatest(n int, all []event) []int64 {
	numbers := slices.Sorted(slices.Values(valuesOf(all)))
	slices.Reverse(numbers)
	return numbers[:min(n, len(numbers))]
}

func addValues(a, b event) event {
	a.Value += b.Value
	return a
}

// histogram takes every liberty that an Aggregator may: it keeps or spoils what
// it merges, and its result is the accumulator itself.
var histogram = op.Aggregator[event, map[int64]int, map[int64]int]{
	Add: func(counts *map[int64]int, e event) {
		if *counts == nil {
			*counts = map[int64]int{}
		}
		(*counts)[e.Value%3]++
	},
	Merge: func(counts *map[int64]int, other map[int64]int) {
		if *counts == nil {
			*counts = other
			return
		}
		for value, n := range maps.All(other) {
			(*counts)[value] += n
		}
		clear(other)
	},
	Result: func(counts map[int64]int) map[int64]int { return counts },
}

var (
	counting  = aggregationOf("Counting", op.Counting[event](), asItIs, func(all []event) any { return len(all) })
	gathering = aggregationOf("All", op.All[event](), sortedValues, sortedValues)

	aggregations = []aggregation{
		counting, gathering,
		aggregationOf("Reducing", op.Reducing(addValues), func(e event) any { return e.Value }, func(all []event) any { return sumOf(all) }),
		aggregationOf("Top", op.Top(2, byValue), func(top []event) any { return valuesOf(top) }, func(all []event) any { return greatest(2, all) }),
		aggregationOf("Summarize", op.Summarize(func(e event) float64 { return float64(e.Value) }), asItIs, func(all []event) any {
			numbers, sum := valuesOf(all), float64(sumOf(all))
			return op.Summary{Count: int64(len(all)), Min: float64(slices.Min(numbers)), Max: float64(slices.Max(numbers)), Sum: sum, Avg: sum / float64(len(all))}
		}),
		aggregationOf("histogram", histogram, asItIs, func(all []event) any {
			counts := map[int64]int{}
			for _, e := range all {
				counts[e.Value%3]++
			}
			return counts
		}),
	}
)
