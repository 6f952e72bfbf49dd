package jobtest_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobtest"
	op "github.com/sluice-engine/sluice/operators"
)

type event struct {
	Key    string
	Second int64
}

type (
	stream  = dataflow.DataStream[event]
	keyed   = op.Keyed[dataflow.Unbounded, string, event]
	scope   = op.Context[string, event]
	handler = op.Processor[string, event, event]
)

func second(n int64) time.Time { return time.Unix(n, 0) }

func timeOf(e event) time.Time { return second(e.Second) }

func byKey(events stream) keyed { return op.KeyBy(events, func(e event) string { return e.Key }) }

// through is the job that takes an input through some operators to an output.
func through(in *jobtest.Input[event], operators func(stream) stream, out *jobtest.Output[event]) func(*dataflow.Env) error {
	return func(env *dataflow.Env) error {
		out.Collect(operators(in.Stream(env)))
		return nil
	}
}

// countByTens gives each key's count in windows of ten seconds.
func countByTens(events stream) stream {
	counts := op.Window(byKey(events), op.Tumbling(10*time.Second), op.Counting[event]())
	return op.Map(counts, func(w op.Windowed[string, int64]) event { return event{w.Key, w.Value} })
}

func TestWatermarksAloneMoveEventTime(t *testing.T) {
	for _, options := range [][]dataflow.RunOption{nil, {dataflow.WithoutChaining(), dataflow.WithBatchSize(1)}} {
		jobtest.Test(t, func(t *testing.T, job *jobtest.Job) {
			in, out := jobtest.NewTimedInput(job, timeOf), jobtest.NewOutput[event](job)
			job.Start(through(in, countByTens, out), options...)
			in.Send(event{"a", 1}, event{"b", 500}, event{"a", 9})
			in.Watermark(second(10).Add(-2 * time.Millisecond))
			out.Expect()
			in.Watermark(second(10).Add(-time.Millisecond))
			out.Expect(event{"a", 2})
			in.Watermark(second(0))
			in.Send(event{"a", 3})
			if late := job.Finish().Counters["late records"]; late != 1 {
				t.Errorf("%d late records, want 1", late)
			}
			out.Expect(event{"a", 2}, event{"b", 1})
		})
	}
}

func TestJobThatAssignsItsOwnTime(t *testing.T) {
	jobtest.Test(t, func(_ *testing.T, job *jobtest.Job) {
		in, out := jobtest.NewInput[event](job), jobtest.NewOutput[event](job)
		job.Start(through(in, func(events stream) stream {
			return countByTens(op.EventTime(events, timeOf, 5*time.Second, op.IdleAfter(time.Hour)))
		}, out))
		in.Send(event{"a", 1}, event{"a", 14})
		out.Expect()
		in.Send(event{"b", 15})
		out.Expect(event{"a", 1})
	})
}

func TestCrashGoesBackToTheCheckpoint(t *testing.T) {
	jobtest.Test(t, func(_ *testing.T, job *jobtest.Job) {
		in, out := jobtest.NewTimedInput(job, timeOf), jobtest.NewOutput[event](job)
		define := through(in, countByTens, out)
		job.Start(define)
		in.Send(event{"a", 1}, event{"b", 11})
		in.Watermark(second(10))
		job.Crash()
		out.Expect()

		job.Start(define)
		out.Expect(event{"a", 1})
		job.Checkpoint()
		in.Send(event{"b", 12}, event{"c", 21})
		in.Watermark(second(20))
		out.Expect(event{"a", 1}, event{"b", 2})
		job.Crash()
		out.Expect(event{"a", 1})

		in.Send(event{"c", 22})
		for _, parallelism := range []int{5, 1} {
			job.Start(define, dataflow.WithParallelism(parallelism), dataflow.WithState(dataflow.Badger))
			out.Expect(event{"a", 1}, event{"b", 2})
			job.Checkpoint()
			job.Crash()
		}
		job.Start(define)
		job.Finish()
		out.Expect(event{"a", 1}, event{"b", 2}, event{"c", 2})
	})
}

func TestWatermarkOfAQuietInputSurvivesARestore(t *testing.T) {
	jobtest.Test(t, func(_ *testing.T, job *jobtest.Job) {
		quiet, busy, out := jobtest.NewTimedInput(job, timeOf), jobtest.NewTimedInput(job, timeOf), jobtest.NewOutput[event](job)
		define := func(env *dataflow.Env) error {
			out.Collect(countByTens(op.Union(quiet.Stream(env), busy.Stream(env))))
			return nil
		}
		job.Start(define)
		busy.Send(event{"a", 1})
		quiet.Watermark(second(100))
		out.Expect()
		job.Checkpoint()
		job.Crash()
		job.Start(define)
		busy.Watermark(second(10))
		out.Expect(event{"a", 1})
	})
}

func TestReplayKeepsTheOrderAmongInputs(t *testing.T) {
	jobtest.Test(t, func(_ *testing.T, job *jobtest.Job) {
		in, changes, out := jobtest.NewInput[event](job), jobtest.NewInput[int64](job), jobtest.NewOutput[event](job)
		define := through(in, func(events stream) stream {
			latest := op.NewBroadcastState("latest", changes.Stream(events.Env()), func(state *int64, change int64) { *state = change })
			return op.Process(byKey(events), handler{OnRecord: func(c *scope, e event) error {
				c.Emit(event{e.Key, latest.Get(c)})
				return nil
			}}, op.Uses(latest))
		}, out)
		job.Start(define)
		var want []event
		for i := range int64(20) {
			changes.Send(i)
			in.Send(event{Key: "a"})
			want = append(want, event{"a", i})
		}
		job.Crash()
		job.Start(define)
		out.Expect(want...)
	})
}

func TestRecordsThatTheJobChangesAreReplayedAsSent(t *testing.T) {
	jobtest.Test(t, func(_ *testing.T, job *jobtest.Job) {
		in, out := jobtest.NewInput[[]int](job), jobtest.NewOutput[[]int](job)
		for range 2 {
			job.Start(func(env *dataflow.Env) error {
				out.Collect(op.Map(in.Stream(env), func(numbers []int) []int { numbers[0]++; return numbers }))
				return nil
			})
			in.Send([]int{1})
			if len(out.Records()) == 1 {
				job.Crash()
			}
		}
		out.Expect([]int{2}, []int{2})
	})
}

func TestAdvanceFiresProcessingTimers(t *testing.T) {
	const century = 100 * 365 * 24 * time.Hour
	jobtest.Test(t, func(_ *testing.T, job *jobtest.Job) {
		in, out := jobtest.NewInput[event](job), jobtest.NewOutput[event](job)
		define := through(in, func(events stream) stream {
			return op.Process(byKey(events), handler{
				OnRecord: func(c *scope, _ event) error { c.SetProcessingTimer(time.Now().Add(century)); return nil },
				OnTimer:  func(c *scope, _ op.Timer) error { c.Emit(event{c.Key(), int64(time.Now().UTC().Year())}); return nil },
			})
		}, out)
		job.Start(define)
		in.Send(event{Key: "a"})
		job.Advance(century)
		out.Expect()
		in.Send(event{Key: "b"})
		job.Advance(time.Millisecond)
		out.Expect(event{"a", 2099})

		job.Checkpoint()
		job.Crash()
		job.Advance(century + 365*24*time.Hour)
		job.Start(define)
		out.Expect(event{"a", 2099}, event{"b", 2200})
	})
}

func TestCallsThatWaitFollowTheClock(t *testing.T) {
	jobtest.Test(t, func(_ *testing.T, job *jobtest.Job) {
		in, out := jobtest.NewInput[event](job), jobtest.NewOutput[event](job)
		job.Start(through(in, func(events stream) stream {
			return op.AsyncMap(events, func(_ context.Context, e event) (event, error) {
				time.Sleep(time.Duration(e.Second) * time.Second)
				return e, nil
			})
		}, out))
		in.Send(event{"a", 3}, event{"b", 30})
		job.Advance(3 * time.Second)
		out.Expect(event{"a", 3})
		job.Finish()
		out.Expect(event{"a", 3}, event{"b", 30})
	})
}

// summing keeps each key's total in a state of type S.
func summing[S any](add func(*S, int64) int64) func(stream) stream {
	return func(events stream) stream {
		total := op.NewValueState[S]("total")
		return op.Process(byKey(events), handler{OnRecord: func(c *scope, e event) error {
			state, _ := total.Get(c)
			c.Emit(event{e.Key, add(&state, e.Second)})
			total.Set(c, state)
			return nil
		}}, op.Uses(total))
	}
}

func TestUpgrade(t *testing.T) {
	type (
		first   struct{ Sum int64 }
		wider   struct{ Count, Sum int64 }
		retyped struct{ Sum string }
	)
	jobtest.Test(t, func(t *testing.T, job *jobtest.Job) {
		in, out := jobtest.NewInput[event](job), jobtest.NewOutput[event](job)
		job.Start(through(in, summing(func(s *first, n int64) int64 { s.Sum += n; return s.Sum }), out))
		in.Send(event{"a", 5})
		job.Checkpoint()
		job.Crash()

		err := job.Failure(func() { job.Start(through(in, summing(func(*retyped, int64) int64 { return 0 }), out)) })
		if !strings.Contains(err.Error(), "Sum") {
			t.Errorf("the error does not name the field: %v", err)
		}
		job.Start(through(in, summing(func(s *wider, n int64) int64 { s.Sum += n; return s.Sum }), out))
		in.Send(event{"a", 2})
		out.Expect(event{"a", 5}, event{"a", 7})
	})
}

func TestFailureAndTheMendedJob(t *testing.T) {
	errBad := errors.New("bad record")
	jobtest.Test(t, func(t *testing.T, job *jobtest.Job) {
		in, out := jobtest.NewInput[event](job), jobtest.NewOutput[event](job)
		job.Start(through(in, func(events stream) stream {
			return op.TryMap(events, func(e event) (event, error) { return e, map[string]error{"bad": errBad}[e.Key] })
		}, out))
		in.Send(event{"good", 1})
		err := job.Failure(func() {
			in.Send(event{"bad", 2})
			job.Checkpoint()
			job.Finish()
		})
		if !errors.Is(err, errBad) {
			t.Errorf("got %v", err)
		}
		out.Expect()
		job.Start(through(in, func(events stream) stream { return events }, out))
		out.Expect(event{"good", 1}, event{"bad", 2})
	})
}
