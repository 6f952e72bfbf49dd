package dataflow

import (
	"context"
	"errors"
	"sync"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/dashboard"
	"github.com/sluice-engine/sluice/internal/dispatcher"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/savepoints"
	"github.com/sluice-engine/sluice/internal/settings"
)

// Job is a job running in this process. Its methods are for any goroutine.
type Job struct {
	_         [0]func() // so that it is not promised to be comparable
	plan      *graph.Plan
	submitted *dispatcher.Job
	// ui is nil without WithUI.
	ui *dashboard.Server
	// asking lets one request happen at a time, and guards savepoint, the latest that one has written.
	asking    sync.Mutex
	savepoint string

	// result and err are set before ended is closed.
	ended  chan struct{}
	result *Result
	err    error
}

// Wait waits for the job's end, as Run does.
func (j *Job) Wait() (*Result, error) {
	<-j.ended
	return j.result, j.err
}

// Status says how the job is doing. Its counts are up to a tenth of a second old.
func (j *Job) Status() *Result {
	select {
	case <-j.ended:
		return j.result
	default:
		return j.describe()
	}
}

// Checkpoint takes a checkpoint now, and returns once its output is committed.
func (j *Job) Checkpoint(ctx context.Context) error {
	return j.submitted.Checkpoint(ctx, dispatcher.Request{})
}

// Savepoint takes a checkpoint and copies it to a new folder, which needs
// nothing else and is never removed by the job.
func (j *Job) Savepoint(ctx context.Context, folder string) error {
	if folder == "" {
		return errors.New("a savepoint needs a folder")
	}
	return j.submitted.Checkpoint(ctx, dispatcher.Request{Savepoint: folder})
}

// Stop ends a streaming job with a checkpoint, whose output it commits, leaving
// open windows for the next run. It also writes a savepoint, unless that is "".
// Call Wait afterwards.
func (j *Job) Stop(ctx context.Context, savepoint string) error {
	return j.submitted.Checkpoint(ctx, dispatcher.Request{Savepoint: savepoint, Stop: true})
}

// Drain ends a streaming job as if its input had ended here: windows close and
// their results are committed. It cannot be resumed. Call Wait afterwards.
func (j *Job) Drain(ctx context.Context) error {
	return j.submitted.Checkpoint(ctx, dispatcher.Request{Stop: true, Drain: true})
}

// request carries out what a signal or the dashboard asks for.
func (j *Job) request(ctx context.Context, s *settings.Settings, how api.Stop, stop bool) (written api.Savepoint, err error) {
	j.asking.Lock()
	defer j.asking.Unlock()
	if written.Location, err = savepoints.For(ctx, how, stop, s.Savepoint, s.CheckpointDir, func(uri string) string { return uri }); err != nil {
		return written, err
	}
	if err = j.submitted.Checkpoint(context.WithoutCancel(ctx), dispatcher.Request{Savepoint: written.Location, Stop: stop, Drain: how.Drain}); err == nil {
		j.savepoint = written.Location
	}
	return written, err
}

func (j *Job) latestSavepoint() string {
	j.asking.Lock()
	defer j.asking.Unlock()
	return j.savepoint
}

func (j *Job) describe() *Result { return resultOf(j.submitted.Status(false).Progress) }
