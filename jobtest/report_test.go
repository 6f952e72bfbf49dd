package jobtest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// witness takes the place of a test that is meant to fail.
type witness struct {
	testing.TB
	message string
}

func (w *witness) Fatal(args ...any) { w.Fatalf("%s", fmt.Sprint(args...)) }

func (w *witness) Fatalf(format string, args ...any) {
	w.message = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

// inverting is a job that fails on a zero.
func inverting(in *Input[int], out *Output[int]) func(*dataflow.Env) error {
	return func(env *dataflow.Env) error {
		out.Collect(op.Map(in.Stream(env), func(n int) int { return 60 / n }, dataflow.Name("Invert")))
		return nil
	}
}

func TestWhatEndsATest(t *testing.T) {
	for want, steps := range map[string]func(*Job, *Input[int], *Output[int]){
		"the job failed: panic at report_test.go:": func(job *Job, in *Input[int], out *Output[int]) {
			job.Start(inverting(in, out))
			in.Send(0)
		},
		"missing: 7\nunexpected: 60": func(job *Job, in *Input[int], out *Output[int]) {
			job.Start(inverting(in, out))
			in.Send(1, 1, 2)
			out.Expect(30, 7, 60)
		},
		"the job failed: no flags": func(job *Job, _ *Input[int], _ *Output[int]) {
			job.Start(func(*dataflow.Env) error { return errors.New("no flags") })
		},
		"records of type func() cannot": func(job *Job, _ *Input[int], _ *Output[int]) {
			job.Start(func(env *dataflow.Env) error { NewInput[func()](job).Stream(env); return nil })
		},
		"still running a day after": func(job *Job, in *Input[int], out *Output[int]) {
			job.Start(func(env *dataflow.Env) error {
				stuck := func(ctx context.Context, _ int) (int, error) { <-ctx.Done(); return 0, ctx.Err() }
				out.Collect(op.AsyncMap(in.Stream(env), stuck, op.Timeout(1000*time.Hour)))
				return nil
			})
			in.Send(1)
			job.Finish()
		},
		"the job did not fail": func(job *Job, in *Input[int], out *Output[int]) {
			_ = job.Failure(func() { job.Start(inverting(in, out)) })
		},
		"running already": func(job *Job, in *Input[int], out *Output[int]) {
			job.Start(inverting(in, out))
			job.Start(inverting(in, out))
		},
		"call Start":    func(job *Job, _ *Input[int], _ *Output[int]) { job.Checkpoint() },
		"NewTimedInput": func(_ *Job, in *Input[int], _ *Output[int]) { in.Watermark(time.Now()) },
	} {
		Test(t, func(t *testing.T, job *Job) {
			w, done := &witness{TB: t}, make(chan struct{})
			job.t = w
			go func() {
				defer close(done)
				steps(job, NewInput[int](job), NewOutput[int](job))
			}()
			if <-done; !strings.Contains(w.message, want) {
				t.Errorf("the test ended with %q, want %q", w.message, want)
			}
		})
	}
}

func TestExpectComparesByMeaning(t *testing.T) {
	type record struct {
		at     time.Time
		Values []float64
	}
	Test(t, func(_ *testing.T, job *Job) {
		in, out := NewInput[record](job), NewOutput[record](job)
		job.Start(func(env *dataflow.Env) error { out.Collect(in.Stream(env)); return nil })
		now := time.Now()
		in.Send(record{now, []float64{}}, record{now, []float64{math.NaN(), 1 + 1e-12}})
		out.Expect(record{now.In(time.FixedZone("", 3600)), []float64{math.NaN(), 1}}, record{at: now.UTC()})
	})
}
