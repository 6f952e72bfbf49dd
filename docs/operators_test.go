package docs_test

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobtest"
	op "github.com/sluice-engine/sluice/operators"
	"github.com/sluice-engine/sluice/text"
)

var noon = time.Date(2025, 1, 1, 12, 0, 0, 0, time.UTC)

type Click struct {
	User string
	At   time.Time
}

type Visit struct {
	User   string
	Clicks int64
}

// expect runs a job, and compares its records, as text and in order of that.
func expect[T any](t *testing.T, want string, job func(*dataflow.Env) dataflow.DataSet[T]) {
	t.Helper()
	var collected *values.Collected[T]
	if _, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
		collected = values.Collect(job(env))
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, record := range collected.Records() {
		got = append(got, fmt.Sprint(record))
	}
	if slices.Sort(got); strings.Join(got, " ") != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBatch(t *testing.T) {
	type Customer struct {
		ID   int64
		Name string
	}
	type Order struct{ Number, Customer int64 }
	type Line struct {
		Number int64
		Name   string
		Known  bool
	}
	expect(t, "{1 ann true} {2  false}", func(env *dataflow.Env) dataflow.DataSet[Line] {
		customers, orders := values.Slice(env, []Customer{{7, "ann"}}), values.Slice(env, []Order{{1, 7}, {2, 8}})
		byID := op.KeyBy(customers, func(c Customer) int64 { return c.ID })
		byBuyer := op.KeyBy(orders, func(o Order) int64 { return o.Customer })
		lines := op.LeftJoin(byBuyer, byID, func(o Order, c op.Optional[Customer]) Line {
			return Line{o.Number, c.Value.Name, c.Present}
		})
		return lines
	})
	expect(t, "{ann 11}", func(env *dataflow.Env) dataflow.DataSet[Visit] {
		byUser := op.KeyBy(values.Slice(env, []Click{{"ann", noon}, {"ann", noon.Add(-time.Hour)}}), func(c Click) string { return c.User })
		return op.GroupReduce(byUser, func(user string, clicks iter.Seq[Click], emit func(Visit)) {
			for click := range clicks {
				emit(Visit{user, int64(click.At.UTC().Hour())})
				break
			}
		}, op.SortedBy(op.Ascending(func(c Click) time.Time { return c.At })))
	})
}

func TestFunctionsForEachSubtask(t *testing.T) {
	type Order struct {
		Price float64
		Items int
	}
	expect(t, "{9.5 2}", func(env *dataflow.Env) dataflow.DataSet[Order] {
		orders := values.Slice(env, []Order{{9.5, 2}})
		priced := op.MapWith(orders, func(s *dataflow.Subtask) (func(Order) (Order, error), error) {
			seen, latest, items := s.Counter("orders"), s.Gauge("latest price"), s.Histogram("items", 1, 2, 5, 10)
			return func(o Order) (Order, error) {
				seen.Add(1)
				latest.Set(o.Price)
				items.Observe(float64(o.Items))
				return o, nil
			}, nil
		})
		return priced
	})
	type Named struct {
		Click Click
		Name  string
	}
	index := func(all []string) map[string]string { return map[string]string{strings.ToLower(all[0]): all[0]} }
	expect(t, "Ann", func(env *dataflow.Env) dataflow.DataSet[string] {
		users, clicks := values.Slice(env, []string{"Ann"}), values.Slice(env, []Click{{User: "ann"}})
		names := op.NewBroadcastSet(users)
		named := op.MapWith(clicks, func(s *dataflow.Subtask) (func(Click) (Named, error), error) {
			all, err := names.Records(s)
			byID, unknown := index(all), s.Counter("unknown users")
			return func(c Click) (Named, error) {
				name, ok := byID[c.User]
				if !ok {
					unknown.Add(1)
				}
				return Named{c, name}, nil
			}, err
		}, op.Uses(names))
		return op.Map(named, func(n Named) string { return n.Name })
	})
}

func TestState(t *testing.T) {
	type Payment struct{ Minute, Amount int }
	expect(t, "{2 5}", func(env *dataflow.Env) dataflow.DataSet[Payment] {
		payments := op.EventTime(values.Slice(env, []Payment{{1, 5}, {2, 5}, {90, 5}}), func(p Payment) time.Time { return noon.Add(time.Duration(p.Minute) * time.Minute) }, 0)
		byCard := op.KeyBy(payments, func(Payment) string { return "ann" })
		last := op.NewValueState[Payment]("last", op.TimeToLive(time.Hour))
		repeats := op.Process(byCard, op.Processor[string, Payment, Payment]{
			OnRecord: func(c *op.Context[string, Payment], p Payment) error {
				if before, ok := last.Get(c); ok && before.Amount == p.Amount {
					c.Emit(p)
				}
				last.Set(c, p)
				return nil
			},
		}, op.Uses(last), op.InTimeOrder())
		return repeats
	})
}

func findVisits(clicks dataflow.DataStream[Click]) dataflow.DataStream[Visit] {
	sessions := op.Window(op.KeyBy(clicks, func(c Click) string { return c.User }), op.Session(30*time.Minute), op.Counting[Click](), dataflow.ID("visits"))
	return op.Map(sessions, func(w op.Windowed[string, int64]) Visit { return Visit{w.Key, w.Value} })
}

func TestVisits(t *testing.T) {
	jobtest.Test(t, func(_ *testing.T, job *jobtest.Job) {
		clicks := jobtest.NewTimedInput(job, func(c Click) time.Time { return c.At })
		visits := jobtest.NewOutput[Visit](job)
		define := func(env *dataflow.Env) error {
			visits.Collect(findVisits(clicks.Stream(env)))
			return nil
		}
		job.Start(define)
		clicks.Send(Click{"ann", noon})
		visits.Expect() // the session is still open

		job.Checkpoint()
		job.Crash()
		job.Start(define, dataflow.WithParallelism(5))

		clicks.Watermark(noon.Add(time.Hour))
		visits.Expect(Visit{"ann", 1})
	})
}

func TestAnUpgradeThatDoesNotFit(t *testing.T) {
	jobtest.Test(t, func(t *testing.T, job *jobtest.Job) {
		clicks := jobtest.NewTimedInput(job, func(c Click) time.Time { return c.At })
		job.Start(func(env *dataflow.Env) error {
			values.Discard(findVisits(clicks.Stream(env)))
			return nil
		})
		clicks.Send(Click{"ann", noon})
		job.Checkpoint()
		job.Crash()
		withRetypedState := func(env *dataflow.Env) error {
			byUser := op.KeyBy(clicks.Stream(env), func(c Click) string { return c.User })
			values.Discard(op.Window(byUser, op.Session(30*time.Minute), op.All[Click](), dataflow.ID("visits")))
			return nil
		}
		err := job.Failure(func() { job.Start(withRetypedState) })
		if !strings.Contains(fmt.Sprint(err), "visits") {
			t.Errorf("got %v", err)
		}
	})
}

func TestABatchJobOnSlices(t *testing.T) {
	countWords := func(lines dataflow.DataSet[string]) dataflow.DataSet[op.Pair[string, int64]] {
		return op.Count(op.KeyBy(op.FlatMap(lines, text.Words), func(word string) string { return word }))
	}
	var counts *values.Collected[op.Pair[string, int64]]
	_, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
		counts = values.Collect(countWords(values.Slice(env, []string{"to be or not to be"})))
		return nil
	})
	got := counts.Records()
	if err != nil || len(got) != 4 {
		t.Errorf("got %v and %v", got, err)
	}
}
