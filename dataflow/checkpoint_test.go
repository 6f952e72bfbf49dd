package dataflow_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func TestBoundedInputIsCommittedWithCheckpointsHourlyOrOff(t *testing.T) {
	for _, options := range [][]dataflow.RunOption{{streaming}, {streaming, onRequest}} {
		bubble(t, func(r *rig) {
			r.put("/in/ten.txt", strings.Join(asLines(upTo(10)), "\n"))
			r.run(sumsJob, options...)
			wantSame(r, "output", r.output("/out"), naiveSums(upTo(10)))
			wantSame(r, "files", r.files("/out"), append([]string{"/out/_SUCCESS"}, r.matching("/out/part-*")...))
		})
	}
}

func TestAnEndlessJobThatCouldNeverCommitIsRefused(t *testing.T) {
	_, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
		values.Collect(values.Endless(env, itself))
		return nil
	})
	newRig(t).wantError(err, "Collect (checkpoint_test.go:", "--checkpoint-dir")
}

func TestOverwritingTheJobsOwnInputIsRefused(t *testing.T) {
	bubble(t, func(r *rig) {
		r.put("/in/part-0.txt", "1\n")
		r.wantRefused(sumsTo("/in", files.Overwrite()), nil, "the job's own input")
	})
}

func TestAFailedOverwriteLeavesTheEarlierOutput(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		r.run(sumsJob)
		r.put("/in/3.txt", "1000\nnot a number\n")
		r.wantRefused(sumsJob, nil, "--overwrite")
		r.wantRefused(sumsTo("/out", files.Overwrite()), replay(dataflow.WithCheckpoints("", 0)), "not a number")
		wantSame(r, "output", r.output("/out"), allSums)
	})
}

func TestOnlySoManyCheckpointsAndTheirStateFilesAreKept(t *testing.T) {
	for _, kept := range []int{1, 3} {
		bubble(t, func(r *rig) {
			r.putInput()
			options := replay(every(10*time.Millisecond), dataflow.WithCheckpointsKept(kept))
			for range 3 {
				r.killAfter(45*time.Millisecond, sumsJob, options...)
				r.wantTidy("after a run", kept)
			}
			r.run(sumsJob, options...)
			r.wantTidy("at the end", kept)
		})
	}
}

func TestStateFilesDoNotPileUpInALongRun(t *testing.T) {
	bubble(t, func(r *rig) {
		job := r.start(func(env *dataflow.Env) error {
			values.Collect(op.RunningReduce(op.KeyBy(values.Endless(env, itself), keyOf), add))
			return nil
		}, alone, paced, every(2*time.Millisecond))
		result := r.stopAfter(602*time.Millisecond, job, "")
		if r.wantTidy("at the end", 2); result.Checkpoints < 300 || len(r.files("/checkpoints/state")) > 100 {
			r.Errorf("%d checkpoints left %d state files", result.Checkpoints, len(r.files("/checkpoints/state")))
		}
	})
}

func TestCheckpointsGoOnAfterASourceHasFinishedAndItIsNotReadAgain(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		short := &probe{splits: 1, each: 3}
		define := func(env *dataflow.Env) error {
			timed := op.EventTime(short.read(env), time.UnixMilli, 0)
			writeAll(timed, "/short")
			writeAll(sums(op.Union(timed, readNumbers(env)), tumbling), "/out")
			return nil
		}
		r.killAfter(100*time.Millisecond, define, replay()...)
		wantSame(r, "the finished source's output", r.output("/short"), asLines(upTo(3)))
		short.hook = failing("source.Open")
		r.run(define, replay(dataflow.WithParallelism(3))...)
		wantSame(r, "the finished source's output", r.output("/short"), asLines(upTo(3)))
		wantSame(r, "sums", r.output("/out"), naiveSums(slices.Concat(upTo(3), upTo(inputSize))))
	})
}

func TestABatchPartFeedsAStreamOnceAndItsSideInputEveryRun(t *testing.T) {
	job := func(between func(dataflow.DataSet[int64]) dataflow.DataSet[int64]) definition {
		return func(env *dataflow.Env) error {
			total := op.AggregateAll(values.Generate(env, 5, itself), op.Reducing(add))
			set := op.NewBroadcastSet(total)
			shifted := op.MapWith(readNumbers(env), func(s *dataflow.Subtask) (func(int64) (int64, error), error) {
				totals, err := set.Records(s)
				return func(n int64) (int64, error) { return n + 100*totals[0], nil }, err
			}, op.Uses(set))
			all := op.RunningReduce(op.KeyBy(op.Union(between(total), shifted), itself), add)
			writeAll(op.Map(all, func(c count) int64 { return c.Value }), "/out")
			return nil
		}
	}
	direct := job(func(in dataflow.DataSet[int64]) dataflow.DataSet[int64] { return in })
	stepped := job(func(in dataflow.DataSet[int64]) dataflow.DataSet[int64] { return op.Map(in, itself) })
	for _, second := range []definition{direct, stepped} {
		bubble(t, func(r *rig) {
			r.putInput()
			r.killAfter(midway, direct, replay()...)
			if result := r.run(second, replay(dataflow.WithParallelism(3))...); result.ResumedFrom == "" {
				r.Error("it did not resume")
			}
			wantSame(r, "output", r.output("/out"), asLines(append(mapped(upTo(inputSize), func(n int64) int64 { return n + 1000 }), 10)))
		})
	}
}

func TestStopCommitsAndLeavesOpenWindowsForTheNextRun(t *testing.T) {
	eachSink(t, func(r *rig, define definition) {
		r.stopAfter(midway+30*time.Millisecond, r.start(define, replay(onRequest)...), "")
		r.wantOnlyRightSums("after the stop")
		if hidden := r.matching("/out/.part*"); len(hidden) > 0 || len(r.output("/out")) == 0 {
			r.Errorf("the stop left %v", r.files("/out"))
		}
		r.run(define, replay()...)
		r.wantFinished("at the end")
	})
}

func TestStopAtAnyMomentLosesAndRepeatsNothing(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		for wait, stopped := time.Duration(0), true; stopped; wait += 500 * time.Microsecond {
			job := r.start(sumsJob, replay(dataflow.WithParallelism(1+int(wait)%3))...)
			time.Sleep(wait)
			_ = job.Stop(r.context(), "") // it fails once the job has ended
			stopped = r.wait(job).Stopped
		}
		r.wantFinished("at the end")
	})
}

func TestRequestsThatCannotBeMetSayWhy(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		job := r.start(sumsTo("/a"), streaming, paced)
		r.wantError(job.Stop(r.context(), ""), "--checkpoint-dir")
		r.wait(job)

		job = r.start(sumsTo("/b"), paced, dataflow.WithCheckpoints("/batch", 0))
		r.wantError(job.Checkpoint(r.context()), "a batch job takes no checkpoints")
		r.wait(job)

		job = r.start(sumsJob, replay()...)
		r.wantError(job.Savepoint(r.context(), ""), "needs a folder")
		r.wantError(job.Stop(r.context(), "/in"), "/in is not empty")
		r.wait(job)
		r.wantError(job.Checkpoint(r.context()), "the job has ended")
	})
}

func TestRecordsWaitWhileStateIsLoading(t *testing.T) {
	interrupted(t, func(r *rig) {
		r.hook(func(call, name string) error {
			if call == "open" && strings.HasSuffix(name, ".state") {
				time.Sleep(10 * time.Second)
			}
			return nil
		})
		if result := r.run(sumsJob, replay()...); result.Duration < 20*time.Second || r.log.String() != "" {
			r.Errorf("it took %v, and logged %q", result.Duration, r.log)
		}
		r.wantFinished("at the end")
	})
}

func TestStateChangedWhileItsSnapshotIsWrittenIsRestoredAsOfTheBarrier(t *testing.T) {
	bubble(t, func(r *rig) {
		var seen atomic.Int64
		define := func(env *dataflow.Env) error {
			totals := op.NewValueState[[]int64]("totals")
			writeAll(op.Process(op.KeyBy(values.Generate(env, inputSize, counted(&seen)), keyOf), op.Processor[int64, int64, int64]{
				OnRecord: func(c *op.Context[int64, int64], _ int64) error {
					total, ok := totals.Get(c)
					if !ok {
						total = []int64{c.Key()}
					}
					c.Emit(total[0])
					total[0] += 5
					totals.Set(c, total)
					return nil
				},
			}, op.Uses(totals)), "/out")
			return nil
		}
		r.hook(func(call, name string) error {
			if call == "create" && strings.Contains(name, "/state/") {
				time.Sleep(40 * time.Millisecond)
			}
			return nil
		})
		r.killAfter(100*time.Millisecond, define, replay()...)
		if committed := len(r.output("/out")); committed == 0 || seen.Load() < int64(committed)+40 {
			r.Fatalf("%d records were committed and %d read", committed, seen.Load())
		}
		r.run(define, replay()...)
		wantSame(r, "output", r.output("/out"), asLines(upTo(inputSize)))
	})
}

func TestBranchesDoNotSeeEachOthersChanges(t *testing.T) {
	for seed := range 8 {
		r := newRig(t)
		var kept, changed *values.Collected[[]int64]
		r.run(func(env *dataflow.Env) error {
			records := values.Generate(env, 100, func(n int64) []int64 { return []int64{n} })
			change := func(record []int64) []int64 {
				record[0] += 100
				return record
			}
			op.Map(records, change)
			kept = values.Collect(records)
			changed = values.Collect(op.Map(op.Broadcast(records), change))
			return nil
		}, [][]dataflow.RunOption{{}, {streaming}, {dataflow.WithoutChaining()}, {streaming, dataflow.WithWireEncoding()}}[seed%4]...)
		wantSame(r, "kept", sorted(slices.Concat(kept.Records()...)), upTo(100))
		wantSame(r, "changed", sorted(slices.Concat(changed.Records()...)), sorted(slices.Repeat(upTo(200)[100:], 2)))
	}
}

func TestStateLargerThanMemoryMovesBetweenBackends(t *testing.T) {
	const keys = 12_000
	r := newRig(t)
	t.Setenv("TMPDIR", t.TempDir())
	// Every key comes more than once, and only the first time may pass.
	var distinct atomic.Int64
	for _, run := range []struct {
		until   int64
		options []dataflow.RunOption
	}{
		{keys * 2 / 3, []dataflow.RunOption{dataflow.WithState(dataflow.Badger), dataflow.WithMemory(16 << 20)}},
		{keys * 4 / 3, []dataflow.RunOption{dataflow.WithParallelism(3)}},
		{keys * 2, []dataflow.RunOption{dataflow.WithState(dataflow.Badger), dataflow.WithMemory(16 << 20), alone}},
	} {
		reached := make(chan struct{})
		tell := sync.OnceFunc(func() { close(reached) })
		job := r.start(func(env *dataflow.Env) error {
			numbers := values.Endless(env, func(n int64) int64 {
				if n >= run.until {
					tell()
				}
				return n % keys
			}, dataflow.Parallelism(1))
			dataflow.Write(op.Deduplicate(op.KeyBy(numbers, func(n int64) string { return fmt.Sprintf("%500d", n) }), 0), sinkFunc[int64](func(batch []int64) error {
				distinct.Add(int64(len(batch)))
				return nil
			}))
			return nil
		}, append(run.options, onRequest)...)
		<-reached
		r.stopAfter(0, job, "")
	}
	if distinct.Load() != keys {
		t.Errorf("%d records were distinct", distinct.Load())
	}
}

func watching(env *dataflow.Env) error {
	numbers := timedNumbers(files.Watch(env, "/in", lines.Text(), files.PollEvery(20*time.Millisecond)), 0)
	writeAll(numbers, "/copy")
	writeAll(sums(numbers, tumbling), "/out")
	return nil
}

func (r *rig) putRange(from, to int) {
	var text string
	for n := from; n < to; n++ {
		text += fmt.Sprintln(n)
	}
	r.put(fmt.Sprintf("/in/%d.txt", from), text)
}

func TestAWatchedFolderIsReadOnceAcrossKills(t *testing.T) {
	for step := 0; step < 12; step += stride() {
		bubble(t, func(r *rig) {
			for run := range 6 {
				r.putRange(30*run, 30*run+30)
				r.killAfter(time.Duration(10+7*step+run)*time.Millisecond, watching, paced, every(9*time.Millisecond), dataflow.WithParallelism(1+run%3))
			}
			r.stopAfter(time.Second, r.start(watching, paced, onRequest), "")
			wantSame(r, "the copy", r.output("/copy"), asLines(upTo(180)))
			wantSame(r, "the closed windows", r.output("/out"), naiveSums(upTo(160)))
		})
	}
}

func TestAWatchedFoldersWindowsFireThoughMostSubtasksHaveNoFile(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putRange(0, 50)
		ctx, cancel := context.WithCancel(r.context())
		job := r.startIn(ctx, watching, every(100*time.Millisecond), dataflow.WithParallelism(4))
		time.Sleep(time.Second + time.Millisecond)
		wantSame(r, "after one file", r.output("/out"), naiveSums(upTo(40)))
		r.putRange(90, 130)
		r.putRange(50, 90)
		time.Sleep(time.Second)
		wantSame(r, "after two that came together", r.output("/out"), naiveSums(upTo(120)))
		cancel()
		_, _ = job.Wait()

		r.put("/in/late.txt", "3\n")
		if result := r.stopAfter(time.Second, r.start(watching, onRequest), ""); result.Counters["late records"] != 1 {
			r.Errorf("the watermark went back: %+v", result)
		}
		wantSame(r, "after a late one", r.output("/out"), naiveSums(upTo(120)))
	})
}

func TestABatchResultIsNeverLateInAStreamingJob(t *testing.T) {
	bubble(t, func(r *rig) {
		result := r.run(func(env *dataflow.Env) error {
			falling := values.Generate(env, inputSize, func(n int64) int64 { return inputSize - 1 - n })
			keys := op.Map(op.Count(op.KeyBy(falling, itself)), func(c count) int64 { return c.Key })
			writeAll(sums(op.EventTime(keys, time.UnixMilli, 0), tumbling), "/out")
			return nil
		}, streaming, alone)
		wantSame(r, fmt.Sprint("output with ", result.Counters), r.output("/out"), allSums)
	})
}
