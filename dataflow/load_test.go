package dataflow_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

type count = op.Pair[int64, int64]

func counted(made *atomic.Int64) func(int64) int64 {
	return func(n int64) int64 {
		made.Add(1)
		return n
	}
}

// inFlight is how many batches two subtasks can have on their way to two others:
// on each of 4 channels, 4 queued, one being filled and one being sent, and one in each subtask.
const inFlight = 4*6 + 4

func TestBackPressureBoundsTheRecordsInFlight(t *testing.T) {
	bubble(t, func(r *rig) {
		var made atomic.Int64
		release := make(chan struct{})
		job := r.start(func(env *dataflow.Env) error {
			dataflow.Write(op.Rebalance(values.Generate(env, 100_000, counted(&made))), sinkFunc[int64](func([]int64) error {
				<-release
				return nil
			}))
			return nil
		}, streaming, dataflow.WithBatchSize(100))
		time.Sleep(time.Second)
		if made.Load() > inFlight*100 {
			r.Errorf("%d records are in flight", made.Load())
		}
		close(release)
		if result := r.wait(job); result.Written != 100_000 || result.Operators[0].BackPressured != 2*time.Second {
			r.Errorf("got %+v", result)
		}
	})
}

func TestCheckpointsCompleteBehindASlowSink(t *testing.T) {
	bubble(t, func(r *rig) {
		var made, written atomic.Int64
		job := r.start(func(env *dataflow.Env) error {
			dataflow.Write(op.Rebalance(values.Endless(env, counted(&made))), sinkFunc[int64](func(batch []int64) error {
				time.Sleep(time.Duration(len(batch)) * time.Millisecond)
				written.Add(int64(len(batch)))
				return nil
			}))
			return nil
		}, every(20*time.Second))
		time.Sleep(110 * time.Second)
		synctest.Wait()
		if waiting, status := made.Load()-written.Load(), job.Status(); waiting > inFlight*1024 || status.Checkpoints < 4 || r.log.String() != "" {
			r.Errorf("%d records wait, after %d checkpoints and the log %q", waiting, status.Checkpoints, r.log)
		}
		if r.stopAfter(0, job, ""); made.Load() != written.Load() {
			r.Errorf("the stop left %d records unwritten", made.Load()-written.Load())
		}
	})
}

func TestBatchesAreBoundedInBytes(t *testing.T) {
	large := strings.Repeat("x", 64<<10)
	for name, flow := range map[string]func(*dataflow.Env) dataflow.DataSet[string]{
		"source": func(env *dataflow.Env) dataflow.DataSet[string] {
			return values.Generate(env, 500, func(int64) string { return large })
		},
		"map": func(env *dataflow.Env) dataflow.DataSet[string] {
			return op.Map(values.Generate(env, 500, itself), func(int64) string { return large })
		},
		"flat-map and exchange": func(env *dataflow.Env) dataflow.DataSet[string] {
			return op.Rebalance(op.FlatMap(values.Generate(env, 2, itself), func(_ int64, emit func(string)) {
				for range 250 {
					emit(large)
				}
			}))
		},
	} {
		for _, mode := range []dataflow.Mode{dataflow.Batch, dataflow.Streaming} {
			result := newRig(t).run(func(env *dataflow.Env) error {
				dataflow.Write(flow(env), sinkFunc[string](func(batch []string) error {
					if len(batch)*len(large) > 512<<10 {
						return fmt.Errorf("%s: a batch of %d records", name, len(batch))
					}
					return nil
				}))
				return nil
			}, dataflow.WithMode(mode))
			if result.Written != 500 {
				t.Errorf("%s: %d were written", name, result.Written)
			}
		}
	}
}

func TestABatchJobOfParallelism8RunsOnOneSlot(t *testing.T) {
	bubble(t, func(r *rig) {
		var counts *values.Collected[count]
		var running atomic.Int64
		r.run(func(env *dataflow.Env) error {
			keys := op.MapWith(values.Generate(env, 1000, itself), func(s *dataflow.Subtask) (func(int64) (int64, error), error) {
				if running.Add(1) > 1 {
					return nil, errBroken
				}
				time.Sleep(time.Second)
				s.Defer(func() error {
					running.Add(-1)
					return nil
				})
				return func(n int64) (int64, error) { return n % 2, nil }, nil
			})
			counts = values.Collect(op.Count(op.KeyBy(keys, itself)))
			return nil
		}, dataflow.WithParallelism(8), dataflow.WithSlots(1))
		wantSame(r, "counts", byKey(counts.Records()), []count{{Key: 0, Value: 500}, {Key: 1, Value: 500}})
	})
}

func byKey(counts []count) []count {
	slices.SortFunc(counts, func(a, b count) int { return int(a.Key - b.Key) })
	return counts
}

func TestAStreamingJobThatNeeds8SlotsAndHas4Fails(t *testing.T) {
	bubble(t, func(r *rig) {
		p := &probe{splits: 1, each: 1}
		r.wantError(r.failure(p.committing, streaming, dataflow.WithParallelism(8), dataflow.WithSlots(4)), "needs 8 slots, has 4")
		r.wantCalls(p, "sink.Begin 1 false; sink.Abort", "sink.")
	})
}

func TestRunningOutOfMemoryNamesTheOperatorAndTheRemedy(t *testing.T) {
	r := newRig(t)
	r.wantError(r.failure(func(env *dataflow.Env) error {
		set := op.NewBroadcastSet(values.Generate(env, 5_000_000, itself))
		values.Collect(op.MapWith(values.Generate(env, 1, itself), func(s *dataflow.Subtask) (func(int64) (int64, error), error) {
			_, err := set.Records(s)
			return func(i int64) (int64, error) { return i, nil }, err
		}, op.Uses(set), dataflow.Name("hoarder")))
		return nil
	}, dataflow.WithMemory(16<<20)), "out of memory", "--memory 16MiB", "raise --memory", "in hoarder (load_test.go:")

	r.wantError(r.failure(func(env *dataflow.Env) error {
		distinct := op.Deduplicate(op.KeyBy(values.Generate(env, 5_000_000, itself), itself), 0, dataflow.Name("hoarder"))
		dataflow.Write(distinct, sinkFunc[int64](func([]int64) error { return nil }))
		return nil
	}, streaming, dataflow.WithMemory(16<<20)), "raise --memory", "--state badger", "in hoarder (load_test.go:")
}

func TestASkewedSumIsFoldedBeforeTheShuffle(t *testing.T) {
	r := newRig(t)
	var counts *values.Collected[count]
	result := r.run(func(env *dataflow.Env) error {
		counts = values.Collect(op.Count(op.KeyBy(values.Generate(env, 2_000_000, itself), func(n int64) int64 { return min(1, n%10) })))
		return nil
	}, dataflow.WithMemory(16<<20))
	wantSame(r, "counts", byKey(counts.Records()), []count{{Key: 0, Value: 200_000}, {Key: 1, Value: 1_800_000}})
	if shuffled := result.Operators[2]; shuffled.Name != "Count" || shuffled.RecordsIn > 4 {
		t.Errorf("got %+v", shuffled)
	}
}

func TestDiamondsAndCrossedJoinsFinishWhileCheckpointing(t *testing.T) {
	const n = 2000
	bubble(t, func(r *rig) {
		var joined *values.Collected[int64]
		result := r.run(func(env *dataflow.Env) error {
			timed := func() dataflow.DataSet[int64] {
				return op.EventTime(values.Generate(env, n, itself), time.UnixMilli, 0)
			}
			join := func(first, second dataflow.DataSet[int64]) dataflow.DataSet[int64] {
				return op.IntervalJoin(op.KeyBy(first, itself), op.KeyBy(second, itself), 0, 0, func(a, _ int64) int64 { return a })
			}
			a, b := timed(), timed()
			slow := op.Map(op.Rebalance(a), func(n int64) int64 {
				time.Sleep(time.Millisecond)
				return n
			})
			joined = values.Collect(op.Union(join(a, a), join(a, slow), join(a, b), join(b, a)))
			return nil
		}, streaming, every(50*time.Millisecond), dataflow.WithBatchSize(8))
		if wantSame(r, "joined", sorted(joined.Records()), sorted(slices.Repeat(upTo(n), 4))); result.Checkpoints < 5 {
			r.Errorf("only %d checkpoints", result.Checkpoints)
		}
	})
}

func TestMaxRateIsSharedByASourcesSubtasks(t *testing.T) {
	for _, rate := range []int64{2, 1000, 200_000} {
		for _, mode := range []dataflow.Mode{dataflow.Batch, dataflow.Streaming} {
			bubble(t, func(r *rig) {
				result := r.run(func(env *dataflow.Env) error {
					values.Collect(values.Generate(env, 2*rate, itself))
					return nil
				}, dataflow.WithMode(mode), dataflow.WithParallelism(3), dataflow.WithMaxRate(float64(rate)))
				if (result.Duration - 2*time.Second).Abs() > 10*time.Millisecond {
					r.Errorf("%s: two seconds' worth at %d a second took %v", mode, rate, result.Duration)
				}
			})
		}
	}
}

func TestCountersAreSummedOverSubtasksAndRounds(t *testing.T) {
	r := newRig(t)
	result := r.run(func(env *dataflow.Env) error {
		even := op.Filter(values.Generate(env, 100, itself), func(n int64) bool { return n%2 == 0 })
		values.Collect(op.Iterate(even, 3, func(in dataflow.DataSet[int64]) dataflow.DataSet[int64] {
			return op.MapWith(in, func(s *dataflow.Subtask) (func(int64) (int64, error), error) {
				rounds := s.Counter("rounds")
				return func(n int64) (int64, error) {
					rounds.Add(int64(s.Round()))
					return n, nil
				}, nil
			})
		}))
		return nil
	}, dataflow.WithParallelism(3))
	var got []string
	for _, o := range result.Operators {
		got = append(got, fmt.Sprintf("%s %d %d", o.Name, o.RecordsIn, o.RecordsOut))
	}
	wantSame(r, "operators", got, []string{
		"Generate 0 100", "Filter 100 50", "Iterate 150 150", "Map 150 150", "Iterate (next) 150 150", "Iterate (result) 50 50", "Collect 50 0",
	})
	if result.Read != 100 || result.Written != 50 || result.Counters["rounds"] != 50*(0+1+2) || result.Round != 3 || result.Progress != 1 {
		t.Errorf("got %+v", result)
	}
}

func TestStatusSaysWhatARunningJobWaitsFor(t *testing.T) {
	bubble(t, func(r *rig) {
		p := &probe{splits: 2, each: 100, live: true, hook: func(ctx context.Context, call string) error {
			if call == "source.Splits" {
				time.Sleep(time.Second)
			}
			return pacedReads(ctx, call)
		}}
		job := r.start(func(env *dataflow.Env) error {
			p.commit(op.EventTime(p.read(env), time.UnixMilli, 0))
			return nil
		}, streaming)
		if status := job.Status(); status.Waiting != "listing the input" {
			r.Errorf("got %+v", status)
		}
		time.Sleep(1550 * time.Millisecond)
		if s := job.Status(); s.Waiting != "" || s.HeldBy != "split 0" || s.Watermark.UnixMilli() < 47 || s.Progress < 0.49 || s.Progress > 0.51 {
			r.Errorf("got %+v", s)
		}
		r.wait(job)
		if time.Sleep(time.Hour); job.Status().Duration != 2*time.Second {
			r.Errorf("it took %v", job.Status().Duration)
		}
	})
}
