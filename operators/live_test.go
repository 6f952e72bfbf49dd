package operators_test

import (
	"context"
	"io"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/storage"
	"github.com/sluice-engine/sluice/internal/storage/memfs"
)

// liveJob is a streaming job that a test feeds by hand, within synctest. It is
// its own sink.
type liveJob struct {
	*dataflow.Job
	t      *testing.T
	disk   *memfs.FS
	cancel context.CancelFunc
	define func(*liveJob, *dataflow.Env) rows
	splits map[int]chan event

	mu      sync.Mutex
	written []string
}

func startLive(t *testing.T, define func(*liveJob, *dataflow.Env) rows, options ...dataflow.RunOption) *liveJob {
	t.Helper()
	j := &liveJob{t: t, disk: memfs.New(), define: define, splits: map[int]chan event{}}
	j.start(options...)
	t.Cleanup(j.crash)
	return j
}

// start runs the job, from its checkpoint if it has one.
func (j *liveJob) start(options ...dataflow.RunOption) {
	j.t.Helper()
	var ctx context.Context
	ctx, j.cancel = context.WithCancel(storage.WithFileSystem(j.t.Context(), j.disk))
	var err error
	if j.Job, err = dataflow.Start(ctx, func(env *dataflow.Env) error {
		dataflow.Write(j.define(j, env), liveSink{j})
		return nil
	}, append([]dataflow.RunOption{
		quiet, streaming, dataflow.WithParallelism(1), dataflow.WithCheckpoints("/checkpoints", 1000*time.Hour), dataflow.WithRestarts(0),
	}, options...)...); err != nil {
		j.t.Fatal(err)
	}
	synctest.Wait()
}

func (j *liveJob) crash() {
	j.cancel()
	_, _ = j.Wait() // it was cancelled
}

// stop takes a checkpoint and crashes.
func (j *liveJob) stop() {
	j.t.Helper()
	if err := j.Checkpoint(j.t.Context()); err != nil {
		j.t.Fatal(err)
	}
	j.crash()
}

// read adds a source of the splits with these numbers.
func (j *liveJob) read(env *dataflow.Env, numbers ...int) events {
	var source liveSource
	for _, number := range numbers {
		if j.splits[number] == nil {
			j.splits[number] = make(chan event, 4096)
		}
		source = append(source, j.splits[number])
	}
	return dataflow.Read(env, source)
}

// send returns once the job has done all it can with the events.
func (j *liveJob) send(split int, all ...event) {
	for _, e := range all {
		j.splits[split] <- e
	}
	synctest.Wait()
}

func (j *liveJob) end(split int) {
	close(j.splits[split])
	delete(j.splits, split)
	synctest.Wait()
}

func (j *liveJob) finish() *dataflow.Result {
	j.t.Helper()
	for split := range j.splits {
		j.end(split)
	}
	result, err := j.Wait()
	if err != nil {
		j.t.Fatal(err)
	}
	return result
}

// take returns the rows written since it was last called.
func (j *liveJob) take() []string {
	synctest.Wait()
	j.mu.Lock()
	defer j.mu.Unlock()
	written := j.written
	j.written = nil
	return written
}

func (j *liveJob) expect(want ...string) {
	j.t.Helper()
	wantRows(j.t, j.take(), want...)
}

type liveSource []chan event

func (s liveSource) Splits(*dataflow.Coordinator) ([]dataflow.Split[position], error) {
	return listSplits(len(s), true), nil
}

func (s liveSource) Open(subtask *dataflow.Subtask, from position) (dataflow.Reader[event, position], error) {
	return liveReader{subtask, s[from.Split], from}, nil
}

type liveReader struct {
	subtask *dataflow.Subtask
	events  chan event
	position
}

func (r liveReader) Read(dst []event) (int, error) {
	select {
	case e, open := <-r.events:
		if !open {
			return 0, io.EOF
		}
		dst[0] = e
		return 1, nil
	case <-r.subtask.Context().Done():
		return 0, r.subtask.Context().Err()
	}
}

func (r liveReader) Position() position { return r.position }

func (liveReader) Close() error { return nil }

type liveSink struct{ job *liveJob }

func (s liveSink) Open(*dataflow.Subtask) (dataflow.Writer[string], error) { return s, nil }

func (s liveSink) Write(batch []string) error {
	s.job.mu.Lock()
	defer s.job.mu.Unlock()
	s.job.written = append(s.job.written, batch...)
	return nil
}

func (liveSink) Flush() error { return nil }

func (liveSink) Close() error { return nil }
