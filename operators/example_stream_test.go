package operators_test

import (
	"fmt"
	"time"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// printCounts prints how many payments each card has in each window.
func printCounts(windows op.Windows) {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		counts := op.Window(op.KeyBy(payments(env), card), windows, op.Counting[payment]())
		return op.Map(counts, func(w op.Windowed[string, int64]) string {
			return fmt.Sprintf("%s from %s: %d", w.Key, w.Start.UTC().Format("15:04"), w.Value)
		})
	})
}

func ExampleSliding() {
	printCounts(op.Sliding(20*time.Minute, 10*time.Minute))
	// Output:
	// ann from 08:50: 2
	// ann from 09:00: 3
	// ann from 09:10: 1
	// bob from 08:50: 1
	// bob from 09:00: 1
}

func ExampleSession() {
	printCounts(op.Session(5 * time.Minute))
	// Output:
	// ann from 09:01: 2
	// ann from 09:14: 1
	// bob from 09:02: 1
}

func ExampleDays() {
	printCounts(op.Days(time.FixedZone("east", 2*60*60)))
	// Output:
	// ann from 22:00: 3
	// bob from 22:00: 1
}

func ExampleCounted() {
	printCounts(op.Counted(2))
	// Output:
	// ann from 09:01: 2
	// ann from 09:14: 1
	// bob from 09:02: 1
}

func ExampleTop() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		largest := op.Aggregate(op.KeyBy(payments(env), card), op.Top(1, op.Descending(amount)))
		return op.Map(largest, func(p op.Pair[string, []payment]) string { return fmt.Sprint(p.Key, " ", p.Value[0].Amount) })
	})
	// Output:
	// ann 900
	// bob 40
}

// Each payment gives the card's amounts so far, and how many it has had in that ten minutes.
func ExampleListState() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		amounts, counts := op.NewListState[int]("amounts"), op.NewMapState[time.Time, int]("counts")
		return op.Process(op.KeyBy(payments(env), card), op.Processor[string, payment, string]{
			OnRecord: func(c *op.Context[string, string], p payment) error {
				period := p.At.Truncate(10 * time.Minute)
				count, _ := counts.Get(c, period)
				counts.Set(c, period, count+1)
				amounts.Add(c, p.Amount)
				c.Emit(fmt.Sprint(c.Key(), " ", amounts.Get(c), " ", count+1))
				return nil
			},
		}, op.Uses(amounts, counts), op.InTimeOrder())
	})
	// Output:
	// ann [5 900 20] 1
	// ann [5 900] 2
	// ann [5] 1
	// bob [40] 1
}

// A second flow sets one limit for all cards.
func ExampleBroadcastState() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		limit := op.NewBroadcastState("limit", values.Slice(env, []int{100}), func(limit *int, next int) { *limit = next })
		return op.Process(op.KeyBy(payments(env), card), op.Processor[string, payment, string]{
			OnRecord: func(c *op.Context[string, string], p payment) error {
				if p.Amount > limit.Get(c) {
					c.Emit(fmt.Sprint(c.Key(), " paid ", p.Amount))
				}
				return nil
			},
		}, op.Uses(limit))
	})
	// Output: ann paid 900
}
