package operators_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/storage"
	"github.com/sluice-engine/sluice/internal/storage/memfs"
	op "github.com/sluice-engine/sluice/operators"
)

var errInjected = errors.New("injected failure")

// trial is one case of a property test. Its seed gives the input, the settings
// of each run, and the points at which a streaming job crashes.
//
// It runs on synctest's clock, and its sources sleep now and then, so that
// watermarks and checkpoints come between records however fast the machine is.
type trial struct {
	*rand.Rand
	t    *testing.T
	mode dataflow.Mode
	// fixed overrides the drawn settings.
	fixed []dataflow.RunOption
	// disorder is how far a record may be behind in its split.
	disorder    int64
	live, align bool
	records     int
	// onRow, if set, is called by sinks.
	onRow func()

	mu    sync.Mutex
	paces *rand.Rand
	// crashes counts down the records to be read before each crash.
	crashes   []int
	cancel    context.CancelFunc
	pieces    int
	committed map[int][]string
}

// forSeeds runs so many trials, or a quarter of them in a short test.
func forSeeds(t *testing.T, seeds uint64, test func(*testing.T, *trial)) {
	if testing.Short() {
		seeds = (seeds + 3) / 4
	}
	var name uint64
	for _, letter := range t.Name() {
		name = 31*name + uint64(letter)
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := &trial{Rand: rand.New(rand.NewPCG(name, seed)), paces: rand.New(rand.NewPCG(seed, name)), t: t}
				c.mode = oneOf(c, dataflow.Batch, dataflow.Streaming, dataflow.Streaming)
				c.disorder, c.live, c.align = oneOf[int64](c, 0, 3, 40), c.IntN(3) == 0, c.IntN(4) == 0
				test(t, c)
			})
		})
	}
}

func oneOf[T any](c *trial, choices ...T) T { return choices[c.IntN(len(choices))] }

// input draws a few splits, which may be empty and may start before the epoch.
// Their values are all different.
func (c *trial) input() [][]event {
	splits := make([][]event, 1+c.IntN(4))
	keys, step, start := oneOf(c, 1, 3, 20), oneOf[int64](c, 2, 6, 25), oneOf[int64](c, -300, 1_700_000_000_000)
	for i := range splits {
		latest := start + c.Int64N(100)
		for range oneOf(c, 0, 5, 60, 60, 120) {
			latest += c.Int64N(step)
			key := c.IntN(keys)
			c.records++
			splits[i] = append(splits[i], event{fmt.Sprint(strings.Repeat("k", key), key), latest - c.Int64N(c.disorder+1), int64(c.records)})
		}
	}
	return splits
}

func (c *trial) read(env *dataflow.Env, splits [][]event) events {
	return dataflow.Read(env, splitSource{splits, c.live, c.pace})
}

func (c *trial) readTimed(env *dataflow.Env, splits [][]event) events {
	var options []dataflow.Option
	if c.align {
		options = append(options, op.Align(50*ms))
	}
	return op.EventTime(c.read(env, splits), event.time, time.Duration(c.disorder)*ms, options...)
}

func (c *trial) pace(records int) (int, error) {
	c.mu.Lock()
	records = min(records, 1+c.paces.IntN(1+c.records/8))
	sleeps := c.paces.IntN(1+c.records/24) < records
	var err error
	if len(c.crashes) > 0 {
		if c.crashes[0] -= records; c.crashes[0] < 0 {
			if c.crashes, err = c.crashes[1:], errInjected; c.paces.IntN(3) > 0 {
				c.cancel()
			}
		}
	}
	c.mu.Unlock()
	if sleeps {
		time.Sleep(5 * ms)
	}
	return records, err
}

func (c *trial) drawSettings() []dataflow.RunOption {
	parallelism, batchSize, backend := oneOf(c, 1, 2, 3, 5), oneOf(c, 1, 2, 7, 1024), oneOf(c, dataflow.Heap, dataflow.Badger)
	chained, wire, slots := c.IntN(3) > 0, c.IntN(3) == 0, oneOf(c, 0, 1, 2)
	options := []dataflow.RunOption{
		quiet, dataflow.WithMode(c.mode), dataflow.WithParallelism(parallelism), dataflow.WithBatchSize(batchSize),
		dataflow.WithState(backend), dataflow.WithMemory(1 << 30),
	}
	if !chained {
		options = append(options, dataflow.WithoutChaining())
	}
	if wire {
		options = append(options, dataflow.WithWireEncoding())
	}
	if c.mode == dataflow.Batch {
		options = append(options, dataflow.WithSlots(slots))
	} else {
		options = append(options, dataflow.WithCheckpoints("/checkpoints", 7*ms))
	}
	c.t.Logf("%s, parallelism %d, batches of %d, %s, chained %v, wire %v, slots %d", c.mode, parallelism, batchSize, backend, chained, wire, slots)
	return append(options, c.fixed...)
}

// run returns all that a job commits, over as many runs as it takes. A crash
// either fails the job, which restarts itself, or cancels it.
func (c *trial) run(job func(*dataflow.Env) rows) []string {
	c.t.Helper()
	c.committed, c.crashes = map[int][]string{}, nil
	for range c.IntN(4) {
		if c.mode == dataflow.Streaming {
			c.crashes = append(c.crashes, c.records/8+c.IntN(1+c.records/2))
		}
	}
	for disk := memfs.New(); ; disk = disk.Crash() {
		var ctx context.Context
		ctx, c.cancel = context.WithTimeout(storage.WithFileSystem(c.t.Context(), disk), 5*time.Minute)
		result, err := dataflow.Run(ctx, func(env *dataflow.Env) error {
			dataflow.WriteCommitted(job(env), trialSink{c})
			return nil
		}, c.drawSettings()...)
		cancelled := errors.Is(ctx.Err(), context.Canceled)
		if c.cancel(); result != nil {
			c.t.Logf("resumed from %q, %d checkpoints, %d restarts: %v", result.ResumedFrom, result.Checkpoints, result.Restarts, err)
		}
		if err == nil {
			break
		} else if !cancelled {
			c.t.Fatal(err)
		}
	}
	var all []string
	for _, number := range slices.Sorted(maps.Keys(c.committed)) {
		all = append(all, c.committed[number]...)
	}
	return all
}

type trialSink struct{ *trial }

type piece struct {
	Number int
	Rows   []string
}

func (trialSink) Begin(*dataflow.Coordinator) error { return nil }

func (trialSink) Abort(*dataflow.Coordinator) error { return nil }

func (s trialSink) Open(*dataflow.Subtask) (dataflow.PreparingWriter[string, piece], error) {
	return &trialWriter{trial: s.trial}, nil
}

func (s trialSink) Commit(_ *dataflow.Coordinator, commit dataflow.Commit[piece]) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range commit.Prepared {
		s.committed[p.Number] = p.Rows
	}
	return nil
}

type trialWriter struct {
	*trial
	rows []string
}

func (w *trialWriter) Write(batch []string) error {
	if w.rows = append(w.rows, batch...); w.onRow != nil {
		w.onRow()
	}
	return nil
}

func (w *trialWriter) Prepare() ([]piece, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pieces++
	prepared := []piece{{w.pieces, w.rows}}
	w.rows = nil
	return prepared, nil
}

func (*trialWriter) Close() error { return nil }

// grouped is each key's events in time order.
func grouped(splits [][]event) map[string][]event {
	groups := map[string][]event{}
	for _, e := range slices.Concat(splits...) {
		groups[e.Key] = append(groups[e.Key], e)
	}
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b event) int { return cmp.Compare(a.At, b.At) })
	}
	return groups
}

// withoutTies drops each event that has the key and time of another, since the
// order of such events is not defined.
func withoutTies(splits [][]event) [][]event {
	seen := map[event]bool{}
	for i := range splits {
		splits[i] = slices.DeleteFunc(splits[i], func(e event) bool {
			e.Value = 0
			tied := seen[e]
			seen[e] = true
			return tied
		})
	}
	return splits
}
