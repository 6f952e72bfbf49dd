package dataflow_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
)

var alone = dataflow.WithParallelism(1)

func (r *rig) wantCalls(p *probe, want string, prefixes ...string) {
	r.Helper()
	wantSame(r, "calls", p.noted(prefixes...), strings.Split(want, "; "))
}

// pacedReads makes a probe give a number every 10 ms.
func pacedReads(ctx context.Context, call string) error {
	if call != "source.Read" {
		return nil
	}
	select {
	case <-time.After(10 * time.Millisecond):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func failing(failed string) func(context.Context, string) error {
	return func(_ context.Context, call string) error {
		if call == failed {
			return errBroken
		}
		return nil
	}
}

func TestTheOrderOfCallsInABatchJob(t *testing.T) {
	bubble(t, func(r *rig) {
		p := &probe{splits: 2, each: 1}
		r.run(p.committing, alone)
		r.wantCalls(p, "source.Splits; sink.Begin 1 false; sink.Open; "+
			"source.Open 0; source.Read; source.Close; sink.Write [0]; source.Open 1; source.Read; source.Close; sink.Write [1]; "+
			"sink.EndPieces; sink.Prepare; sink.Close; sink.Commit [[0 1]] first closed last", "source.", "sink.")
	})
}

func TestASinkWithNoRecordsIsStillCommitted(t *testing.T) {
	bubble(t, func(r *rig) {
		p := &probe{}
		r.run(p.committing)
		r.wantCalls(p, "sink.Commit [[] []] first closed last", "sink.Commit", "sink.Abort", "sink.Write")
	})
}

func TestPiecesAreCommittedInOrderOfSubtask(t *testing.T) {
	bubble(t, func(r *rig) {
		p := &probe{splits: 3, each: 2}
		r.run(p.committing, streaming, dataflow.WithParallelism(3))
		r.wantCalls(p, "sink.Commit [[0 1] [2 3] [4 5]] first closed last", "sink.Commit")
	})
}

func TestAbortFollowsBeginAndEveryClose(t *testing.T) {
	for failed, want := range map[string]string{
		"source.Splits": "source.Splits",
		"sink.Begin":    "source.Splits; sink.Begin 1 false",
		"sink.Open":     "source.Splits; sink.Begin 1 false; sink.Abort",
		"source.Read":   "source.Splits; sink.Begin 1 false; sink.Close; sink.Abort",
		"sink.Close":    "source.Splits; sink.Begin 1 false; sink.Close; sink.Abort",
		"sink.Commit":   "source.Splits; sink.Begin 1 false; sink.Close; sink.Commit [[0]] first closed last; sink.Abort",
	} {
		bubble(t, func(r *rig) {
			p := &probe{splits: 1, each: 1, hook: failing(failed)}
			r.wantError(r.failure(p.committing, alone), errBroken.Error())
			r.wantCalls(p, want, "source.Splits", "sink.Begin", "sink.Close", "sink.Commit", "sink.Abort")
		})
	}
}

func TestTheOrderOfCallsOverCheckpointsAndAStop(t *testing.T) {
	bubble(t, func(r *rig) {
		p := &probe{splits: 1, each: 4, live: true, hook: pacedReads}
		job := r.start(p.committing, alone, streaming, onRequest)
		time.Sleep(15 * time.Millisecond)
		r.must(job.Checkpoint(r.context()))
		time.Sleep(10 * time.Millisecond)
		r.must(job.Savepoint(r.context(), "/savepoint"))
		r.stopAfter(10*time.Millisecond, job, "")
		r.run(p.committing, alone, streaming, onRequest)
		r.wantCalls(p, "sink.Begin 1 false; source.Open 0; sink.Prepare; sink.Commit [[0]] first; "+
			"sink.EndPieces; sink.Prepare; sink.Commit [[1]]; sink.Prepare; sink.Commit [[2]] closed; "+
			"sink.Begin 6 true; source.Open 3; sink.EndPieces; sink.Prepare; sink.Commit [[3]] closed last",
			"sink.Begin", "source.Open", "sink.EndPieces", "sink.Prepare", "sink.Commit", "sink.Abort")
	})
}

func TestACommitThatFailedIsRepeatedBeforeBeginAndNotAborted(t *testing.T) {
	bubble(t, func(r *rig) {
		p := &probe{splits: 1, each: 2, live: true, hook: func(ctx context.Context, call string) error {
			return errors.Join(pacedReads(ctx, call), failing("sink.Commit")(ctx, call))
		}}
		r.wantError(r.failure(p.committing, alone, streaming, every(15*time.Millisecond)), errBroken.Error())
		p.hook = nil
		r.run(p.committing, alone, streaming, onRequest)
		r.wantCalls(p, "sink.Begin 1 false; sink.Commit [[0]] first; sink.Commit [[0]] first closed; sink.Begin 3 true; sink.Commit [[1]] closed last",
			"sink.Begin", "sink.Commit", "sink.Abort")
	})
}

func TestAPlainSinkIsFlushedAtPausesOnlyWhenStreaming(t *testing.T) {
	for mode, want := range map[dataflow.Mode]string{
		dataflow.Batch:     "plain.Open; plain.Write [0]; plain.Write [1]; plain.Flush; plain.Close",
		dataflow.Streaming: "plain.Open; plain.Write [0]; plain.Flush; plain.Write [1]; plain.Flush; plain.Flush; plain.Close",
	} {
		bubble(t, func(r *rig) {
			p := &probe{splits: 1, each: 2, live: true, hook: pacedReads}
			r.run(func(env *dataflow.Env) error {
				dataflow.Write(p.read(env), plainSink{p})
				return nil
			}, alone, dataflow.WithMode(mode))
			r.wantCalls(p, want, "plain.")
		})
	}
}

func TestAJobThatCannotBeBuiltSaysWhyAndWhere(t *testing.T) {
	r := newRig(t)
	one := func(env *dataflow.Env, options ...dataflow.Option) dataflow.DataSet[int64] {
		return values.Generate(env, 1, itself, options...)
	}
	type config struct{}
	for want, build := range map[string]func(*dataflow.Env){
		"the job has no sink":                   func(env *dataflow.Env) { one(env) },
		`both have the id "x"`:                  func(env *dataflow.Env) { values.Collect(one(env, dataflow.ID("x")), dataflow.ID("x")) },
		"must not be empty or hold a slash":     func(env *dataflow.Env) { one(env, dataflow.ID("a/b")) },
		"the number of key groups, not 100000":  func(env *dataflow.Env) { one(env, dataflow.Parallelism(100_000)) },
		"the option Odd does not apply to Read": func(env *dataflow.Env) { one(env, dataflow.NewOption("Odd", func(*config) {})) },
		"panic at":                              func(*dataflow.Env) { panic("no") },
	} {
		result, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
			build(env)
			return nil
		})
		if r.wantError(err, want); result != nil || !strings.Contains(err.Error(), "contract_test.go:") && want != "the job has no sink" {
			t.Errorf("got %v and %v", result, err)
		}
	}
}
