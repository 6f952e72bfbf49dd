package values_test

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func itself(n int64) int64 { return n }

func wantEachOnce(t *testing.T, got []int64, n int) {
	t.Helper()
	for i, number := range slices.Sorted(slices.Values(got)) {
		if number != int64(i) {
			t.Fatalf("number %d is %d", i, number)
		}
	}
	if len(got) != n {
		t.Fatalf("got %d numbers, want %d", len(got), n)
	}
}

func TestGenerateGivesEachNumberOnce(t *testing.T) {
	for _, n := range []int{0, 1, 4, 5, 3001} {
		var got *values.Collected[int64]
		if _, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
			got = values.Collect(values.Generate(env, int64(n), itself))
			return nil
		}, dataflow.WithParallelism(5)); err != nil {
			t.Fatal(err)
		}
		wantEachOnce(t, got.Records(), n)
	}
}

func TestSliceIsLeftAsItIs(t *testing.T) {
	records := [][]int64{{1}, {2}, {3}}
	var got *values.Collected[int64]
	if _, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
		got = values.Collect(op.Map(values.Slice(env, records), func(record []int64) int64 {
			record[0]--
			return record[0]
		}))
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	if wantEachOnce(t, got.Records(), 3); !slices.Equal(slices.Concat(records...), []int64{1, 2, 3}) {
		t.Errorf("the slice is now %v", records)
	}
}

func TestWhatCannotBeASourceIsRefused(t *testing.T) {
	for want, build := range map[string]func(*dataflow.Env){
		"cannot make -1 records":           func(env *dataflow.Env) { values.Collect(values.Generate(env, -1, itself)) },
		"cannot be sent between processes": func(env *dataflow.Env) { values.Slice(env, []func(){nil}) },
	} {
		_, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
			build(env)
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCollectHasEachRecordOnceAfterARestart(t *testing.T) {
	folder := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		var got *values.Collected[int64]
		var failed atomic.Bool
		result, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
			got = values.Collect(op.TryMap(values.Generate(env, 100, itself), func(n int64) (int64, error) {
				if n == 40 && !failed.Swap(true) {
					return 0, errors.New("broken on purpose")
				}
				return n, nil
			}))
			return nil
		}, dataflow.WithParallelism(2), dataflow.WithMode(dataflow.Streaming), dataflow.WithMaxRate(100),
			dataflow.WithCheckpoints(folder, 300*time.Millisecond), dataflow.WithLogger(slog.New(slog.DiscardHandler)))
		if err != nil || result.Restarts != 1 || result.Read == 100 {
			t.Fatalf("got %+v and %v", result, err)
		}
		wantEachOnce(t, got.Records(), 100)
	})
}

func TestEndlessGoesOnAtAnotherParallelism(t *testing.T) {
	folder := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		var all []int64
		for _, parallelism := range []int{3, 2, 4} {
			var got *values.Collected[int64]
			job, err := dataflow.Start(t.Context(), func(env *dataflow.Env) error {
				got = values.Collect(values.Endless(env, itself))
				return nil
			}, dataflow.WithParallelism(parallelism), dataflow.WithMaxRate(100), dataflow.WithCheckpoints(folder, time.Hour))
			if err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Second)
			if err := job.Stop(t.Context(), ""); err != nil {
				t.Error(err)
			}
			if _, err := job.Wait(); err != nil {
				t.Fatal(err)
			}
			// No subtask is far ahead, and so no number is left out.
			if all = append(all, got.Records()...); slices.Max(all) > int64(len(all))*3/2 {
				t.Fatalf("at parallelism %d, %d numbers go up to %d", parallelism, len(all), slices.Max(all))
			}
		}
		wantEachOnce(t, slices.DeleteFunc(all, func(n int64) bool { return n >= 200 }), 200)
	})
}
