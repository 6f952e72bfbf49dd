package dataflow_test

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/checkpoint"
	op "github.com/sluice-engine/sluice/operators"
)

// The files in testdata/format-1 stand for what users have on their disks, and
// every later version must restore them. Once they have been released they must
// never be regenerated, nor everyState changed: a new format gets a new folder.
var regenerate = flag.Bool("regenerate-format-1", false, "rewrite testdata/format-1, which is wrong once it has been released")

const (
	formatFolder = "testdata/format-1"
	formatInput  = 90
)

// everyState has every kind of stored state. Its operators have their default ids.
func everyState(env *dataflow.Env) error {
	const ms = time.Millisecond
	text := files.Read(env, "/in/numbers.txt", lines.Text())
	numbers := op.EventTime(op.TryMap(text, func(line string) (int64, error) { return strconv.ParseInt(line, 10, 64) }), time.UnixMilli, 6*ms)
	byKey := op.KeyBy(numbers, func(n int64) int64 { return n % 3 })
	window := func(windows op.Windows) dataflow.DataSet[string] {
		return op.Map(op.Window(byKey, windows, op.Reducing(func(a, b int64) int64 { return a + b })), func(w op.Windowed[int64, int64]) string {
			return fmt.Sprintf("%d@%d-%d=%d", w.Key, w.Start.UnixMilli(), w.End.UnixMilli(), w.Value)
		})
	}
	labelled := func(label string, flow dataflow.DataSet[string]) dataflow.DataSet[string] {
		return op.Map(flow, func(line string) string { return label + ":" + line })
	}
	spelled := func(n int64) string { return fmt.Sprint(n) }
	files.Write(op.Union(
		labelled("tumbling", window(op.Tumbling(25*ms))),
		labelled("sliding", window(op.Sliding(30*ms, 20*ms))),
		labelled("session", window(op.Session(5*ms))),
		labelled("counted", window(op.Counted(7))),
		labelled("process", everyHandle(env, byKey)),
		labelled("join", op.IntervalJoin(byKey, byKey, -3*ms, 3*ms, func(a, b int64) string { return fmt.Sprintf("%d+%d", a, b) })),
		labelled("running", op.Map(op.RunningReduce(byKey, func(a, b int64) int64 { return a + b }), func(c op.Pair[int64, int64]) string { return spelled(c.Value) })),
		labelled("distinct", op.Map(op.Deduplicate(byKey, 20*ms), spelled)),
		labelled("async", op.AsyncMap(numbers, func(ctx context.Context, n int64) (string, error) {
			select {
			case <-time.After(8 * ms):
			case <-ctx.Done():
			}
			return spelled(n), ctx.Err()
		})),
	), "/out", lines.Text())
	return nil
}

func everyHandle(env *dataflow.Env, in op.Keyed[dataflow.Bounded, int64, int64]) dataflow.DataSet[string] {
	type visit struct {
		Number int64
		At     time.Time
		Note   string
	}
	last := op.NewValueState[visit]("last", op.TimeToLive(4*time.Millisecond))
	run := op.NewListState[int64]("run", op.TimeToLive(4*time.Millisecond))
	digits := op.NewMapState[string, int64]("digits", op.TimeToLive(time.Second))
	offset := op.NewBroadcastState("offset", values.Slice(env, []int64{1000}).Stream(), func(offset *int64, change int64) { *offset += change })
	return op.Process(in, op.Processor[int64, int64, string]{
		OnRecord: func(c *op.Context[int64, string], n int64) error {
			before, _ := last.Get(c)
			last.Set(c, visit{n, c.Time(), fmt.Sprint("#", n)})
			run.Add(c, n)
			digit := fmt.Sprint(n % 10)
			total, _ := digits.Get(c, digit)
			digits.Set(c, digit, total+n)
			c.Emit(fmt.Sprintf("%d,%s,%d,%d", n, before.Note, len(run.Get(c)), total))
			if n%4 == 0 {
				c.SetTimer(c.Time().Add(15 * time.Millisecond))
			}
			if n < 3 {
				c.SetProcessingTimer(time.Date(2500, 1, 1, 0, 0, 0, 0, time.UTC))
			}
			return nil
		},
		OnTimer: func(c *op.Context[int64, string], timer op.Timer) error {
			c.Emit(fmt.Sprintf("timer,%d,%d,%d", c.Key(), timer.At.UnixMilli(), offset.Get(c)))
			return nil
		},
	}, op.Uses(last, run, digits, offset), op.InTimeOrder())
}

// formatRig has everyState's input, always with the same modification time.
// The numbers come in runs, so that sessions end and state expires.
func formatRig(t *testing.T) *rig {
	r := newRig(t)
	var text strings.Builder
	for n := range formatInput {
		if n%30 < 24 {
			fmt.Fprintln(&text, n^1)
		}
	}
	r.must(r.disk.Mkdir("/in"))
	file, err := r.disk.Create("/in/numbers.txt")
	r.must(err)
	_, err = file.Write([]byte(text.String()))
	r.must(err)
	r.must(file.Sync())
	r.must(r.disk.SyncDir("/in"))
	r.must(r.disk.SyncDir("/"))
	return r
}

func (r *rig) writeFormat() {
	r.must(os.RemoveAll(formatFolder))
	save := func(name, content string) {
		name = filepath.Join(formatFolder, name)
		r.must(os.MkdirAll(filepath.Dir(name), 0o755))
		r.must(os.WriteFile(name, []byte(content), 0o644))
	}
	crashed, stopped, whole := formatRig(r.T), formatRig(r.T), formatRig(r.T)
	crashed.crashOnceStored(2, everyState, replay(every(20*time.Millisecond))...)
	crashed.disk = crashed.disk.Crash()
	for _, name := range append(crashed.files("/checkpoints"), crashed.files("/out")...) {
		save(name, crashed.read(name))
	}
	stopped.stopAfter(40*time.Millisecond, stopped.start(everyState, replay(dataflow.WithParallelism(3))...), "/savepoint")
	for _, name := range stopped.files("/savepoint") {
		save(name, stopped.read(name))
	}
	save("before-savepoint.txt", strings.Join(stopped.output("/out"), "\n")+"\n")
	whole.run(everyState, replay()...)
	save("whole.txt", strings.Join(whole.output("/out"), "\n")+"\n")
}

// loadFormat copies some of the stored folders to the disk.
func (r *rig) loadFormat(folders ...string) {
	stored := os.DirFS(formatFolder)
	for _, folder := range folders {
		r.must(fs.WalkDir(stored, folder, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(stored, name)
			r.put(path.Join("/", name), string(content))
			return err
		}))
	}
}

func (r *rig) formatLines(name string) []string {
	content, err := os.ReadFile(filepath.Join(formatFolder, name))
	r.must(err)
	return strings.Fields(string(content))
}

// wantEveryState checks that no operator of a stored checkpoint is there in name only.
func (r *rig) wantEveryState(folder string, pending bool) {
	stored, err := checkpoint.Read(r.context(), folder)
	r.must(err)
	unfinished := 0
	for _, operator := range stored.Summary().Operators {
		unfinished += len(operator.Splits)
		if operator.Name == "Write files" && pending != (operator.Prepared > 0) {
			r.Errorf("%s has %d pieces to commit", folder, operator.Prepared)
		}
		if operator.States != nil && !slices.ContainsFunc(operator.States, func(s checkpoint.StateSummary) bool { return s.Entries > 0 }) {
			r.Errorf("%s has no state of %s", folder, operator.ID)
		}
	}
	if unfinished != 1 {
		r.Errorf("%s has %d unfinished splits", folder, unfinished)
	}
}

func TestFormat1IsRestored(t *testing.T) {
	bubble(t, func(r *rig) {
		if *regenerate {
			r.writeFormat()
		}
		whole := r.formatLines("whole.txt")
		r = formatRig(r.T)
		r.run(everyState, replay()...)
		wantSame(r, "a run from the start", r.output("/out"), whole)

		for parallelism, backend := range map[int]dataflow.Backend{1: dataflow.Heap, 4: dataflow.Badger} {
			options := replay(dataflow.WithParallelism(parallelism), dataflow.WithState(backend))
			r = formatRig(r.T)
			r.loadFormat("checkpoints", "out")
			r.wantEveryState("/checkpoints", true)
			if result := r.run(everyState, options...); result.ResumedFrom == "" || result.Read > formatInput/2 {
				r.Errorf("it read %d records, from %q", result.Read, result.ResumedFrom)
			}
			wantSame(r, "from the checkpoint", r.output("/out"), whole)

			r = formatRig(r.T)
			r.loadFormat("savepoint")
			r.wantEveryState("/savepoint", false)
			r.run(everyState, append(options, dataflow.WithRestore("/savepoint"))...)
			wantSame(r, "from the savepoint", slices.Sorted(slices.Values(append(r.formatLines("before-savepoint.txt"), r.output("/out")...))), whole)
		}
	})
}
