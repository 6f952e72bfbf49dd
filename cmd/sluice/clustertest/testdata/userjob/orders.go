package main

import (
	"flag"
	"fmt"
	"time"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

var (
	fault  = flag.String("fault", "", "slow, skewed, stuck or silent")
	chains = flag.Int("chains", 3, "how many the job has")
	say    = flag.String("say", "scoring", "what it logs, and names a counter")
)

// orders never ends, has metrics of its own, and is in the trouble that --fault names.
func orders(env *dataflow.Env) {
	stream := op.EventTime(dataflow.ReadStream(env, tills{}, dataflow.Name("Orders")), func(n int64) time.Time { return time.Unix(1_800_000_000+n/1000, 0) }, 0)
	for left := *chains - 3; left > 0; left-- {
		step := func(name string) dataflow.DataStream[int64] {
			return op.Map(op.Rebalance(stream), func(n int64) int64 { return n }, dataflow.Name(fmt.Sprint(name, " ", *chains-2-left)))
		}
		if left%6 == 0 {
			stream, left = op.Union(step("Enrich"), op.Filter(step("Audit"), func(int64) bool { return false })), left-1
		} else {
			stream = step("Clean")
		}
	}
	customerOf := func(n int64) string {
		if *fault == "skewed" && n%10 != 0 {
			return "walk-in"
		}
		return fmt.Sprint("customer ", n%1000)
	}
	scored := op.ProcessWith(op.KeyBy(stream, customerOf), openScoring, op.InArrivalOrder(), dataflow.Name("Score"))
	values.Discard(op.Rebalance(op.Map(scored, func(n int64) int64 { return n }, dataflow.Name("Format"))))
}

func openScoring(s *dataflow.Subtask) (op.Processor[string, int64, int64], error) {
	s.Logger().Info(*say)
	counted, latest, sizes := s.Counter(*say), s.Gauge("latest order"), s.Histogram("items", 1, 2, 5)
	return op.Processor[string, int64, int64]{OnRecord: func(c *op.Context[string, int64], n int64) error {
		switch *fault {
		case "slow":
			time.Sleep(time.Millisecond)
		case "stuck":
			<-s.Context().Done()
		}
		counted.Add(1)
		latest.Set(float64(n))
		sizes.Observe(float64(n % 7))
		c.Emit(n)
		return nil
	}}, nil
}

// tills is two splits of numbers without end.
type tills struct{}

func (tills) Splits(*dataflow.Coordinator) ([]dataflow.Split[int64], error) {
	return []dataflow.Split[int64]{{ID: "till 0", Start: 0, Live: true}, {ID: "till 1", Start: 1, Live: true}}, nil
}

func (tills) Open(s *dataflow.Subtask, at int64) (dataflow.Reader[int64, int64], error) {
	sign("till")
	s.Backlog(500)
	return &till{s, at}, nil
}

type till struct {
	subtask *dataflow.Subtask
	next    int64
}

func (t *till) Read(into []int64) (n int, err error) {
	if *fault == "silent" && t.next > 1000 && t.next%2 == 1 {
		<-t.subtask.Context().Done()
		return 0, t.subtask.Context().Err()
	}
	for ; n < len(into); n++ {
		into[n], t.next = t.next, t.next+2
	}
	return n, nil
}

func (t *till) Position() int64 { return t.next }
func (t *till) Close() error    { return nil }
