package dataflow_test

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/checkpoint"
	op "github.com/sluice-engine/sluice/operators"
)

// The recovery tests read numbers from files, a thousand a second. A number is
// its own event time, in milliseconds.
const (
	inputSize  = 150
	windowSize = 20
	midway     = 70 * time.Millisecond
)

var (
	paced     = dataflow.WithMaxRate(1000)
	onRequest = every(time.Hour)
)

func every(interval time.Duration) dataflow.RunOption {
	return dataflow.WithCheckpoints("/checkpoints", interval)
}

// replay is the settings of a paced streaming job with a few checkpoints.
func replay(more ...dataflow.RunOption) []dataflow.RunOption {
	return append([]dataflow.RunOption{streaming, paced, every(45 * time.Millisecond)}, more...)
}

func keyOf(n int64) int64 { return n % 5 }

func asLines(numbers []int64) (lines []string) {
	for _, n := range numbers {
		lines = append(lines, fmt.Sprint(n))
	}
	slices.Sort(lines)
	return lines
}

// putInput puts the numbers in three files, one of which overlaps the others in time.
func (r *rig) putInput() {
	var content [3]string
	for n := range inputSize {
		file := 2 * n / inputSize
		if n%10 == 0 && n >= 60 && n < 100 {
			file = 2
		}
		content[file] += fmt.Sprintln(n)
	}
	for i, text := range content {
		r.put(fmt.Sprintf("/in/%d.txt", i), text)
	}
}

func timedNumbers[E dataflow.Extent](text dataflow.Flow[E, string], maxDelay time.Duration) dataflow.Flow[E, int64] {
	return op.EventTime(op.TryMap(text, func(line string) (int64, error) { return strconv.ParseInt(line, 10, 64) }), time.UnixMilli, maxDelay)
}

func readNumbers(env *dataflow.Env) dataflow.DataSet[int64] {
	return timedNumbers(files.Read(env, "/in", lines.Text(), files.SplitSize(40)), 0)
}

func writeAll[E dataflow.Extent, T any](flow dataflow.Flow[E, T], dir string, options ...dataflow.Option) {
	files.Write(op.Map(flow, func(record T) string { return fmt.Sprint(record) }), dir, lines.Text(), options...)
}

func add(a, b int64) int64 { return a + b }

func sums[E dataflow.Extent](numbers dataflow.Flow[E, int64], windows op.Windows, options ...dataflow.Option) dataflow.Flow[E, string] {
	return op.Map(op.Window(op.KeyBy(numbers, keyOf), windows, op.Reducing(add), options...), func(w op.Windowed[int64, int64]) string {
		return fmt.Sprintf("%d@%d=%d", w.Key, w.Start.UnixMilli(), w.Value)
	})
}

var tumbling = op.Tumbling(windowSize * time.Millisecond)

func sumsTo(dir string, options ...dataflow.Option) definition {
	return func(env *dataflow.Env) error {
		writeAll(sums(readNumbers(env), tumbling, dataflow.ID("sums")), dir, options...)
		return nil
	}
}

var sumsJob = sumsTo("/out")

func naiveSums(numbers []int64) (lines []string) {
	totals := map[string]int64{}
	for _, n := range numbers {
		totals[fmt.Sprintf("%d@%d", keyOf(n), n-n%windowSize)] += n
	}
	for _, window := range slices.Sorted(maps.Keys(totals)) {
		lines = append(lines, fmt.Sprintf("%s=%d", window, totals[window]))
	}
	slices.Sort(lines)
	return lines
}

var allSums = naiveSums(upTo(inputSize))

// wantFinished checks the output of sumsJob, and that nothing else is left.
func (r *rig) wantFinished(when string) {
	r.Helper()
	wantSame(r, when+": output", r.output("/out"), allSums)
	wantSame(r, when+": output files", r.files("/out"), append([]string{"/out/_SUCCESS"}, r.matching("/out/part-*")...))
	r.wantTidy(when, 2)
}

// wantTidy checks that the checkpoint folder has only claims, one mark, the
// checkpoints to be kept and their state files.
func (r *rig) wantTidy(when string, kept int) {
	r.Helper()
	records := r.matching("/checkpoints/log/[0-9]*.json")
	needed := append(slices.Clone(records), strings.TrimSuffix(records[len(records)-1], "json")+"mark")
	checkpoints := r.checkpoints()
	for _, name := range checkpoints {
		stored, err := checkpoint.Read(r.context(), name)
		r.must(err)
		for _, file := range stored.Checkpoint.Files() {
			needed = append(needed, path.Join("/checkpoints", file.Name))
		}
	}
	slices.Sort(needed)
	if wantSame(r, when+": checkpoint files", r.files("/checkpoints"), slices.Compact(needed)); len(checkpoints) != kept {
		r.Fatalf("%s: %v are kept", when, checkpoints)
	}
}

// checkpoints lists the records that are not claims.
func (r *rig) checkpoints() []string {
	return slices.DeleteFunc(r.matching("/checkpoints/log/[0-9]*.json"), func(name string) bool { return !strings.Contains(r.read(name), `"operators"`) })
}
