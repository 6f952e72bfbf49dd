package operators_test

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func amount(p payment) int { return p.Amount }

func amounts(env *dataflow.Env) dataflow.DataSet[int] { return op.Map(payments(env), amount) }

// bySubtask shows what each of two subtasks is given.
func bySubtask(in dataflow.DataSet[int]) dataflow.DataSet[string] {
	return op.MapPartition(in, func(s *dataflow.Subtask, records iter.Seq[int], emit func(string)) error {
		emit(fmt.Sprint(s.Index(), " has ", slices.Sorted(records)))
		return nil
	}, dataflow.Parallelism(2))
}

func ExampleFilter() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[int] {
		return op.Filter(amounts(env), func(n int) bool { return n > 100 })
	})
	// Output: 900
}

func ExampleFlatMap() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.FlatMap(values.Slice(env, []string{"ann bob", ""}), func(line string, emit func(string)) {
			for name := range strings.FieldsSeq(line) {
				emit(name)
			}
		})
	})
	// Output:
	// ann
	// bob
}

func ExampleFlatMapWith() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[int] {
		return op.FlatMapWith(values.Slice(env, []string{"12", "n/a"}), func(s *dataflow.Subtask) (func(string, func(int)) error, error) {
			skipped := s.Counter("not numbers")
			return func(text string, emit func(int)) error {
				if n, err := strconv.Atoi(text); err == nil {
					emit(n)
				} else {
					skipped.Add(1)
				}
				return nil
			}, nil
		})
	})
	// Output: 12
}

func ExampleTryMap() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[int] {
		return op.TryMap(values.Slice(env, []string{"007"}), strconv.Atoi)
	})
	// Output: 7
}

// Each subtask has a buffer of its own, which needs no lock.
func ExampleMapWith() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.MapWith(values.Slice(env, []int64{255}), func(*dataflow.Subtask) (func(int64) (string, error), error) {
			var buffer []byte
			return func(n int64) (string, error) {
				buffer = strconv.AppendInt(buffer[:0], n, 16)
				return string(buffer), nil
			}, nil
		})
	})
	// Output: ff
}

func ExampleMapValues() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[op.Pair[string, bool]] {
		return op.MapValues(op.Count(op.KeyBy(payments(env), card)), func(count int64) bool { return count > 1 })
	})
	// Output:
	// {ann true}
	// {bob false}
}

func ExampleMapValuesWith() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[op.Pair[string, float64]] {
		total := op.NewBroadcastSet(op.AggregateAll(payments(env), op.Counting[payment]()))
		return op.MapValuesWith(op.Count(op.KeyBy(payments(env), card)), func(s *dataflow.Subtask) (func(int64) (float64, error), error) {
			all, err := total.Records(s)
			return func(count int64) (float64, error) { return float64(count) / float64(all[0]), nil }, err
		}, op.Uses(total))
	})
	// Output:
	// {ann 0.75}
	// {bob 0.25}
}

func ExampleMapBatches() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[int] {
		greatest := op.MapBatches(amounts(env), func(batch []int, emit func(int)) { emit(slices.Max(batch)) }, dataflow.ReadOnly())
		return op.AggregateAll(greatest, op.Greatest(func(n int) int { return n }))
	})
	// Output: 900
}

func ExampleMapBatchesWith() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[int] {
		greatest := op.MapBatchesWith(amounts(env), func(s *dataflow.Subtask) (func([]int, func(int)) error, error) {
			sizes := s.Histogram("batch size", 1, 32, 1024)
			return func(batch []int, emit func(int)) error {
				sizes.Observe(float64(len(batch)))
				emit(slices.Max(batch))
				return nil
			}, nil
		})
		return op.AggregateAll(greatest, op.Greatest(func(n int) int { return n }))
	})
	// Output: 900
}

func ExampleMapPartition() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[[]int] {
		return op.MapPartition(amounts(env), func(_ *dataflow.Subtask, records iter.Seq[int], emit func([]int)) error {
			emit(slices.Sorted(records))
			return nil
		}, dataflow.Parallelism(1))
	})
	// Output: [5 20 40 900]
}

func ExampleAsyncMapWith() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.AsyncMapWith(values.Slice(env, []string{"ann"}), func(s *dataflow.Subtask) (func(context.Context, string) (string, error), error) {
			calls := s.Counter("look-ups")
			return func(ctx context.Context, name string) (string, error) {
				calls.Add(1)
				return strings.ToUpper(name), ctx.Err()
			}, nil
		}, op.Unordered())
	})
	// Output: ANN
}

func ExampleUnion() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.Union(values.Slice(env, []string{"ann"}), values.Slice(env, []string{"bob"}))
	})
	// Output:
	// ann
	// bob
}

// The second input, which would usually be a stream, is read once the first has ended.
func ExampleConcat() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.Concat(values.Slice(env, []string{"archived"}), values.Slice(env, []string{"live"}))
	})
	// Output:
	// archived
	// live
}

func ExampleBroadcast() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] { return bySubtask(op.Broadcast(amounts(env))) })
	// Output:
	// 0 has [5 20 40 900]
	// 1 has [5 20 40 900]
}

// One subtask reads, and all share the work that follows.
func ExampleRebalance() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.Map(op.Rebalance(values.Slice(env, []string{"ann", "bob"}, dataflow.Parallelism(1))), strings.ToUpper)
	})
	// Output:
	// ANN
	// BOB
}

func ExamplePartitionBy() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return bySubtask(op.PartitionBy(amounts(env), func(n, subtasks int) int { return n % subtasks }, dataflow.Parallelism(2)))
	})
	// Output:
	// 0 has [20 40 900]
	// 1 has [5]
}

// No card's payments are divided between subtasks, so each can count by itself.
func ExamplePartitionByKey() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.MapPartition(op.PartitionByKey(op.KeyBy(payments(env), card)), func(_ *dataflow.Subtask, all iter.Seq[payment], emit func(string)) error {
			counts := map[string]int{}
			for p := range all {
				counts[p.Card]++
			}
			for card, count := range counts {
				emit(fmt.Sprint(card, " ", count))
			}
			return nil
		})
	})
	// Output:
	// ann 3
	// bob 1
}

func ExamplePartitionByRange() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return bySubtask(op.PartitionByRange(amounts(env), op.Ascending(func(n int) int { return n }), dataflow.Parallelism(2)))
	})
	// Output:
	// 0 has [5 20]
	// 1 has [40 900]
}
