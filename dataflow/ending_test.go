package dataflow_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// everyCall is the calls of probe.busyJob. Each starts with its operator's name.
var everyCall = []string{
	"source.Splits", "source.Open", "source.Read", "source.Close", "step.Open", "step.Map", "step.Defer", "round.Open", "round.Map", "round.Defer",
	"plain.Open", "plain.Write", "plain.Flush", "plain.Close", "sink.Begin", "sink.Open", "sink.Write", "sink.EndPieces", "sink.Prepare", "sink.Close", "sink.Commit",
}

func (p *probe) step(name string, in dataflow.DataSet[int64]) dataflow.DataSet[int64] {
	return op.MapWith(op.Rebalance(in), func(s *dataflow.Subtask) (func(int64) (int64, error), error) {
		_ = p.note(s.Context(), "opened")
		s.Defer(func() error { return p.note(s.Context(), "closed") })
		s.Defer(func() error { return p.note(s.Context(), name+".Defer") })
		return func(n int64) (int64, error) { return n, p.note(s.Context(), name+".Map") }, p.note(s.Context(), name+".Open")
	}, dataflow.Name(name))
}

// busyJob has more input than its channels hold, so a call that waits back-pressures the source.
func (p *probe) busyJob(env *dataflow.Env) error {
	stepped := p.step("step", p.read(env))
	dataflow.Write(op.Rebalance(stepped), plainSink{p}, dataflow.Name("plain"))
	looped := op.Iterate(values.Generate(env, 4, itself), 3, func(in dataflow.DataSet[int64]) dataflow.DataSet[int64] { return p.step("round", in) })
	p.commit(op.Union(stepped, looped))
	return nil
}

// inEveryCall runs a test for each call and each way of reading, and checks that
// whatever was opened has been closed.
func inEveryCall(t *testing.T, test func(r *rig, p *probe, call string, options []dataflow.RunOption)) {
	for _, way := range []string{"batch", "streaming", "live"} {
		for _, call := range everyCall {
			t.Run(way+" "+call, func(t *testing.T) {
				bubble(t, func(r *rig) {
					p, options := &probe{splits: 3, each: 20, live: way == "live"}, []dataflow.RunOption{dataflow.WithBatchSize(1)}
					if way != "batch" {
						options = append(options, streaming)
					}
					test(r, p, call, options)
					if opened, closed := len(p.noted("opened")), len(p.noted("closed")); opened != closed {
						r.Errorf("%d things were opened and %d closed", opened, closed)
					}
				})
			})
		}
	}
}

func operatorOf(call string) string {
	name, _, _ := strings.Cut(call, ".")
	return "\n  in " + name + " ("
}

func TestAnErrorAnywhereEndsTheJobAndNamesTheOperator(t *testing.T) {
	inEveryCall(t, func(r *rig, p *probe, call string, options []dataflow.RunOption) {
		p.hook = failing(call)
		err := r.failure(p.busyJob, options...)
		if r.wantError(err, errBroken.Error()+operatorOf(call)); !errors.Is(err, errBroken) {
			r.Error("the cause is not wrapped")
		}
	})
}

func TestAPanicAnywhereNamesTheOperatorAndTheUsersLine(t *testing.T) {
	inEveryCall(t, func(r *rig, p *probe, call string, options []dataflow.RunOption) {
		line, explode := here(), func(empty []int) error { return fmt.Errorf("%d", empty[0]) }
		p.hook = func(_ context.Context, called string) error {
			if called == call {
				return explode(nil)
			}
			return nil
		}
		r.wantError(r.failure(p.busyJob, options...), "panic at "+line+": runtime error: index out of range", operatorOf(call))
	})
}

// A test's t.Fatal is a Goexit.
func TestGoexitAnywhereEndsTheJob(t *testing.T) {
	inEveryCall(t, func(r *rig, p *probe, call string, options []dataflow.RunOption) {
		p.hook = func(_ context.Context, called string) error {
			if called == call {
				runtime.Goexit()
			}
			return nil
		}
		r.wantError(r.failure(p.busyJob, options...), "runtime.Goexit", operatorOf(call))
	})
}

func TestACancelAnywhereEndsTheJob(t *testing.T) {
	inEveryCall(t, func(r *rig, p *probe, call string, options []dataflow.RunOption) {
		ctx, cancel := context.WithCancelCause(r.context())
		p.hook = func(own context.Context, called string) error {
			if called != call {
				return nil
			} else if call == "sink.Commit" {
				<-ctx.Done()
				return own.Err()
			}
			<-own.Done()
			return own.Err()
		}
		job := r.startIn(ctx, p.busyJob, options...)
		synctest.Wait()
		cancel(errBroken)
		// The last commit is not cut short, and decides the outcome.
		if _, err := job.Wait(); call == "sink.Commit" && err != nil || call != "sink.Commit" && !errors.Is(err, errBroken) {
			r.Errorf("the job ended with %v", err)
		}
	})
}

func TestAJobThatSucceedsClosesEverything(t *testing.T) {
	for _, mode := range []dataflow.Mode{dataflow.Batch, dataflow.Streaming} {
		bubble(t, func(r *rig) {
			p := &probe{splits: 3, each: 20, live: true}
			r.run(p.busyJob, dataflow.WithMode(mode))
			// 3 readers, and 2 subtasks each of a step, 3 rounds and 2 sinks.
			if opened, closed := len(p.noted("opened")), len(p.noted("closed")); opened != 15 || closed != 15 {
				r.Errorf("%d things were opened and %d closed", opened, closed)
			}
		})
	}
}

func TestAContextThatIsDoneAlreadyRunsNothing(t *testing.T) {
	r := newRig(t)
	for range 200 {
		ctx, cancel := context.WithCancelCause(t.Context())
		cancel(errBroken)
		p := &probe{}
		if _, err := r.startIn(ctx, p.committing).Wait(); !errors.Is(err, errBroken) || len(p.noted("sink.Commit")) > 0 {
			t.Fatalf("it ended with %v after %v", err, p.calls)
		}
	}
}

func TestAFailedBatchJobLeavesNoOutput(t *testing.T) {
	bubble(t, func(r *rig) {
		err := r.failure(func(env *dataflow.Env) error {
			numbers := values.Generate(env, 50_000, itself)
			files.Write(op.Map(numbers, func(n int64) string { return fmt.Sprint(n) }), "/out", lines.Text())
			values.Collect(op.TryMap(op.Rebalance(numbers), func(int64) (int64, error) { return 0, errBroken }))
			return nil
		})
		r.wantError(err, errBroken.Error())
		if left, err := r.disk.List("/"); r.disk.Operations() == 0 || len(left) > 0 || err != nil {
			r.Errorf("left %v (%v)", left, err)
		}
	})
}
