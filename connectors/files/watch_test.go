package files_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/dataflow"
)

// A watch is a job that prints the lines of the folder "in". It runs on the fake
// clock of synctest.
type watch struct {
	t    *testing.T
	stop func() error

	mu      sync.Mutex
	printed strings.Builder
}

func startWatch(t *testing.T) *watch {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	w := &watch{t: t, stop: func() error {
		cancel()
		return <-ended
	}}
	go func() {
		_, err := runJob(ctx, func(env *dataflow.Env) {
			files.Write(files.Watch(env, "in", lines.Text(), files.SplitSize(3), files.PollEvery(time.Second)), "-", lines.Text())
		}, dataflow.WithStdout(w), dataflow.WithParallelism(2), dataflow.WithWireEncoding())
		ended <- err
	}()
	return w
}

func (w *watch) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.printed.Write(p)
}

func (w *watch) wantAfter(pause time.Duration, want ...string) {
	w.t.Helper()
	time.Sleep(pause)
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	if got := slices.Sorted(strings.FieldsSeq(w.printed.String())); !slices.Equal(got, want) {
		w.t.Errorf("got %q, want %q", got, want)
	}
}

func TestWatchReadsEachFileOnce(t *testing.T) {
	inFolder(t, tree{"in/first": "a\nb\n", "in/empty": "", "in/.upload": "c\n", "in/_tmp/f": "never\n"})
	synctest.Test(t, func(t *testing.T) {
		w := startWatch(t)
		w.wantAfter(2500*time.Millisecond, "a", "b")

		old := time.Unix(1000, 0)
		put(t, "in/sub/tied.gz", zipped("d\n"))
		must(t, errors.Join(os.Chtimes("in/.upload", old, old), os.Chtimes("in/sub/tied.gz", old, old)))
		must(t, errors.Join(os.Rename("in/.upload", "in/a-moved"), os.Remove("in/first")))
		w.wantAfter(3*time.Second, "a", "b", "c", "d")

		for i := range 5 {
			put(t, "in/empty", fmt.Sprintf("e%s", strings.Repeat("e", i)))
			w.wantAfter(time.Second, "a", "b", "c", "d")
		}
		w.wantAfter(10*time.Second, "a", "b", "c", "d", "eeeee")
		if err := w.stop(); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestWatchFailsOnAFileThatChanges(t *testing.T) {
	inFolder(t, tree{"in/log": "a\n"})
	synctest.Test(t, func(t *testing.T) {
		w := startWatch(t)
		w.wantAfter(2500*time.Millisecond, "a")
		put(t, "in/log", "a\nb\n")
		w.wantAfter(5*time.Second, "a")
		wantError(t, w.stop(), "in/log", "changed")
	})
}

func TestWatchRefusals(t *testing.T) {
	inFolder(t, tree{"in/f": "a\n"})
	for _, c := range []struct{ in, out, want string }{
		{"none", "-", "input none: file does not exist"},
		{"in/f", "-", "in/f is not a folder"},
		{"in", "in/out", "the job would read its own output"},
		{"in", ".", "holds the job's own input in"},
	} {
		_, err := runJob(t.Context(), func(env *dataflow.Env) {
			files.Write(files.Watch(env, c.in, lines.Text()), c.out, lines.Text(), files.Overwrite())
		}, dataflow.WithCheckpoints(t.TempDir(), time.Second))
		wantError(t, err, c.want)
	}
}
