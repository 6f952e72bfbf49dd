// Package batchtest checks the DataSet operators against naive models. It is apart
// from the operators' other tests so that the two compile side by side.
package batchtest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/settings"
	op "github.com/sluice-engine/sluice/operators"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// All tests have one type of record, since each further one compiles the operators again.
type (
	pair  = op.Pair[int64, string]
	pairs = dataflow.DataSet[pair]
	keyed = op.Keyed[dataflow.Bounded, int64, pair]
	maybe = op.Optional[pair]
)

func keyOf(p pair) int64 { return p.Key }

func valueOf(p pair) string { return p.Value }

func byKey(in pairs) keyed { return op.KeyBy(in, keyOf) }

func comparePairs(a, b pair) int {
	if a.Key != b.Key {
		return map[bool]int{true: -1, false: 1}[a.Key < b.Key]
	}
	return strings.Compare(a.Value, b.Value)
}

var inOrder = op.Ascending(keyOf).Then(op.Ascending(valueOf))

func sorted(records []pair) []pair { return slices.SortedFunc(slices.Values(records), comparePairs) }

// tiny is far less memory than a job can be given, so that a few megabytes spill again and again.
const tiny = 1 << 20

// trial is one case of a property test. Its seed gives the input and the settings.
type trial struct {
	*rand.Rand
	t                  *testing.T
	parallelism, slots int
	batchSize          int
	memory             int64
	streaming          bool
	options            []dataflow.RunOption
	// failures is how many more times flaky fails.
	failures atomic.Int64
	result   *dataflow.Result
}

func oneOf[T any](c *trial, choices ...T) T { return choices[c.IntN(len(choices))] }

// forSeeds runs so many trials, or an eighth of them in a short test. Every other one has tiny memory.
func forSeeds(t *testing.T, seeds uint64, test func(*trial)) {
	if testing.Short() {
		seeds = (seeds + 7) / 8
	}
	var name uint64
	for _, letter := range t.Name() {
		name = 31*name + uint64(letter)
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := &trial{Rand: rand.New(rand.NewPCG(name, seed)), t: t, memory: []int64{tiny, 1 << 30}[seed%2]}
			c.parallelism, c.slots, c.batchSize = oneOf(c, 1, 2, 3, 5), oneOf(c, 0, 1, 2), oneOf(c, 7, 100, 1024)
			for _, option := range []dataflow.RunOption{dataflow.WithoutChaining(), dataflow.WithWireEncoding()} {
				if c.IntN(4) == 0 {
					c.options = append(c.options, option)
				}
			}
			if c.IntN(6) == 0 {
				c.streaming, c.slots, c.options = true, 0, append(c.options, dataflow.WithMode(dataflow.Streaming))
			}
			test(c)
		})
	}
}

// plain is a trial with fixed settings.
func plain(t *testing.T, parallelism int, memory int64) *trial {
	return &trial{Rand: rand.New(rand.NewPCG(1, 1)), t: t, parallelism: parallelism, batchSize: 1024, memory: memory}
}

// size is a number of records: enough to spill several times over if memory is tiny.
func (c *trial) size() int {
	if c.memory == tiny {
		return 12_000 + c.IntN(8000)
	}
	return oneOf(c, 0, 1, 30, 2000)
}

// draw returns n records with about so many keys, which may be negative or wide. Their values all differ.
func (c *trial) draw(n, keys int, scale int64) []pair {
	records, tag := make([]pair, n), c.IntN(1000)
	for i := range records {
		records[i] = pair{Key: c.Int64N(int64(keys)+1) * scale, Value: fmt.Sprint(strings.Repeat("v", c.IntN(120)), tag, ".", i)}
	}
	return records
}

func (c *trial) scale() int64 { return oneOf[int64](c, 1, 1, -3, 1<<31) }

// crowd gives nine tenths of the records one key.
func crowd(records []pair) []pair {
	for i := range records {
		if i%10 != 0 {
			records[i].Key = 0
		}
	}
	return records
}

var errFlaky = errors.New("a passing fault")

// flaky passes records on, and fails its task partway for as long as the trial has failures left.
func (c *trial) flaky(in pairs) pairs {
	return op.MapWith(in, func(*dataflow.Subtask) (func(pair) (pair, error), error) {
		seen := 0
		return func(p pair) (pair, error) {
			if seen++; seen%20 == 0 && !c.streaming && c.failures.Add(-1) >= 0 {
				return p, errFlaky
			}
			return p, nil
		}, nil
	})
}

// try runs a job, and checks that it leaves nothing in its spill folder and no spill file open.
func (c *trial) try(job func(*dataflow.Env) pairs) ([]pair, error) {
	c.t.Helper()
	folder := c.t.TempDir()
	ctx := settings.WithOverride(context.Background(), func(s *settings.Settings) { s.Memory = c.memory })
	c.t.Logf("parallelism %d, slots %d, batches of %d, memory %d", c.parallelism, c.slots, c.batchSize, c.memory)
	var out *values.Collected[pair]
	var err error
	c.result, err = dataflow.Run(ctx, func(env *dataflow.Env) error {
		out = values.Collect(job(env))
		return nil
	}, append([]dataflow.RunOption{
		dataflow.WithLogger(slog.New(slog.DiscardHandler)), dataflow.WithSpillDir(folder),
		dataflow.WithParallelism(c.parallelism), dataflow.WithSlots(c.slots), dataflow.WithBatchSize(c.batchSize),
	}, c.options...)...)
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		c.t.Errorf("%s is left in the spill folder", left[0].Name())
	}
	open, _ := os.ReadDir("/proc/self/fd")
	for _, file := range open {
		if target, _ := os.Readlink("/proc/self/fd/" + file.Name()); strings.HasPrefix(target, folder) {
			c.t.Errorf("%s is still open", target)
		}
	}
	if err != nil {
		return nil, err
	}
	return out.Records(), nil
}

func (c *trial) run(job func(*dataflow.Env) pairs) []pair {
	c.t.Helper()
	got, err := c.try(job)
	if err != nil {
		c.t.Fatal(err)
	}
	return got
}

// expect runs a job whose result is in no particular order.
func (c *trial) expect(want []pair, job func(*dataflow.Env) pairs) {
	c.t.Helper()
	c.same(sorted(c.run(job)), sorted(want))
}

func (c *trial) same(got, want []pair) {
	c.t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			c.t.Fatalf("of %d records, and %d wanted, number %d is %v and should be %v", len(got), len(want), i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		c.t.Fatalf("got %d records, want %d", len(got), len(want))
	}
}

// spilled checks that a job with tiny memory has used the disk.
func (c *trial) spilled() {
	c.t.Helper()
	if c.memory == tiny && c.result.Spilled == 0 {
		c.t.Error("nothing was spilled")
	}
}

func (c *trial) refuses(message string, job func(*dataflow.Env) pairs) {
	c.t.Helper()
	if _, err := c.try(job); err == nil || !strings.Contains(err.Error(), message) {
		c.t.Errorf("got the error %v, want one with %q", err, message)
	}
}

func (c *trial) operator(name string) dataflow.OperatorResult {
	return c.result.Operators[slices.IndexFunc(c.result.Operators, func(o dataflow.OperatorResult) bool { return o.Name == name })]
}

func grouped(records []pair) map[int64][]pair {
	groups := map[int64][]pair{}
	for _, p := range sorted(records) {
		groups[p.Key] = append(groups[p.Key], p)
	}
	return groups
}
