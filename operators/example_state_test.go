package operators_test

import (
	"fmt"
	"time"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// Windows go by when records happened, in whatever order they come.
func ExampleEventTime() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		unordered := values.Slice(env, []payment{{"ann", minute(4), 1}, {"ann", minute(2), 1}})
		timed := op.EventTime(unordered, func(p payment) time.Time { return p.At }, 5*time.Minute)
		return op.Map(op.Window(op.KeyBy(timed, card), op.Session(10*time.Minute), op.Counting[payment]()), func(w op.Windowed[string, int64]) string {
			return fmt.Sprint(w.Value, " since ", w.Start.Format("15:04"))
		})
	})
	// Output: 2 since 09:02
}

func ExampleRunningReduce() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[op.Pair[int, int]] {
		return op.RunningReduce(op.KeyBy(amounts(env), func(n int) int { return n % 2 }), func(sum, n int) int { return sum + n })
	})
	// Output:
	// {0 40}
	// {0 940}
	// {0 960}
	// {1 5}
}

// A timer notes when a card has been quiet for ten minutes.
func ExampleProcessWith() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		due := op.NewValueState[time.Time]("due")
		return op.ProcessWith(op.KeyBy(payments(env), card), func(s *dataflow.Subtask) (op.Processor[string, payment, string], error) {
			quiet := s.Counter("quiet spells")
			return op.Processor[string, payment, string]{
				OnRecord: func(c *op.Context[string, string], p payment) error {
					if before, ok := due.Get(c); ok {
						c.DeleteTimer(before)
					}
					due.Set(c, p.At.Add(10*time.Minute))
					c.SetTimer(p.At.Add(10 * time.Minute))
					return nil
				},
				OnTimer: func(c *op.Context[string, string], _ op.Timer) error {
					quiet.Add(1)
					due.Clear(c)
					c.Emit(c.Key() + c.Time().UTC().Format(" 15:04"))
					return nil
				},
			}, nil
		}, op.Uses(due), op.InTimeOrder())
	})
	// Output:
	// ann 09:13
	// ann 09:24
	// bob 09:12
}

func ExampleConnectWith() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[string] {
		blocks := op.EventTime(values.Slice(env, []payment{{Card: "ann", At: minute(10)}}), func(p payment) time.Time { return p.At }, 0)
		blocked := op.NewValueState[int]("blocked")
		return op.ConnectWith(op.KeyBy(payments(env), card), op.KeyBy(blocks, card), func(s *dataflow.Subtask) (op.CoProcessor[string, payment, payment, string], error) {
			refused := s.Counter("refused")
			return op.CoProcessor[string, payment, payment, string]{
				OnFirst: func(c *op.Context[string, string], p payment) error {
					if _, ok := blocked.Get(c); ok {
						refused.Add(1)
						c.Emit(fmt.Sprint("refused ", p.Amount))
					}
					return nil
				},
				OnSecond: func(c *op.Context[string, string], _ payment) error {
					*blocked.Edit(c)++
					return nil
				},
			}, nil
		}, op.Uses(blocked), op.InTimeOrder())
	})
	// Output: refused 20
}

func ExampleSide() {
	printSorted(func(env *dataflow.Env) dataflow.DataSet[int] {
		large := op.NewSideOutput[int]()
		cards := op.Process(op.KeyBy(payments(env), card), op.Processor[string, payment, string]{
			OnRecord: func(c *op.Context[string, string], p payment) error {
				if c.Emit(p.Card); p.Amount > 100 {
					large.Emit(c, p.Amount)
				}
				return nil
			},
		}, op.Uses(large))
		values.Discard(cards)
		return op.Side(cards, large)
	})
	// Output: 900
}
