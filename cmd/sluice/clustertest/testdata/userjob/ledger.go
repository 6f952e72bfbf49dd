package main

import (
	"bytes"
	"flag"
	"fmt"
	"runtime"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

var (
	panicAt = flag.Int64("panic-at", -1, "a number that cannot be counted")
	hog     = flag.Int("hog", 0, "the MiB that counting holds for itself, for ever")
	differ  = flag.Bool("differ", false, "workers build another job")
	hard    = flag.Bool("hard", false, "the pieces are read only on their hosts")
	group   = flag.String("group", "default", "the slot group of the counting")
)

const accounts = 100

// entry is a number, and how many of its account's had been counted with it.
type entry struct{ Number, Nth int64 }

// ledger shows any record that is lost or repeated, in state or in output.
func ledger(env *dataflow.Env) {
	options := []dataflow.Option{dataflow.Name("Numbers")}
	if *hard {
		options = append(options, dataflow.HardPlacement())
	}
	count(dataflow.Read(env, numbers{}, options...))
}

func count(all dataflow.DataSet[int64], writing ...dataflow.Option) {
	if *differ && node != "" {
		all = op.Filter(all, func(int64) bool { return true })
	}
	seen := op.NewValueState[int64]("seen")
	entries := op.ProcessWith(op.KeyBy(all, func(n int64) int64 { return n % accounts }), func(s *dataflow.Subtask) (op.Processor[int64, int64, entry], error) {
		s.Logger().Info("counting")
		if *hog > 0 {
			held := bytes.Repeat([]byte{1}, *hog<<20)
			<-s.Context().Done()
			runtime.KeepAlive(held)
		}
		taken := 0
		return op.Processor[int64, int64, entry]{OnRecord: func(c *op.Context[int64, entry], n int64) error {
			if n == *panicAt {
				panic(fmt.Sprint("cannot count ", n))
			}
			nth, _ := seen.Get(c)
			seen.Set(c, nth+1)
			c.Emit(entry{n, nth + 1})
			if taken++; taken == 1100 { // with a batch written
				return wait(s, "count")
			}
			return nil
		}}, nil
	}, op.Uses(seen), dataflow.Name("Count"), dataflow.SlotGroup(*group))
	files.Write(entries, *output, csv.Of[entry](), writing...)
}

// loop gives the ledger's output too, by passing numbers from key to key for some rounds.
func loop(env *dataflow.Env) {
	const rounds = 4
	type pair = op.Pair[int64, int64]
	all := dataflow.Read(env, numbers{})
	steps := op.Map(all, func(n int64) pair { return pair{Key: n, Value: (n + 1) % *rows} })
	start := op.Map(all, func(n int64) pair { return pair{Key: n, Value: n} })
	moved := op.Iterate(start, rounds, func(current dataflow.DataSet[pair]) dataflow.DataSet[pair] {
		next := op.Join(op.ByKey(current), op.ByKey(steps), func(at, step pair) pair { return pair{Key: step.Value, Value: at.Value} })
		return op.MapWith(next, func(s *dataflow.Subtask) (func(pair) (pair, error), error) {
			if s.Round() == 2 {
				if err := wait(s, "round"); err != nil {
					return nil, err
				}
			}
			return func(p pair) (pair, error) { return p, nil }, nil
		})
	})
	files.Write(op.Map(moved, func(p pair) entry { return entry{(p.Key - rounds + *rows) % *rows, p.Value/accounts + 1} }), *output, csv.Of[entry]())
}
