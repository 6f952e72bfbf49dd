package jobmanager

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/mailbox"
	"github.com/sluice-engine/sluice/jobmanager/internal/checkpoints"
	"github.com/sluice-engine/sluice/jobmanager/internal/scheduler"
)

// JobConfig is a job as it is submitted.
type JobConfig struct {
	Plan        *graph.Plan
	Coordinator control.Coordinator
	Logger      *slog.Logger
	// CheckpointInterval is 0 if checkpoints are taken only on request.
	CheckpointInterval, CheckpointTimeout time.Duration
	Restarts, Retries                     int
	SlotTimeout                           time.Duration
}

// Status is how a job is doing.
type Status = scheduler.Status

// Job is a submitted job. Its methods are for any goroutine.
type Job struct {
	manager   *JobManager
	id        control.JobID
	config    JobConfig
	calls     *mailbox.Box[scheduler.Call]
	interrupt context.CancelFunc
	answers   map[int]chan error

	// err and last are set before ended is closed.
	ended chan struct{}
	err   error
	last  Status
}

// Submit starts a job, which runs no task if ctx is done already. Its
// coordinator gets the values of ctx.
func (m *JobManager) Submit(ctx context.Context, config JobConfig) *Job {
	// A commit is never cut short; listing input is, once the job is ending.
	steady := context.WithoutCancel(ctx)
	listing, interrupt := context.WithCancel(steady)
	j := &Job{
		manager: m, id: control.JobID(m.numbers.Add(1)), config: config, calls: mailbox.New[scheduler.Call](),
		interrupt: interrupt, answers: map[int]chan error{}, ended: make(chan struct{}),
	}
	m.goroutines.Go(func() {
		j.calls.Serve(j.ended, func(call scheduler.Call) { m.post(j.perform(listing, steady, call)) })
	})
	m.inbox.Put(func() {
		m.jobs[j.id] = j
		m.step(scheduler.Submitted{Job: j.id, Plan: config.Plan, Settings: scheduler.Settings{
			Checkpoints: checkpoints.Settings{Interval: config.CheckpointInterval, Timeout: config.CheckpointTimeout},
			Restarts:    config.Restarts, Retries: config.Retries, SlotTimeout: config.SlotTimeout,
		}})
		if ctx.Err() != nil {
			m.step(scheduler.Cancelled{Job: j.id, Cause: context.Cause(ctx)})
		}
	})
	return j
}

func (j *Job) perform(listing, steady context.Context, call scheduler.Call) scheduler.Returned {
	r, coordinator := scheduler.Returned{Call: call}, j.config.Coordinator
	switch call.Method {
	case scheduler.Start:
		r.Start, r.Err = coordinator.Start(listing)
	case scheduler.Discover:
		r.Splits, r.Err = coordinator.Discover(listing, call.Node)
	case scheduler.Store:
		r.Size, r.Err = coordinator.Store(steady, call.Checkpoint)
	case scheduler.Commit:
		r.Err = coordinator.Commit(steady, call.Checkpoint)
	case scheduler.Export:
		r.Err = coordinator.Export(steady, call.Folder)
	case scheduler.Close:
		r.Err = coordinator.Close(steady)
	}
	return r
}

// Wait waits until the job has ended and nothing of it runs.
func (j *Job) Wait() error {
	<-j.ended
	return j.err
}

// Cancel ends the job, with that cause, without waiting.
func (j *Job) Cancel(cause error) { j.manager.post(scheduler.Cancelled{Job: j.id, Cause: cause}) }

// Status says how the job is doing, or how it ended.
func (j *Job) Status() Status {
	answer := make(chan Status, 1)
	j.manager.inbox.Put(func() {
		if status, running := j.manager.scheduler.Status(j.id); running {
			answer <- status
		}
	})
	select {
	case status := <-answer:
		return status
	case <-j.ended:
		return j.last
	}
}

// Checkpoint takes a checkpoint and waits for its commit. It copies the
// checkpoint to savepoint, unless that is "", and ends the job if stop is set.
func (j *Job) Checkpoint(ctx context.Context, savepoint string, stop bool) error {
	request := checkpoints.Request{ID: int(j.manager.numbers.Add(1)), Savepoint: savepoint, Stop: stop}
	answer := make(chan error, 1)
	j.manager.inbox.Put(func() {
		j.answers[request.ID] = answer
		j.manager.step(scheduler.Requested{Job: j.id, Request: request})
	})
	select {
	case err := <-answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-j.ended:
	}
	select {
	case err := <-answer:
		return err
	default:
		return cmp.Or(j.err, errors.New("the job has ended"))
	}
}
