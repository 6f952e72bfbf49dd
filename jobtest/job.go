package jobtest

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/settings"
	"github.com/sluice-engine/sluice/internal/storage"
	"github.com/sluice-engine/sluice/internal/storage/memfs"
)

// patience is how long Finish waits, by the test's clock.
const patience = 24 * time.Hour

// Job is a job under test, through all its runs. It and its inputs and outputs
// are for the test's own goroutine.
type Job struct {
	t    testing.TB
	disk *memfs.FS
	// run is nil while the job is not running.
	run     *run
	inputs  []*log
	outputs []interface{ forgetUncommitted() }
	// steps are what inputs have been given since the last checkpoint, in order.
	steps []step
	// failure is where Failure wants the job's error.
	failure *error
}

type run struct {
	*dataflow.Job
	cancel context.CancelFunc
	ended  chan struct{}
}

// Test runs a test with a Job that has not started, and stops the job afterwards.
// As in [synctest.Test], the test must not call t.Run or t.Parallel.
func Test(t *testing.T, test func(t *testing.T, job *Job)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		job := &Job{t: t, disk: memfs.New()}
		defer job.halt()
		test(t, job)
	})
}

// Start builds the job and starts it. After a Crash or a failure it restores the
// last checkpoint, and feeds again, step by step, what inputs were given since;
// the job and its options may then differ from the last run's.
//
// Unless options say otherwise, the parallelism is 2, records are encoded between
// subtasks as on a cluster, and the job logs to the test's output.
func (j *Job) Start(define func(*dataflow.Env) error, options ...dataflow.RunOption) {
	j.t.Helper()
	if j.run != nil {
		j.t.Fatal("jobtest: the job is running already")
	}
	ctx, cancel := context.WithCancel(storage.WithFileSystem(j.t.Context(), j.disk))
	// Nothing may tick, or moving the clock by a year would take millions of steps.
	ctx = settings.WithOverride(ctx, func(s *settings.Settings) {
		s.CheckpointDir, s.CheckpointInterval, s.Restarts, s.ProgressEvery = "/checkpoints", 0, 0, 0
	})
	started, err := dataflow.Start(ctx, define, append([]dataflow.RunOption{
		dataflow.WithParallelism(2), dataflow.WithWireEncoding(), dataflow.WithLogger(slog.New(slog.NewTextHandler(j.t.Output(), nil))),
	}, options...)...)
	if err != nil {
		cancel()
		j.fail(err)
		return
	}
	r := &run{started, cancel, make(chan struct{})}
	go func() {
		defer close(r.ended)
		_, _ = r.Wait() // settle asks again
	}()
	j.run = r
	j.settle()
	for _, s := range j.steps {
		j.take(s)
	}
}

// Advance moves the clock, which is processing time. A timer fires once the clock
// is past its time, so one set for a minute from now needs a millisecond more.
func (j *Job) Advance(d time.Duration) {
	j.t.Helper()
	time.Sleep(d)
	j.settle()
}

// Checkpoint takes a checkpoint. The job takes none by itself.
func (j *Job) Checkpoint() {
	j.t.Helper()
	if !j.running() {
		return
	}
	if err := j.run.Checkpoint(j.t.Context()); err != nil {
		j.fail(err)
		return
	}
	for _, input := range j.inputs {
		input.checkpointed = input.offered()
	}
	j.steps = nil
	j.settle()
}

// Crash ends the run at once. State and output since the last checkpoint are
// lost. Inputs take records while the job is down, and Start restores it.
func (j *Job) Crash() {
	j.t.Helper()
	if j.running() {
		j.halt()
	}
}

// Finish ends every input, which closes all windows and fires all timers, and
// returns the job's counts since its last Start.
func (j *Job) Finish() *dataflow.Result {
	j.t.Helper()
	if !j.running() {
		return nil
	}
	r := j.run
	for _, input := range j.inputs {
		input.end()
	}
	select {
	case <-r.ended:
	case <-time.After(patience):
		j.fail(errors.New("it was still running a day after its inputs had ended"))
		return nil
	}
	result, err := r.Wait()
	if err != nil {
		j.fail(err)
		return nil
	}
	j.halt()
	return result
}

// Failure takes steps that should make the job fail, and returns the job's error.
// The test ends if there is none. The job is left as after a Crash.
func (j *Job) Failure(steps func()) (err error) {
	j.t.Helper()
	j.failure = &err
	steps()
	if j.failure = nil; err == nil {
		j.t.Fatal("the job did not fail")
	}
	return err
}

// running ends the test if the job is not running, unless Failure has the reason.
func (j *Job) running() bool {
	j.t.Helper()
	if j.run == nil && (j.failure == nil || *j.failure == nil) {
		j.t.Fatal("jobtest: the job is not running: call Start")
	}
	return j.run != nil
}

// settle returns when the job can do no more by itself.
func (j *Job) settle() {
	j.t.Helper()
	if synctest.Wait(); j.run == nil {
		return
	}
	select {
	case <-j.run.ended:
		if _, err := j.run.Wait(); err != nil {
			j.fail(err)
		}
	default:
	}
}

func (j *Job) fail(err error) {
	j.t.Helper()
	j.halt()
	if j.failure == nil {
		j.t.Fatalf("the job failed: %v", err)
	}
	*j.failure = err
}

// halt cuts the power, and takes inputs and outputs back to the last checkpoint.
func (j *Job) halt() {
	if j.run == nil {
		return
	}
	survived := j.disk.Crash()
	j.run.cancel()
	<-j.run.ended
	j.run, j.disk = nil, survived
	for _, input := range j.inputs {
		input.rewind()
	}
	for _, output := range j.outputs {
		output.forgetUncommitted()
	}
}
