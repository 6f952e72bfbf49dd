package dataflow_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/storage"
	"github.com/sluice-engine/sluice/internal/storage/memfs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// quick reports whether searches should be cut short. The race detector makes
// each step several times dearer.
func quick() bool {
	info, _ := debug.ReadBuildInfo()
	return testing.Short() || slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

type definition = func(*dataflow.Env) error

// rig runs jobs on a disk in memory. Most tests use it in a bubble, where time
// passes only when every goroutine waits, and where one that is left fails the test.
type rig struct {
	*testing.T
	disk *memfs.FS
	// wrap, if set, stands between the job and the disk.
	wrap func(*memfs.FS) storage.FileSystem
	log  *logBook
}

func newRig(t *testing.T) *rig { return &rig{T: t, disk: memfs.New(), log: &logBook{}} }

func bubble(t *testing.T, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newRig(t)) })
}

func (r *rig) on(disk *memfs.FS) *rig { return &rig{T: r.T, disk: disk, log: r.log} }

func (r *rig) context() context.Context {
	if r.wrap != nil {
		return storage.WithFileSystem(r.Context(), r.wrap(r.disk))
	}
	return storage.WithFileSystem(r.Context(), r.disk)
}

func (r *rig) startIn(ctx context.Context, define definition, options ...dataflow.RunOption) *dataflow.Job {
	r.Helper()
	job, err := dataflow.Start(ctx, define, append([]dataflow.RunOption{
		dataflow.WithName("test"), dataflow.WithParallelism(2), dataflow.WithMemory(256 << 20), dataflow.WithRestarts(0),
		dataflow.WithLogger(slog.New(slog.NewTextHandler(r.log, nil))),
	}, options...)...)
	r.must(err)
	return job
}

func (r *rig) start(define definition, options ...dataflow.RunOption) *dataflow.Job {
	r.Helper()
	return r.startIn(r.context(), define, options...)
}

func (r *rig) run(define definition, options ...dataflow.RunOption) *dataflow.Result {
	r.Helper()
	return r.wait(r.start(define, options...))
}

func (r *rig) wait(job *dataflow.Job) *dataflow.Result {
	r.Helper()
	result, err := job.Wait()
	r.must(err)
	return result
}

func (r *rig) failure(define definition, options ...dataflow.RunOption) error {
	r.Helper()
	_, err := r.start(define, options...).Wait()
	return err
}

// stopAfter stops a job some time from now, and waits for its end.
func (r *rig) stopAfter(wait time.Duration, job *dataflow.Job, savepoint string) *dataflow.Result {
	r.Helper()
	time.Sleep(wait)
	r.must(job.Stop(r.context(), savepoint))
	result := r.wait(job)
	if !result.Stopped {
		r.Fatal("the job ended before it was stopped")
	}
	return result
}

// killAfter stops the machine some time from now, and restarts it.
func (r *rig) killAfter(wait time.Duration, define definition, options ...dataflow.RunOption) {
	r.Helper()
	ctx, cancel := context.WithCancel(r.context())
	job := r.startIn(ctx, define, options...)
	time.Sleep(wait)
	r.disk = r.disk.Crash()
	cancel()
	if _, err := job.Wait(); !errors.Is(err, context.Canceled) && !errors.Is(err, memfs.ErrCrashed) {
		r.Fatalf("the job had ended with %v", err)
	}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) wantError(err error, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			r.Fatalf("got the error %q, want one with %q", fmt.Sprint(err), part)
		}
	}
}

func wantSame[T comparable](r *rig, what string, got, want []T) {
	r.Helper()
	if !slices.Equal(got, want) {
		same := 0
		for same < min(len(got), len(want)) && got[same] == want[same] {
			same++
		}
		r.Fatalf("%s: got %d, want %d; from number %d\n got %v\nwant %v", what, len(got), len(want), same, got[same:min(len(got), same+12)], want[same:min(len(want), same+12)])
	}
}

func (r *rig) store() storage.Store {
	store, _, err := storage.For(storage.WithFileSystem(r.Context(), r.disk), "/")
	r.must(err)
	return store
}

func (r *rig) put(name, content string) {
	r.Helper()
	r.remove(name)
	r.must(r.store().Create(r.Context(), name, []byte(content)))
}

func (r *rig) remove(name string) {
	r.Helper()
	r.must(r.store().RemoveAll(r.Context(), name))
}

func (r *rig) read(name string) string {
	r.Helper()
	content, err := storage.ReadFile(r.Context(), r.store(), name)
	r.must(err)
	return string(content)
}

// files lists all that is under a folder, staged files too.
func (r *rig) files(dir string) (names []string) {
	infos, err := r.disk.List(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		r.must(err)
	}
	for _, info := range infos {
		if name := path.Join(dir, info.Name); info.Dir {
			names = append(names, r.files(name)...)
		} else {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (r *rig) matching(pattern string) []string {
	return slices.DeleteFunc(r.files(path.Dir(pattern)), func(name string) bool {
		matches, _ := path.Match(pattern, name)
		return !matches
	})
}

// output is the committed lines in some folders, sorted.
func (r *rig) output(dirs ...string) (lines []string) {
	for _, dir := range dirs {
		for _, name := range r.matching(dir + "/part-*") {
			lines = append(lines, strings.Fields(r.read(name))...)
		}
	}
	slices.Sort(lines)
	return lines
}

type logBook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logBook) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBook) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (r *rig) wantLogged(parts ...string) {
	r.Helper()
	r.wantError(errors.New(r.log.String()), parts...)
}

// here is the caller's line, as the engine names it.
func here() string {
	_, file, line, _ := runtime.Caller(1)
	return fmt.Sprintf("%s:%d", path.Base(file), line)
}

var (
	streaming = dataflow.WithMode(dataflow.Streaming)
	errBroken = errors.New("broken on purpose")
)

func itself(n int64) int64 { return n }

func upTo(n int64) (numbers []int64) {
	for i := range n {
		numbers = append(numbers, i)
	}
	return numbers
}

func sorted(numbers []int64) []int64 { return slices.Sorted(slices.Values(numbers)) }
