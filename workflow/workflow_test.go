package workflow_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/workflow"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func try[T any](ctx context.Context, define func(*dataflow.Env) workflow.Step[T], options ...dataflow.RunOption) ([]T, error) {
	var collected *values.Collected[T]
	if _, err := dataflow.Run(ctx, func(env *dataflow.Env) error {
		collected = values.Collect(workflow.Results(define(env)))
		return nil
	}, append([]dataflow.RunOption{dataflow.WithParallelism(3)}, options...)...); err != nil {
		return nil, err
	}
	return collected.Records(), nil
}

func run[T any](t *testing.T, define func(*dataflow.Env) workflow.Step[T], options ...dataflow.RunOption) []T {
	t.Helper()
	got, err := try(t.Context(), define, options...)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(err), part) {
			t.Errorf("%q is not in: %v", part, err)
		}
	}
}

func tag(name string) workflow.Branch[int, string] {
	return func(in workflow.Step[int]) workflow.Step[string] {
		return workflow.Scan(in, func(_ *dataflow.Subtask, before string, n int) (string, error) {
			return fmt.Sprint(before, n), nil
		}, dataflow.Name(name))
	}
}

func joined(_ *dataflow.Subtask, n int, results []string) (string, error) {
	return fmt.Sprintf("%d%v", n, results), nil
}

func TestBranchesNestAndEachScansItsOwnRecords(t *testing.T) {
	for records, want := range map[int]string{
		0: "", 1: "0[0 0[0[0]]]",
		6: "0[0 0[0[0]]] 1[01 1[1]] 2[012 2[2[2]]] 3[0123 3[13]] 4[01234 4[4[04]]] 5[012345 5[135]]",
	} {
		for _, mode := range []dataflow.Mode{dataflow.Batch, dataflow.Streaming} {
			got := run(t, func(env *dataflow.Env) workflow.Step[string] {
				inTurn := func(branches ...workflow.Branch[int, string]) workflow.Branch[int, string] {
					return func(in workflow.Step[int]) workflow.Step[string] {
						return workflow.SplitJoin(in, workflow.InTurn, branches, joined)
					}
				}
				branches := []workflow.Branch[int, string]{tag("all"), inTurn(inTurn(tag("fourth"), tag("other")), tag("odd"))}
				return workflow.SplitJoin(workflow.Range(env, records), workflow.ToAll, branches, joined)
			}, dataflow.WithMode(mode))
			if strings.Join(got, " ") != want {
				t.Errorf("%d records, %s: got %q", records, mode, got)
			}
		}
	}
}

func TestBranchesDoNotSeeEachOthersChanges(t *testing.T) {
	got := run(t, func(env *dataflow.Env) workflow.Step[[]int] {
		slice := workflow.Map(workflow.Each(values.Slice(env, []int{1, 2, 3, 4, 5})), func(_ *dataflow.Subtask, n int) ([]int, error) { return []int{n}, nil })
		double := func(in workflow.Step[[]int]) workflow.Step[[]int] {
			return workflow.Map(in, func(_ *dataflow.Subtask, s []int) ([]int, error) { s[0] *= 2; return s, nil })
		}
		return workflow.SplitJoin(slice, workflow.ToAll, []workflow.Branch[[]int, []int]{double, double}, func(_ *dataflow.Subtask, s []int, ends [][]int) ([]int, error) {
			return slices.Concat(s, ends[0], ends[1]), nil
		})
	})
	if slices.SortFunc(got, slices.Compare); fmt.Sprint(got) != "[[1 2 2] [2 4 4] [3 6 6] [4 8 8] [5 10 10]]" {
		t.Errorf("got %v", got)
	}
}

func TestASlowRecordHoldsUpNoOther(t *testing.T) {
	for _, policy := range []string{"fifo", "lns", "lnsnl", "spt", "lpt", "critical-path"} {
		var through atomic.Int32
		others := make(chan struct{})
		run(t, func(env *dataflow.Env) workflow.Step[int] {
			first := workflow.Map(workflow.Range(env, 20), func(_ *dataflow.Subtask, n int) (int, error) {
				if n == 0 {
					<-others
				}
				return n, nil
			})
			return workflow.Map(first, func(_ *dataflow.Subtask, n int) (int, error) {
				if through.Add(1) == 19 {
					close(others)
				}
				return n, nil
			})
		}, dataflow.WithScheduler(policy), dataflow.WithParallelism(2))
	}
}

func TestAFailedTaskRunsAgainAlone(t *testing.T) {
	var calls atomic.Int32
	got := run(t, func(env *dataflow.Env) workflow.Step[int] {
		return workflow.Scan(workflow.Range(env, 4), func(s *dataflow.Subtask, sum, n int) (int, error) {
			if calls.Add(1); n == 2 && s.Attempt() == 0 {
				return 0, errors.New("once")
			}
			return sum + n, nil
		})
	})
	if fmt.Sprint(got) != "[0 1 3 6]" || calls.Load() != 5 {
		t.Errorf("got %v in %d calls", got, calls.Load())
	}
}

func TestPathsAreAllOrFiltered(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"b", "-a", ".hidden", "c.txt"} {
		if err := os.Mkdir(filepath.Join(folder, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	plain := workflow.Where(func(path string, info fs.FileInfo) bool { return info.IsDir() && filepath.Ext(path) == "" })
	for want, options := range map[string][]dataflow.Option{"[/-a /b /c.txt]": nil, "[/-a /b]": {plain, workflow.Local()}} {
		got := run(t, func(env *dataflow.Env) workflow.Step[string] { return workflow.Paths(env, folder, options...) })
		if strings.ReplaceAll(fmt.Sprint(got), folder, "") != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestWhatCannotRunIsRefused(t *testing.T) {
	same := func(_ *dataflow.Subtask, n int) (int, error) { return n, nil }
	with := func(option dataflow.Option) func(*dataflow.Env) workflow.Step[int] {
		return func(env *dataflow.Env) workflow.Step[int] { return workflow.Map(workflow.Range(env, 1), same, option) }
	}
	for want, define := range map[string]func(*dataflow.Env) workflow.Step[int]{
		"needs a TaskManager with the label gpu=t4 for Map (workflow_test.go": with(dataflow.On("gpu=t4")),
		"a label is KEY or KEY=VALUE":                                         with(dataflow.On("a b")),
		"do not apply to Map":                                                 with(dataflow.Parallelism(2)),
		"workflow.Timeout does not apply":                                     with(workflow.Timeout(1)),
		"up to 100,000 records":                                               func(env *dataflow.Env) workflow.Step[int] { return workflow.Range(env, 100_001) },
		"a workflow takes up to": func(env *dataflow.Env) workflow.Step[int] {
			return workflow.Each(values.Slice(env, make([]int, 100_001)))
		},
		"branch 1 of a SplitJoin": func(env *dataflow.Env) workflow.Step[int] {
			other := func(workflow.Step[int]) workflow.Step[int] { return workflow.Range(env, 1) }
			return workflow.SplitJoin(workflow.Range(env, 1), workflow.ToAll, []workflow.Branch[int, int]{other}, func(*dataflow.Subtask, int, []int) (int, error) { return 0, nil })
		},
	} {
		_, err := try(t.Context(), define, dataflow.WithLabels("gpu=a100"))
		expectError(t, err, want)
	}
}
