package files_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/dataflow"
)

// runFor runs a checkpointed job on synctest's clock, and cancels it if it takes
// longer than limit.
func runFor(t *testing.T, limit time.Duration, build func(*dataflow.Env), options ...dataflow.RunOption) error {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	defer time.AfterFunc(limit, cancel).Stop()
	options = append(options, dataflow.WithMode(dataflow.Streaming), dataflow.WithCheckpoints("checkpoints", time.Second), dataflow.WithRestarts(0))
	_, err := runJob(ctx, build, options...)
	return err
}

func wantCancelled(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want a cancellation", err)
	}
}

func TestResumeWithinFiles(t *testing.T) {
	var texts [2]string
	for i, r := range someRows(120) {
		texts[i/60] += fmt.Sprintf("%s;%d\r\n", r.Name, r.Count)
	}
	open := files.RollAge(time.Hour)
	for _, options := range [][]dataflow.Option{nil, {open}, {open, files.Compress("gzip")}, {open, files.Compress("zstd")}} {
		inFolder(t, tree{"in/a.csv": "name;count\r\n" + texts[0], "in/b.csv.gz": zipped("name;count\n" + texts[1])})
		synctest.Test(t, func(t *testing.T) {
			for runs := 1; ; runs++ {
				err := runFor(t, 2500*time.Millisecond, func(env *dataflow.Env) {
					files.Write(files.Read(env, "in", csv.Of[row](), files.SplitSize(100)), "out", csv.Of[row](), options...)
				}, dataflow.WithMaxRate(10), dataflow.WithParallelism(1+runs%3))
				if err == nil && runs > 3 {
					break
				}
				wantCancelled(t, err)
			}
			partsOf(t, "out")
			wantRows(t, "out", someRows(120))
		})
	}
}

func TestWatchAcrossRestarts(t *testing.T) {
	inFolder(t, nil)
	synctest.Test(t, func(t *testing.T) {
		var want, moved []string
		for i := range 4 {
			name := fmt.Sprint("in/", 9-i)
			put(t, name, name)
			must(t, os.Chtimes(name, time.Time{}, time.Unix(1000, 0)))
			want = append(want, name)
			wantCancelled(t, runFor(t, 4500*time.Millisecond, func(env *dataflow.Env) {
				files.Write(files.Watch(env, "in", lines.Text()), "out", lines.Text())
			}, dataflow.WithParallelism(1+i%2)))

			got, err := readLines(t, "out")
			moved = append(moved, got...)
			wantRecords(t, moved, err, want...)
			parts, err := filepath.Glob("out/part-*")
			must(t, errors.Join(err, os.Remove(parts[0])))
		}
	})
}

func TestResumeIsRefused(t *testing.T) {
	text := strings.Join(slices.Repeat([]string{"line"}, 100), "\n")
	for _, c := range []struct {
		path   string
		change func() error
		want   string
	}{
		{"-", func() error { return nil }, "standard input cannot be read a second time"},
		{"in", func() error { return os.WriteFile("in/f", []byte(text+"\n"), 0) }, "in/f has changed"},
		{"in", func() error { return os.Remove("in/f") }, "in/f has gone"},
	} {
		inFolder(t, tree{"in/f": text})
		synctest.Test(t, func(t *testing.T) {
			run := func() error {
				return runFor(t, 2500*time.Millisecond, func(env *dataflow.Env) {
					files.Write(files.Read(env, c.path, lines.Text()), "out", lines.Text())
				}, dataflow.WithMaxRate(10), dataflow.WithStdin(strings.NewReader(text)))
			}
			wantCancelled(t, run())
			must(t, c.change())
			wantError(t, run(), c.want)
		})
	}
}

func TestSkipMalformedResumesPastARemovedFile(t *testing.T) {
	inFolder(t, tree{"in/a": strings.Repeat("a\n", 100), "in/b": "b\n"})
	synctest.Test(t, func(t *testing.T) {
		copyAll := func(env *dataflow.Env) {
			files.Write(files.Read(env, "in", lines.Text(), dataflow.SkipMalformed()), "out", lines.Text())
		}
		wantCancelled(t, runFor(t, 2500*time.Millisecond, copyAll, dataflow.WithMaxRate(10)))
		committed, err := readLines(t, "out")
		if must(t, errors.Join(err, os.Remove("in/a"))); len(committed) == 0 {
			t.Fatal("nothing was committed")
		}
		var log strings.Builder
		result, err := runJob(t.Context(), copyAll, dataflow.WithMode(dataflow.Streaming), dataflow.WithCheckpoints("checkpoints", time.Second),
			dataflow.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		if must(t, err); result.Counters["splits of missing files skipped"] != 1 || !strings.Contains(log.String(), "file=in/a") {
			t.Errorf("got the counters %v and the log %q", result.Counters, &log)
		}
		got, err := readLines(t, "out")
		slices.Sort(got)
		wantRecords(t, got, err, append(committed, "b")...)
	})
}
