package operators_test

import (
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// wideInput has long keys, each with a few events far apart, and all different times.
func wideInput(c *trial) [][]event {
	const keys, records = 1500, 3000
	splits := make([][]event, 2)
	for i := range int64(records) {
		key := row(c.IntN(keys), strings.Repeat("-", 200))
		splits[i%2] = append(splits[i%2], event{key, i, i})
	}
	c.records = records
	return splits
}

// runCrowded adds subtasks that do nothing but have their shares of memory, so
// that little state is enough to spill.
func runCrowded(c *trial, job func(*dataflow.Env) rows) []string {
	return c.run(func(env *dataflow.Env) rows {
		op.Deduplicate(byKey(read(env)), 0, dataflow.Parallelism(12))
		return job(env)
	})
}

func TestStateThatSpillsMatchesTheModel(t *testing.T) {
	windows := func(kind windowKind, a aggregation) func(*trial, [][]event) ([]string, []string) {
		return func(c *trial, input [][]event) (got, want []string) {
			return runCrowded(c, func(env *dataflow.Env) rows {
				return stamped(a.window(byKey(c.readTimed(env, input)), kind.windows))
			}), kind.model(input, a.model)
		}
	}
	for name, test := range map[string]func(*trial, [][]event) (got, want []string){
		"tumbling": windows(sliding(2500, 2500, 0), counting),
		"sliding":  windows(sliding(2000, 1000, 0), gathering),
		"session":  windows(session(1500), gathering),
		"process": func(c *trial, input [][]event) (got, want []string) {
			for _, group := range grouped(input) {
				want = append(want, ledgerModel(group, 1500)...)
			}
			return runCrowded(c, func(env *dataflow.Env) rows { return ledger(byKey(c.readTimed(env, input)), 1500) }), want
		},
		"interval join": func(c *trial, input [][]event) (got, want []string) {
			first, second := deal(input)
			return runCrowded(c, func(env *dataflow.Env) rows {
				return stamped(op.IntervalJoin(byKey(c.readTimed(env, first)), byKey(c.readTimed(env, second)), -time.Second, time.Second, joined))
			}), intervalJoinModel(first, second, -1000, 1000)
		},
	} {
		t.Run(name, func(t *testing.T) {
			scratch := t.TempDir()
			t.Setenv("TMPDIR", scratch)
			forSeeds(t, 1, func(t *testing.T, c *trial) {
				var spilled atomic.Bool
				c.mode, c.disorder = dataflow.Streaming, 1000
				c.fixed = []dataflow.RunOption{dataflow.WithState(dataflow.Badger), dataflow.WithMemory(16 << 20), dataflow.WithBatchSize(128)}
				c.onRow = func() {
					if !spilled.Load() {
						folders, _ := os.ReadDir(scratch)
						spilled.CompareAndSwap(false, len(folders) > 0)
					}
				}
				got, want := test(c, wideInput(c))
				if wantRows(t, got, want...); !spilled.Load() {
					t.Error("no state went to disk")
				}
			})
		})
	}
}

// tooManyKeys has more bytes of keys than a job of 16 MiB can keep.
func tooManyKeys() []event {
	input := make([]event, 10_000)
	for i := range input {
		input[i] = event{row(i, strings.Repeat("-", 1200)), int64(i), 1}
	}
	return input
}

// Each of these sees far more than fits in memory, but need keep little of it.
func TestStateIsDroppedOnceItIsNoLongerNeeded(t *testing.T) {
	input := tooManyKeys()
	for name, apply := range map[string]func(keyedEvents) rows{
		"sliding": func(in keyedEvents) rows { return counting.window(in, op.Sliding(4*ms, 2*ms), op.AllowLateness(5*ms)) },
		"session": func(in keyedEvents) rows { return counting.window(in, op.Session(4*ms), op.AllowLateness(5*ms)) },
		"counted": func(in keyedEvents) rows { return counting.window(in, op.Counted(1)) },
		"join":    func(in keyedEvents) rows { return op.IntervalJoin(in, in, -5*ms, 5*ms, joined) },
		"expiry":  func(in keyedEvents) rows { return op.Map(op.Deduplicate(in, 5*ms), event.row) },
	} {
		t.Run(name, func(t *testing.T) {
			forSeeds(t, 1, func(t *testing.T, c *trial) {
				var results atomic.Int64
				c.records = 1000
				run(t, func(env *dataflow.Env) rows {
					return op.FlatMap(apply(byKey(c.readTimed(env, [][]event{input}))), func(string, func(string)) { results.Add(1) })
				}, streaming, dataflow.WithMemory(16<<20))
				if results.Load() < int64(len(input)) {
					t.Errorf("got %d results of %d keys", results.Load(), len(input))
				}
			})
		})
	}
}

func TestWhatDoesNotFitNamesTheOperatorAndTheRemedy(t *testing.T) {
	_, _, err := try(t, func(env *dataflow.Env) rows {
		return op.Map(op.Deduplicate(byKey(read(env, tooManyKeys())), 0), event.row)
	}, streaming, dataflow.WithMemory(16<<20))
	wantError(t, err, "--state badger", "Deduplicate")
}
