package dataflow_test

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/checkpoint"
	op "github.com/sluice-engine/sluice/operators"
)

// interrupted runs a test on a disk where sumsJob was killed after two checkpoints.
func interrupted(t *testing.T, test func(*rig)) {
	t.Helper()
	bubble(t, func(r *rig) {
		r.putInput()
		r.killAfter(100*time.Millisecond, sumsJob, replay()...)
		if len(r.checkpoints()) != 2 || len(r.output("/out")) == 0 {
			r.Fatalf("the run left %v", r.files("/"))
		}
		test(r)
	})
}

// wantRefused checks that a run fails, and changes nothing.
func (r *rig) wantRefused(define definition, options []dataflow.RunOption, parts ...string) {
	r.Helper()
	before := r.files("/")
	r.wantError(r.failure(define, options...), parts...)
	wantSame(r, "files", r.files("/"), before)
}

func TestADamagedCheckpointIsRefusedByNameAndNoOlderOneIsUsed(t *testing.T) {
	damages := map[string]func(r *rig, name string){
		"missing":   func(r *rig, name string) { r.remove(name) },
		"empty":     func(r *rig, name string) { r.put(name, "") },
		"truncated": func(r *rig, name string) { r.put(name, r.read(name)[:len(r.read(name))-1]) },
		"flipped": func(r *rig, name string) {
			content := []byte(r.read(name))
			content[len(content)/2] ^= 1
			r.put(name, string(content))
		},
		"newer": func(r *rig, name string) {
			r.put(name, strings.NewReplacer(`"version":1,`, `"version":2,`, "sluice-state 1", "sluice-state 2").Replace(r.read(name)))
		},
	}
	for kind, damage := range damages {
		for _, target := range []string{"record", "record before a claim", "state file"} {
			t.Run(kind+" "+target, func(t *testing.T) {
				interrupted(t, func(r *rig) {
					if target == "record before a claim" {
						r.killAfter(time.Millisecond, sumsJob, replay()...)
						r.killAfter(time.Millisecond, sumsJob, replay()...)
					}
					newest, err := checkpoint.Read(r.context(), "/checkpoints")
					r.must(err)
					name := newest.Path()
					if stored := newest.Checkpoint.Files(); target == "state file" {
						name = path.Join("/checkpoints", stored[len(stored)-1].Name)
					}
					whole := r.read(name)
					damage(r, name)
					parts := []string{name, "cannot be used"}
					if kind == "newer" {
						parts = append(parts, "Sluice")
					}
					r.wantRefused(sumsJob, replay(dataflow.WithRestarts(3)), parts...)
					r.put(name, whole)
					r.run(sumsJob, replay()...)
					r.wantFinished("once it is mended")
				})
			})
		}
	}
}

func TestDamageToAnOlderCheckpointDoesNoHarm(t *testing.T) {
	interrupted(t, func(r *rig) {
		r.put(r.checkpoints()[0], "{")
		r.run(sumsJob, replay()...)
		wantSame(r, "output", r.output("/out"), allSums)
	})
}

func TestAnotherJobsFolderIsRefused(t *testing.T) {
	interrupted(t, func(r *rig) {
		r.wantRefused(sumsJob, replay(dataflow.WithName("other")), `/checkpoints belongs to the job "test"`, "--name")
	})
}

func TestAStreamingCheckpointIsRefusedInBatchMode(t *testing.T) {
	interrupted(t, func(r *rig) { r.wantRefused(sumsJob, replay(dataflow.WithMode(dataflow.Batch)), "--mode streaming") })
}

func TestAFolderInUseIsRefused(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		job := r.start(sumsJob, replay()...)
		time.Sleep(midway)
		r.wantRefused(sumsJob, replay(), "/checkpoints is in use by another run")
		r.wait(job)
		r.wantFinished("at the end")
	})
}

func TestAnOlderRunIsFencedAndDoesNotTakeTheFolderBack(t *testing.T) {
	for _, overtaken := range []time.Duration{20 * time.Millisecond, midway, 140 * time.Millisecond} {
		bubble(t, func(r *rig) {
			r.putInput()
			r.hook(func(_, _ string) error { return nil })
			older := r.start(sumsJob, replay(dataflow.WithRestarts(3))...)
			time.Sleep(overtaken)
			newer := r.start(sumsJob, replay(dataflow.WithMaxRate(20), dataflow.WithParallelism(3))...)
			_, err := older.Wait()
			r.wantError(err, "another run has taken over the checkpoint folder /checkpoints")
			r.wait(newer)
			r.wantFinished(fmt.Sprint("overtaken after ", overtaken))
		})
	}
}

// failingAt is sumsJob with a step that may fail.
func failingAt(fail func(n int64) error) definition {
	return func(env *dataflow.Env) error {
		checked := op.TryMap(readNumbers(env), func(n int64) (int64, error) { return n, fail(n) }, dataflow.Name("check"))
		writeAll(sums(checked, tumbling, dataflow.ID("sums")), "/out")
		return nil
	}
}

func failingOnce(at int64) func(int64) error {
	var failed atomic.Bool
	return func(n int64) error {
		if n == at && !failed.Swap(true) {
			return errBroken
		}
		return nil
	}
}

func TestARunThatIsOvertakenWhileItBacksOffDoesNotRestart(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		r.hook(func(_, _ string) error { return nil })
		older := r.start(failingAt(failingOnce(30)), replay(dataflow.WithRestarts(3))...)
		time.Sleep(midway)
		newer := r.start(sumsJob, replay()...)
		_, err := older.Wait()
		r.wantError(err, "another run has taken over")
		r.wait(newer)
		r.wantFinished("at the end")
	})
}

func TestAFolderThatIsEmptiedUnderARunIsNotStartedAfresh(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		job := r.start(failingAt(failingOnce(110)), replay(dataflow.WithRestarts(1))...)
		for !strings.HasPrefix(job.Status().Waiting, "restarting") {
			time.Sleep(10 * time.Millisecond)
		}
		r.remove("/checkpoints/log")
		_, err := job.Wait()
		r.wantError(err, errBroken.Error())
		r.wantOnlyRightSums("at the end")
	})
}

func TestAFullDiskFailsTheCheckpointAndLosesNothing(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		job := r.start(sumsJob, replay(dataflow.WithRestarts(2))...)
		time.Sleep(100 * time.Millisecond)
		committed := r.output("/out")
		r.disk.SetFull(true)
		if _, err := job.Wait(); !errors.Is(err, syscall.ENOSPC) || len(committed) == 0 {
			r.Fatalf("it ended with %v, after committing %v", err, committed)
		}
		wantSame(r, "output", r.output("/out"), committed)
		r.disk.SetFull(false)
		r.run(sumsJob, replay()...)
		r.wantFinished("with room again")
	})
}

func TestAFailedCheckpointNamesItsCauseAndTheNextCommitsItsOutput(t *testing.T) {
	for folder, named := range map[string]string{"state": "in Window (sums_test.go:", "log": "/checkpoints/log"} {
		bubble(t, func(r *rig) {
			r.putInput()
			var full atomic.Bool
			r.hook(func(_, name string) error {
				if full.Load() && strings.HasPrefix(name, "/checkpoints/"+folder) {
					return fmt.Errorf("%s: %w", name, syscall.ENOSPC)
				}
				return nil
			})
			job := r.start(sumsJob, replay(onRequest)...)
			time.Sleep(30 * time.Millisecond)
			r.must(job.Checkpoint(r.context()))
			committed := r.output("/out")
			full.Store(true)
			time.Sleep(60 * time.Millisecond)
			r.wantError(job.Checkpoint(r.context()), "checkpoint 2 failed", "no space left", named)
			wantSame(r, "output", r.output("/out"), committed)
			full.Store(false)
			if r.stopAfter(time.Millisecond, job, ""); len(r.output("/out")) <= len(committed) {
				r.Error("the next checkpoint committed nothing")
			}
			r.run(sumsJob, replay()...)
			r.wantFinished("at the end")
		})
	}
}

func TestATimeOutNamesTheSubtaskAndTheNextCheckpointCommitsItsOutput(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		job := r.start(func(env *dataflow.Env) error {
			stuck := op.MapWith(op.Rebalance(readNumbers(env)), func(s *dataflow.Subtask) (func(int64) (int64, error), error) {
				if s.Index() == 1 {
					time.Sleep(time.Minute)
				}
				return func(n int64) (int64, error) { return n, nil }, nil
			}, dataflow.Name("stuck"))
			writeAll(sums(stuck, tumbling), "/out")
			return nil
		}, replay(onRequest, dataflow.WithCheckpointTimeout(time.Second))...)
		r.wantError(job.Checkpoint(r.context()), "subtask 1 of the chain stuck", "after 1s (--checkpoint-timeout)")
		r.stopAfter(59*time.Second+midway, job, "")
		r.wantOnlyRightSums("after the stop")
		r.wantLogged("checkpoint 1 failed")
	})
}

func TestAFinishedJobRunAgainRepeatsNothing(t *testing.T) {
	for _, mode := range []dataflow.Mode{dataflow.Batch, dataflow.Streaming} {
		bubble(t, func(r *rig) {
			r.putInput()
			first := r.run(sumsJob, replay(dataflow.WithMode(mode))...)
			r.wantFinished("at first")
			r.remove("/in")
			r.remove("/out")
			if again := r.run(sumsJob, replay(dataflow.WithMode(mode))...); first.AlreadyFinished || !again.AlreadyFinished || len(r.files("/out")) > 0 {
				r.Errorf("got %+v and %v", again, r.files("/out"))
			}
		})
	}
}

func TestAFailureRestartsTheJobFromItsCheckpoint(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		if result := r.run(failingAt(failingOnce(110)), replay(dataflow.WithRestarts(1))...); result.Restarts != 1 || result.Read > inputSize-40 {
			r.Errorf("got %+v", result)
		}
		r.wantFinished("at the end")
		r.wantLogged("restarting in 100ms (1 of 1)", errBroken.Error())
	})
}

func TestARecordThatAlwaysPanicsEndsTheJobWithTheFirstPanic(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		var tries []time.Time
		err := r.failure(failingAt(func(n int64) error {
			if n == 0 {
				tries = append(tries, time.Now())
				panic(fmt.Sprint("try ", len(tries)))
			}
			return nil
		}), streaming, onRequest, dataflow.WithRestarts(3))
		r.wantError(err, ": try 1\n  in check (faults_test.go:", "each of the 3 times")
		var waits []time.Duration
		for i := range tries[1:] {
			waits = append(waits, tries[i+1].Sub(tries[i])/time.Millisecond)
		}
		wantSame(r, "waits", waits, []time.Duration{100, 200, 400})
		wantSame(r, "output files", r.files("/out"), nil)
	})
}

func TestACancelEndsTheBackOff(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		ctx, cancel := context.WithTimeout(r.context(), time.Minute)
		defer cancel()
		job := r.startIn(ctx, failingAt(func(int64) error { return errBroken }), replay(dataflow.WithRestarts(100))...)
		time.Sleep(time.Second)
		r.wantError(errors.New(job.Status().Waiting), "restarting after a failure: "+errBroken.Error())
		if result, err := job.Wait(); !errors.Is(err, context.DeadlineExceeded) || result.Duration != time.Minute {
			r.Errorf("it ended with %v after %v", err, result.Duration)
		}
	})
}
