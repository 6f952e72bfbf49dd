package operators_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

type payment struct {
	Card   string
	At     time.Time
	Amount int
}

func card(p payment) string { return p.Card }

func minute(m int) time.Time { return time.Date(2025, 1, 1, 9, m, 0, 0, time.UTC) }

// payments is a small flow with event time.
func payments(env *dataflow.Env) dataflow.DataSet[payment] {
	all := values.Slice(env, []payment{{"ann", minute(1), 5}, {"bob", minute(2), 40}, {"ann", minute(3), 900}, {"ann", minute(14), 20}})
	return op.EventTime(all, func(p payment) time.Time { return p.At }, 5*time.Second)
}

// printSorted runs a job and prints its results.
func printSorted[T any](job func(*dataflow.Env) dataflow.DataSet[T]) {
	var lines *values.Collected[string]
	if _, err := dataflow.Run(context.Background(), func(env *dataflow.Env) error {
		lines = values.Collect(op.Map(job(env), func(result T) string { return fmt.Sprint(result) }))
		return nil
	}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Join(slices.Sorted(slices.Values(lines.Records())), "\n"))
}

func ExampleCount() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[op.Pair[string, int64]] {
		words := op.FlatMap(values.Slice(env, []string{"to be or", "not to be"}), func(line string, emit func(string)) {
			for word := range strings.FieldsSeq(line) {
				emit(word)
			}
		})
		return op.Count(op.KeyBy(words, func(word string) string { return word }))
	})
	// Output:
	// {be 2}
	// {not 1}
	// {or 1}
	// {to 2}
}

func ExampleMap() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.Map(op.Filter(payments(env), func(p payment) bool { return p.Amount > 30 }), card)
	})
	// Output:
	// ann
	// bob
}

func ExampleAggregate() {
	total := op.Aggregator[payment, int, int]{
		Add:    func(sum *int, p payment) { *sum += p.Amount },
		Merge:  func(sum *int, other int) { *sum += other },
		Result: func(sum int) int { return sum },
	}
	printSorted(func(env *dataflow.Env) dataflow.DataSet[op.Pair[string, int]] {
		return op.Aggregate(op.KeyBy(payments(env), card), total)
	})
	// Output:
	// {ann 925}
	// {bob 40}
}

func ExampleBroadcastSet() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		blocked := op.NewBroadcastSet(values.Slice(env, []string{"bob"}))
		return op.FlatMapWith(payments(env), func(s *dataflow.Subtask) (func(payment, func(string)) error, error) {
			cards, err := blocked.Records(s)
			return func(p payment, emit func(string)) error {
				if slices.Contains(cards, p.Card) {
					emit(fmt.Sprint("refused ", p.Amount))
				}
				return nil
			}, err
		}, op.Uses(blocked))
	})
	// Output: refused 40
}

func ExampleIterateWhile() {
	type numbers = dataflow.DataSet[int]
	printSorted(func(env *dataflow.Env) numbers {
		return op.IterateWhile(values.Slice(env, []int{30, 70}), 100, func(current numbers) (next, unsettled numbers) {
			next = op.Map(current, func(n int) int { return n / 2 })
			return next, op.Filter(next, func(n int) bool { return n >= 10 })
		})
	})
	// Output:
	// 3
	// 8
}

func ExampleWindow() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		counts := op.Window(op.KeyBy(payments(env), card), op.Tumbling(10*time.Minute), op.Counting[payment]())
		return op.Map(counts, func(w op.Windowed[string, int64]) string {
			return fmt.Sprintf("%s from %s: %d", w.Key, w.Start.Format("15:04"), w.Value)
		})
	})
	// Output:
	// ann from 09:00: 2
	// ann from 09:10: 1
	// bob from 09:00: 1
}

func ExampleWindowTopN() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		top := op.WindowTopN(payments(env), op.Tumbling(time.Hour), 2, op.Descending(amount))
		return op.Map(top, func(w op.Windowed[struct{}, []payment]) string {
			return fmt.Sprint(w.Value[0].Amount, w.Value[1].Amount)
		})
	})
	// Output: 900 40
}

// A large payment within five minutes of a small one raises an alert.
func ExampleProcess() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		small := op.NewValueState[int]("small payment", op.TimeToLive(5*time.Minute))
		return op.Process(op.KeyBy(payments(env), card), op.Processor[string, payment, string]{
			OnRecord: func(c *op.Context[string, string], p payment) error {
				if before, ok := small.Get(c); ok && p.Amount > 500 {
					c.Emit(fmt.Sprintf("%s paid %d and then %d", c.Key(), before, p.Amount))
				} else if p.Amount < 10 {
					small.Set(c, p.Amount)
				}
				return nil
			},
		}, op.Uses(small), op.InTimeOrder())
	})
	// Output: ann paid 5 and then 900
}

// Each card has a limit, which a second flow sets.
func ExampleConnect() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		limits := op.EventTime(values.Slice(env, []payment{{"ann", minute(0), 100}}), func(p payment) time.Time { return p.At }, 0)
		limit := op.NewValueState[int]("limit")
		return op.Connect(op.KeyBy(payments(env), card), op.KeyBy(limits, card), op.CoProcessor[string, payment, payment, string]{
			OnFirst: func(c *op.Context[string, string], p payment) error {
				if most, ok := limit.Get(c); ok && p.Amount > most {
					c.Emit(fmt.Sprintf("%s is %d over", c.Key(), p.Amount-most))
				}
				return nil
			},
			OnSecond: func(c *op.Context[string, string], p payment) error {
				limit.Set(c, p.Amount)
				return nil
			},
		}, op.Uses(limit), op.InTimeOrder())
	})
	// Output: ann is 800 over
}

func ExampleIntervalJoin() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		byCard := op.KeyBy(payments(env), card)
		return op.IntervalJoin(byCard, byCard, time.Second, 5*time.Minute, func(a, b payment) string {
			return fmt.Sprintf("%s paid again after %v", a.Card, b.At.Sub(a.At))
		})
	})
	// Output: ann paid again after 2m0s
}

func ExampleWindowJoin() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		refunds := op.EventTime(values.Slice(env, []payment{{"ann", minute(18), -20}}), func(p payment) time.Time { return p.At }, 0)
		return op.WindowJoin(op.KeyBy(payments(env), card), op.KeyBy(refunds, card), op.Tumbling(10*time.Minute), func(paid, refund payment) string {
			return fmt.Sprint(paid.Amount, refund.Amount)
		})
	})
	// Output: 20 -20
}

func ExampleRunningAggregate() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[op.Pair[string, int64]] {
		return op.RunningAggregate(op.KeyBy(payments(env), card), op.Counting[payment]())
	})
	// Output:
	// {ann 1}
	// {ann 2}
	// {ann 3}
	// {bob 1}
}

func ExampleDeduplicate() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		firsts := op.Deduplicate(op.KeyBy(payments(env), card), 10*time.Minute)
		return op.Map(firsts, func(p payment) string { return p.Card + p.At.Format(" 15:04") })
	})
	// Output:
	// ann 09:01
	// ann 09:14
	// bob 09:02
}

func ExampleAsyncMap() {
	lookUp := func(ctx context.Context, name string) (string, error) { return strings.ToUpper(name), ctx.Err() }
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.AsyncMap(values.Slice(env, []string{"ann", "bob"}), lookUp, op.Concurrency(64), op.Timeout(time.Second), op.Retries(3, 100*time.Millisecond))
	})
	// Output:
	// ANN
	// BOB
}

func ExampleLeftJoin() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		limits := values.Slice(env, []op.Pair[string, int]{{Key: "ann", Value: 500}})
		return op.LeftJoin(op.KeyBy(payments(env), card), op.ByKey(limits), func(p payment, limit op.Optional[op.Pair[string, int]]) string {
			if !limit.Present {
				return fmt.Sprint(p.Card, " ", p.Amount, ", no limit")
			}
			return fmt.Sprint(p.Card, " ", p.Amount, " of ", limit.Value.Value)
		})
	})
	// Output:
	// ann 20 of 500
	// ann 5 of 500
	// ann 900 of 500
	// bob 40, no limit
}

func ExampleGroupReduce() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		return op.GroupReduce(op.KeyBy(payments(env), card), func(card string, all iter.Seq[payment], emit func(string)) {
			for p := range all {
				card += fmt.Sprint(" ", p.Amount)
			}
			emit(card)
		}, op.SortedBy(op.Descending(func(p payment) int { return p.Amount })))
	})
	// Output:
	// ann 900 20 5
	// bob 40
}

func ExampleSort() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[op.Indexed[string]] {
		sorted := op.Sort(payments(env), op.Descending(card).Then(op.Ascending(func(p payment) int { return p.Amount })))
		return op.ZipWithIndex(op.Map(sorted, func(p payment) string { return fmt.Sprint(p.Card, " ", p.Amount) }))
	})
	// Output:
	// {0 bob 40}
	// {1 ann 5}
	// {2 ann 20}
	// {3 ann 900}
}
