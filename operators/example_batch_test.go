package operators_test

import (
	"fmt"
	"iter"
	"slices"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

type account = op.Pair[string, int]

// balances has ann and bob, and limits has bob and cy.
func balances(env *dataflow.Env) op.Keyed[dataflow.Bounded, string, account] {
	return op.ByKey(values.Slice(env, []account{{Key: "ann", Value: 10}, {Key: "bob", Value: 70}}))
}

func limits(env *dataflow.Env) op.Keyed[dataflow.Bounded, string, account] {
	return op.ByKey(values.Slice(env, []account{{Key: "bob", Value: 50}, {Key: "cy", Value: 90}}))
}

func ExampleKeyBy() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[op.Pair[string, int64]] {
		return op.Count(op.KeyBy(payments(env), func(p payment) string { return p.At.Weekday().String() }))
	})
	// Output: {Wednesday 4}
}

// The counts are with their keys' subtasks already, so they are not shuffled again.
func ExampleByKey() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.Join(op.ByKey(op.Count(op.KeyBy(payments(env), card))), limits(env), func(count op.Pair[string, int64], limit account) string {
			return fmt.Sprint(count, limit)
		})
	})
	// Output: {bob 1} {bob 50}
}

func ExampleReduce() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[op.Pair[int, int]] {
		return op.Reduce(op.KeyBy(amounts(env), func(n int) int { return n % 2 }), func(a, b int) int { return a + b })
	})
	// Output:
	// {0 960}
	// {1 5}
}

func ExampleAggregateAll() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[int] {
		return op.AggregateAll(payments(env), op.Summing(amount))
	})
	// Output: 965
}

func ExampleDistinct() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.Map(op.Distinct(op.KeyBy(payments(env), card)), card)
	})
	// Output:
	// ann
	// bob
}

func ExampleGroupReduceWith() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.GroupReduceWith(op.KeyBy(payments(env), card), func(s *dataflow.Subtask) (func(string, iter.Seq[payment], func(string)) error, error) {
			cards := s.Counter("cards")
			return func(card string, all iter.Seq[payment], emit func(string)) error {
				cards.Add(1)
				emit(fmt.Sprint(card, " ", len(slices.Collect(all))))
				return nil
			}, nil
		})
	})
	// Output:
	// ann 3
	// bob 1
}

func ExampleCoGroup() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.CoGroup(balances(env), limits(env), func(_ string, left, right iter.Seq[account], emit func(string)) {
			emit(fmt.Sprint(slices.Collect(left), slices.Collect(right)))
		})
	})
	// Output:
	// [] [{cy 90}]
	// [{ann 10}] []
	// [{bob 70}] [{bob 50}]
}

func ExampleCoGroupWith() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.CoGroupWith(balances(env), limits(env), func(s *dataflow.Subtask) (func(string, iter.Seq[account], iter.Seq[account], func(string)) error, error) {
			unlimited := s.Counter("accounts with no limit")
			return func(name string, _, limits iter.Seq[account], emit func(string)) error {
				if slices.Collect(limits) == nil {
					unlimited.Add(1)
					emit(name)
				}
				return nil
			}, nil
		})
	})
	// Output: ann
}

func ExampleJoin() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.Join(balances(env), limits(env), func(balance, limit account) string { return fmt.Sprint(balance, limit) })
	})
	// Output: {bob 70} {bob 50}
}

func ExampleJoinByKey() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[op.Pair[string, int]] {
		return op.JoinByKey(balances(env), limits(env), func(balance, limit account) int { return balance.Value - limit.Value })
	})
	// Output: {bob 20}
}

func ExampleFlatJoin() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.FlatJoin(balances(env), limits(env), func(balance, limit account, emit func(string)) {
			if balance.Value > limit.Value {
				emit(balance.Key + " is over")
			}
		})
	})
	// Output: bob is over
}

func ExampleFlatJoinWith() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.FlatJoinWith(balances(env), limits(env), func(s *dataflow.Subtask) (func(account, account, func(string)) error, error) {
			excess := s.Counter("excess")
			return func(balance, limit account, emit func(string)) error {
				if balance.Value > limit.Value {
					excess.Add(int64(balance.Value - limit.Value))
					emit(balance.Key + " is over")
				}
				return nil
			}, nil
		})
	})
	// Output: bob is over
}

func ExampleRightJoin() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.RightJoin(balances(env), limits(env), func(balance op.Optional[account], limit account) string {
			return fmt.Sprint(limit, balance.Present)
		})
	})
	// Output:
	// {bob 50} true
	// {cy 90} false
}

func ExampleFullJoin() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.FullJoin(balances(env), limits(env), func(balance, limit op.Optional[account]) string {
			return fmt.Sprintf("%q %q", balance.Value.Key, limit.Value.Key)
		})
	})
	// Output:
	// "" "cy"
	// "ann" ""
	// "bob" "bob"
}

func ExampleSemiJoin() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[account] { return op.SemiJoin(balances(env), limits(env)) })
	// Output: {bob 70}
}

func ExampleAntiJoin() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[account] { return op.AntiJoin(balances(env), limits(env)) })
	// Output: {ann 10}
}

func ExampleCross() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.Cross(values.Slice(env, []string{"a", "b"}), values.Slice(env, []int{1, 2}), func(file string, rank int) string { return fmt.Sprint(file, rank) })
	})
	// Output:
	// a1
	// a2
	// b1
	// b2
}

func ExampleTopN() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[int] {
		return op.Map(op.TopN(payments(env), 2, op.Descending(amount)), amount)
	})
	// Output:
	// 40
	// 900
}

func ExampleFirstN() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[int] {
		return op.FirstN(op.Map(op.Sort(payments(env), op.Ascending(amount)), amount), 1)
	})
	// Output: 5
}

func ExampleZipWithIndex() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[op.Indexed[string]] {
		return op.ZipWithIndex(op.Sort(values.Slice(env, []string{"bob", "ann"}), op.Ascending(func(name string) string { return name })))
	})
	// Output:
	// {0 ann}
	// {1 bob}
}

func ExampleSample() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		tenth := op.Sample(values.Generate(env, 10_000, func(i int64) int { return int(i) }), 0.1, 7)
		return op.Map(op.AggregateAll(tenth, op.Counting[int]()), func(count int64) string { return fmt.Sprintf("about %.0f thousand", float64(count)/1000) })
	})
	// Output: about 1 thousand
}

func ExampleSampleN() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[int64] {
		return op.AggregateAll(op.SampleN(amounts(env), 3, 7), op.Counting[int]())
	})
	// Output: 3
}

func ExampleIterate() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[int] {
		return op.Iterate(values.Slice(env, []int{1}), 10, func(current dataflow.DataSet[int]) dataflow.DataSet[int] {
			return op.Map(current, func(n int) int { return 2 * n })
		})
	})
	// Output: 1024
}

// The distance of each place from a, along one-way roads.
func ExampleIterateDelta() {
	type distance = op.Pair[string, int]
	type road = op.Pair[string, string]
	printSorted(func(env *dataflow.Env) dataflow.DataSet[distance] {
		roads := values.Slice(env, []road{{Key: "a", Value: "b"}, {Key: "b", Value: "c"}, {Key: "c", Value: "a"}})
		start := values.Slice(env, []distance{{Key: "a"}})
		return op.IterateDelta(op.ByKey(start), start, 100, func(known *op.Solution[string, distance], reached dataflow.DataSet[distance]) (changes, next dataflow.DataSet[distance]) {
			further := op.Join(op.ByKey(reached), op.ByKey(roads), func(at distance, r road) distance { return distance{Key: r.Value, Value: at.Value + 1} })
			fresh := op.LookupSolution(op.ByKey(further), known, func(d distance, before op.Optional[distance], emit func(distance)) {
				if !before.Present {
					emit(d)
				}
			})
			return fresh, fresh
		})
	})
	// Output:
	// {a 0}
	// {b 1}
	// {c 2}
}

// Each round adds 1 to a balance, until it is 12.
func ExampleLookupSolution() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[account] {
		return op.IterateDelta(balances(env), values.Slice(env, []account{{Key: "ann"}}), 100, func(all *op.Solution[string, account], due dataflow.DataSet[account]) (changes, next dataflow.DataSet[account]) {
			raised := op.LookupSolution(op.ByKey(due), all, func(a account, current op.Optional[account], emit func(account)) {
				if current.Value.Value < 12 {
					emit(account{Key: a.Key, Value: current.Value.Value + 1})
				}
			})
			return raised, raised
		})
	})
	// Output:
	// {ann 12}
	// {bob 70}
}
