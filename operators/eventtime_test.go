package operators_test

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// liveCounts counts the events of live splits in windows of 10 ms.
func liveCounts(splits []int, options ...dataflow.Option) func(*liveJob, *dataflow.Env) rows {
	return func(j *liveJob, env *dataflow.Env) rows {
		return counting.window(byKey(op.EventTime(j.read(env, splits...), event.time, 0, options...)), op.Tumbling(10*ms))
	}
}

func atParallelisms(t *testing.T, test func(*testing.T, dataflow.RunOption)) {
	for _, parallelism := range []int{1, 2, 4} {
		t.Run(row("parallelism", parallelism), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, dataflow.WithParallelism(parallelism)) })
		})
	}
}

func TestReadersWithNoSplitDoNotHoldTheWatermark(t *testing.T) {
	atParallelisms(t, func(t *testing.T, parallelism dataflow.RunOption) {
		j := startLive(t, liveCounts([]int{0, 1}), parallelism)
		j.send(0, times(1, 10)...)
		j.expect()
		j.send(1, times(2, 10)...)
		j.expect("a 0 10 2")
	})
}

func TestWindowsFireOnceAQuietSplitIsIdle(t *testing.T) {
	atParallelisms(t, func(t *testing.T, parallelism dataflow.RunOption) {
		j := startLive(t, liveCounts([]int{0, 1, 2}, op.IdleAfter(time.Minute)), parallelism)
		j.send(2, times(3)...)
		time.Sleep(50 * time.Second)
		j.send(0, times(1, 15)...)
		j.send(1, times(2, 25)...)
		time.Sleep(9 * time.Second)
		j.expect()
		time.Sleep(6 * time.Second)
		j.expect("a 0 10 3")

		// It holds time back again once it has more.
		j.send(2, times(4, 16)...)
		j.send(0, times(40)...)
		j.expect()
		j.send(2, times(20)...)
		j.expect("a 10 20 2")
		if late := j.finish().Counters["late records"]; late != 1 {
			t.Errorf("got %d late records, want the one from the idle split", late)
		}
	})
}

func TestStatusNamesTheSplitThatHoldsTimeBack(t *testing.T) {
	atParallelisms(t, func(t *testing.T, parallelism dataflow.RunOption) {
		j := startLive(t, liveCounts([]int{0, 1, 2}), parallelism)
		wantHeld := func(watermark time.Time) {
			t.Helper()
			time.Sleep(time.Second)
			if status := j.Status(); !strings.Contains(status.HeldBy, "split 1") || !status.Watermark.Equal(watermark) {
				t.Errorf("time is held by %q at %v, want split 1 at %v", status.HeldBy, status.Watermark, watermark)
			}
			j.expect()
		}
		j.send(0, times(1, 100)...)
		j.send(2, times(1, 100)...)
		wantHeld(time.Time{})
		j.send(1, times(5)...)
		wantHeld(time.UnixMilli(4))
		j.end(1)
		j.expect("a 0 10 3")
	})
}

func TestASplitAnHourAheadMakesNothingLate(t *testing.T) {
	forSeeds(t, 16, func(t *testing.T, c *trial) {
		c.mode, c.records = dataflow.Streaming, 200
		input := [][]event{series(100, 2, 3_600_000, 3), series(100, 2, 0, 3)}
		// Steps before EventTime keep the splits, even where they drop a first record or their flow branches.
		branches := c.IntN(2) == 0
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			in := op.Map(c.read(env, input), doubled)
			counts := counting.window(byKey(op.EventTime(op.Filter(in, func(e event) bool { return e.Value > 0 }), event.time, 0)), op.Tumbling(20*ms))
			if branches {
				return op.Union(stamped(counts), op.FlatMap(in, func(event, func(string)) {}))
			}
			return stamped(counts)
		}), sliding(20, 20, 0).model([][]event{input[0][1:], input[1][1:]}, counting.model)...)
	})
}

func TestEachPartOfAUnionKeepsItsSplits(t *testing.T) {
	forSeeds(t, 8, func(t *testing.T, c *trial) {
		first, second := c.input(), c.input()
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			timed := op.EventTime(op.Union(c.read(env, first), c.read(env, second)), event.time, time.Duration(c.disorder)*ms)
			return stamped(counting.window(byKey(timed), op.Tumbling(20*ms)))
		}), sliding(20, 20, 0).model(slices.Concat(first, second), counting.model)...)
	})
}

func TestEventTimeCanBeAssignedAfterAnExchangeOrACall(t *testing.T) {
	for name, between := range map[string]func(events) events{
		"exchange": op.Rebalance[dataflow.Bounded, event],
		"call": func(in events) events {
			return op.AsyncMap(in, func(_ context.Context, e event) (event, error) { return e, nil })
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				j := startLive(t, func(j *liveJob, env *dataflow.Env) rows {
					return counting.window(byKey(op.EventTime(between(j.read(env, 0, 1)), event.time, 0)), op.Tumbling(10*ms))
				})
				j.end(0)
				j.send(1, times(1, 10)...)
				j.expect("a 0 10 1")
			})
		})
	}
}

func TestARecordAYearAhead(t *testing.T) {
	const year = 365 * 24 * 3_600_000
	input := times(1, year, 2, 3, 11)
	t.Run("makes the rest late, which is counted and logged", func(t *testing.T) {
		var log bytes.Buffer
		got, result := run(t, func(env *dataflow.Env) rows {
			return counting.window(byKey(readTimed(env, 0, input)), op.Tumbling(10*ms))
		}, streaming, dataflow.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		wantRows(t, got, "a 0 10 1", row("a", year, year+10, 1))
		if result.Counters["late records"] != 3 || strings.Count(log.String(), "after the watermark") != 1 || !strings.Contains(log.String(), "watermark=1970-12-31") {
			t.Errorf("got the counters %v and the log %q, want 3 late records and one warning", result.Counters, &log)
		}
	})
	t.Run("is diverted by a future limit", func(t *testing.T) {
		forSeeds(t, 8, func(t *testing.T, c *trial) {
			c.mode, c.records = dataflow.Streaming, len(input)
			wantRows(t, c.run(func(env *dataflow.Env) rows {
				future := op.NewSideOutput[event]()
				timed := op.EventTime(c.read(env, [][]event{input}), event.time, 0, op.FutureLimit(time.Hour), op.DroppedTo(future))
				counts := counting.window(byKey(timed), op.Tumbling(10*ms))
				return op.Union(counts, droppedRows(counts, future))
			}), "a 0 10 3", "a 10 20 1", row("dropped a", year, 1))
		})
	})
}

func TestAlignmentBoundsTheOpenWindows(t *testing.T) {
	atParallelisms(t, func(t *testing.T, parallelism dataflow.RunOption) {
		var passed atomic.Int64
		j := startLive(t, func(j *liveJob, env *dataflow.Env) rows {
			timed := op.Map(op.EventTime(j.read(env, 0, 1), event.time, 0, op.Align(100*ms)), func(e event) event {
				passed.Add(1)
				return e
			})
			return counting.window(byKey(timed), op.Tumbling(10*ms))
		}, parallelism)
		j.send(0, times(0)...)
		j.send(1, series(1000, 1, 0, 10)...)
		for _, slow := range []int64{0, 500, 3000} {
			j.send(0, times(slow)...)
			if ahead := passed.Load() - slow/10; ahead < 10 || ahead > 20 {
				t.Errorf("the fast split is %d windows ahead of one at %d ms, want a little over 10", ahead, slow)
			}
		}
		j.finish()
		if got := j.take(); len(got) != 1003 {
			t.Errorf("got %d windows, want 1003", len(got))
		}
	})
}

func TestAlignmentTakesTurnsAmongStoredSplits(t *testing.T) {
	var latest, furthestBehind int64
	run(t, func(env *dataflow.Env) rows {
		timed := op.EventTime(read(env, series(500, 1, 0, 10), series(500, 1, 5, 10)), event.time, 0, op.Align(100*ms))
		return op.Map(timed, func(e event) string {
			latest, furthestBehind = max(latest, e.At), max(furthestBehind, latest-e.At)
			return ""
		})
	}, streaming, dataflow.WithBatchSize(4))
	if furthestBehind > 100+4*10 {
		t.Errorf("a split fell %d ms behind, want at most the drift and one batch", furthestBehind)
	}
}
