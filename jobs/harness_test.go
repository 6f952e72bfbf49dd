package jobs_test

import (
	"bytes"
	"encoding/csv"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/sluice-engine/sluice/dataflow"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	job   = func(*flag.FlagSet) func(*dataflow.Env) error
	table = [][]string
)

// way is a choice of all the settings that must not change an answer.
type way struct {
	parallelism, batchSize, splitSize int
	unchained, wire, streaming        bool
}

var plainly = way{parallelism: 2, batchSize: 1024, splitSize: 1 << 20}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// forSeeds runs a test for each of some seeds, with ways that the seed picks.
func forSeeds(t *testing.T, test func(t *testing.T, random *rand.Rand, ways []way)) {
	seeds := uint64(16)
	if testing.Short() {
		seeds = 2
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			ways := make([]way, 4)
			for i := range ways {
				ways[i] = way{
					oneOf(random, 1, 2, 3, 7), oneOf(random, 1, 3, 64, 1024), oneOf(random, 23, 100, 1000, 1<<20),
					random.IntN(2) == 0, random.IntN(2) == 0, i%2 == 0,
				}
			}
			test(t, random, ways)
		})
	}
}

// try runs a job and returns what it printed.
func (w way) try(t *testing.T, define job, args ...string) (string, *dataflow.Result, error) {
	t.Helper()
	flags := flag.NewFlagSet("job", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	build := define(flags)
	if err := flags.Parse(append(args, "--split-size", strconv.Itoa(w.splitSize))); err != nil {
		t.Fatal(err)
	}
	var printed bytes.Buffer
	options := []dataflow.RunOption{
		dataflow.WithParallelism(w.parallelism), dataflow.WithBatchSize(w.batchSize),
		dataflow.WithStdout(&printed), dataflow.WithLogger(slog.New(slog.DiscardHandler)),
	}
	if w.unchained {
		options = append(options, dataflow.WithoutChaining())
	}
	if w.wire {
		options = append(options, dataflow.WithWireEncoding())
	}
	if w.streaming {
		options = append(options, dataflow.WithMode(dataflow.Streaming))
	}
	result, err := dataflow.Run(t.Context(), build, options...)
	return printed.String(), result, err
}

// expect checks the rows that a job prints under its header, in any order.
func (w way) expect(t *testing.T, want table, define job, args ...string) *dataflow.Result {
	t.Helper()
	printed, result, err := w.try(t, define, args...)
	if err == nil {
		err = compare(parse(t, printed)[1:], want)
	}
	if err != nil {
		t.Fatalf("%+v %q: %v", w, args, err)
	}
	return result
}

func expectError(t *testing.T, message string, define job, args ...string) {
	t.Helper()
	if printed, _, err := plainly.try(t, define, args...); err == nil || !strings.Contains(err.Error(), message) || printed != "" {
		t.Errorf("%q printed %q and gave %v, want only an error with %q", args, printed, err, message)
	}
}

func parse(t *testing.T, text string) table {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// compare takes rows in any order, and numbers to 1e-9. Rows that differ must do
// so first in a cell that is exact.
func compare(got, want table) error {
	got, want = slices.SortedFunc(slices.Values(got), slices.Compare), slices.SortedFunc(slices.Values(want), slices.Compare)
	for i := range min(len(got), len(want)) {
		if !slices.EqualFunc(got[i], want[i], alike) {
			return fmt.Errorf("row %d is %q, want %q", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		return fmt.Errorf("%d rows, want %d", len(got), len(want))
	}
	return nil
}

func alike(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return a == b || errX == nil && errY == nil && math.Abs(x-y) <= 1e-9*max(1e-3, math.Abs(y))
}

func cells(numbers ...float64) (row []string) {
	for _, x := range numbers {
		row = append(row, strconv.FormatFloat(x+0, 'f', -1, 64))
	}
	return row
}

func file(t *testing.T, text string) string {
	t.Helper()
	return filepath.Join(folder(t, text), "0.txt")
}

func folder(t *testing.T, texts ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i, text := range texts {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%d.txt", i)), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// dealt writes lines to a few files, each in their order, and returns the folder.
func dealt(t *testing.T, random *rand.Rand, lines []string) string {
	t.Helper()
	texts := make([]string, 1+random.IntN(3))
	end := oneOf(random, "\n", "\r\n")
	for _, line := range lines {
		texts[random.IntN(len(texts))] += line + end
	}
	texts[0] = strings.TrimSuffix(texts[0], end)
	return folder(t, texts...)
}
