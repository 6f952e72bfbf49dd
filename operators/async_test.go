package operators_test

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// slowCall takes as many seconds as its event's value.
func slowCall(ctx context.Context, e event) (event, error) {
	return e, sleep(ctx, time.Duration(e.Value)*time.Second)
}

func TestAsyncMapMatchesTheModel(t *testing.T) {
	forSeeds(t, 40, func(t *testing.T, c *trial) {
		input, options := c.input(), []dataflow.Option{op.Concurrency(oneOf(c, 1, 3, 50))}
		if c.IntN(2) == 0 {
			options = append(options, op.Unordered())
		}
		var want []string
		for _, e := range slices.Concat(input...) {
			want = append(want, at(e.At, bagOf(e)))
		}
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			return stamped(op.AsyncMap(op.Map(c.readTimed(env, input), bagOf), func(ctx context.Context, b bag) (string, error) {
				takes := time.Duration(b.Numbers[0]*7%13) * ms / 2
				return spoil(b), sleep(ctx, takes)
			}, options...))
		}), want...)
	})
}

func TestAsyncMapBoundsItsCallsAndKeepsTheirOrder(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode dataflow.RunOption) {
		synctest.Test(t, func(t *testing.T) {
			var underWay, most atomic.Int64
			input := series(20, 1, 0, 1)
			slices.Reverse(input)
			got, _ := run(t, func(env *dataflow.Env) rows {
				return op.AsyncMap(read(env, input), func(ctx context.Context, e event) (string, error) {
					underWay.Add(1)
					defer underWay.Add(-1)
					time.Sleep(time.Duration(1+e.Value) * ms)
					most.Store(max(most.Load(), underWay.Load()))
					return e.row(), ctx.Err()
				}, op.Concurrency(4))
			}, mode)
			if wantSequence(t, got, rowsOf(input)...); most.Load() != 4 {
				t.Errorf("%d calls were under way at once, want 4", most.Load())
			}
		})
	})
}

func TestAnUnorderedResultComesAtOnceButAWatermarkWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := startLive(t, func(j *liveJob, env *dataflow.Env) rows {
			results := op.AsyncMap(op.EventTime(j.read(env, 0), event.time, 0), slowCall, op.Unordered())
			return op.Union(op.Map(results, event.row), counting.window(byKey(results), op.Tumbling(10*ms)))
		})
		j.send(0, event{"a", 1, 5}, event{"a", 2, 1}, event{"a", 10, 1}, event{"a", 20, 30})
		time.Sleep(time.Second)
		j.expect("a 2 1", "a 10 1")
		time.Sleep(4 * time.Second)
		j.expect("a 1 5", "a 0 10 2")
	})
}

func TestCallsInFlightSurviveACheckpointAndARescale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := startLive(t, func(j *liveJob, env *dataflow.Env) rows {
			return op.Map(op.AsyncMap(op.Rebalance(j.read(env, 0)), slowCall, op.Concurrency(3)), event.row)
		}, dataflow.WithParallelism(2))
		input := []event{{"a", 0, 9}, {"b", 0, 9}, {"c", 0, 0}, {"d", 0, 9}, {"e", 0, 9}}
		j.send(0, input...)
		began := time.Now()
		for _, parallelism := range []int{5, 3, 1} {
			j.stop()
			j.start(dataflow.WithParallelism(parallelism))
		}
		if j.expect(); time.Since(began) >= 9*time.Second {
			t.Error("a checkpoint waited for the calls")
		}
		time.Sleep(time.Minute)
		j.expect(rowsOf(input)...)
		j.stop()
		j.start(dataflow.WithParallelism(2))
		j.finish()
		j.expect()
	})
}

func TestAWatermarkBehindACallSurvivesACheckpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := startLive(t, func(j *liveJob, env *dataflow.Env) rows {
			return counting.window(byKey(op.AsyncMap(op.EventTime(j.read(env, 0), event.time, 0), slowCall)), op.Tumbling(10*ms))
		})
		j.send(0, event{"a", 1, 5}, event{"a", 10, 5})
		j.stop()
		j.start()
		time.Sleep(5 * time.Second)
		j.expect("a 0 10 1")
	})
}

func TestAsyncMapTimesOutAndRetries(t *testing.T) {
	// Each try goes as its letter says: it hangs, fails, panics, exits or succeeds.
	for _, test := range []struct {
		tries   string
		retries int
		took    time.Duration
		err     string
	}{
		{"h", 0, 10 * time.Second, "timed out after 10s"},
		{"f", 0, 0, "injected failure"},
		{"p", 3, 0, "panic at"},
		{"x", 3, 0, "runtime.Goexit"},
		{"fhfs", 3, (1 + 10 + 2 + 4) * time.Second, ""},
		{"fff", 2, (1 + 2) * time.Second, "injected failure (tried 3 times)"},
		{"ffffffffs", 8, (1 + 2 + 4 + 8 + 16 + 32 + 60 + 60) * time.Second, ""},
	} {
		t.Run(test.tries, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				tries, began := 0, time.Now()
				got, _, err := try(t, func(env *dataflow.Env) rows {
					return op.AsyncMap(op.Map(read(env, times(0)), bagOf), func(ctx context.Context, b bag) (string, error) {
						switch tries++; test.tries[tries-1] {
						case 'h':
							return spoil(b), sleep(ctx, time.Hour)
						case 'f':
							return spoil(b), errInjected
						case 'p':
							panic("no")
						case 'x':
							runtime.Goexit()
						}
						return spoil(b), nil
					}, op.Timeout(10*time.Second), op.Retries(test.retries, time.Second))
				}, dataflow.WithRestarts(0))
				if tries != len(test.tries) || time.Since(began) != test.took {
					t.Errorf("got %d tries in %v, want %d in %v", tries, time.Since(began), len(test.tries), test.took)
				}
				if test.err != "" {
					wantError(t, err, test.err, "AsyncMap")
				} else {
					wantRows(t, got, "{[1] map[a:1]}")
				}
			})
		})
	}
}
