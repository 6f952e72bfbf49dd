package dispatcher

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/checkpoint"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/mailbox"
	"github.com/sluice-engine/sluice/internal/scheduler"
	"github.com/sluice-engine/sluice/internal/scheduler/checkpoints"
	"github.com/sluice-engine/sluice/internal/settings"
)

// cancelTimeout is how long a cancelled task on a cluster has to end.
const cancelTimeout = 10 * time.Second

// JobConfig is a job as it is submitted.
type JobConfig struct {
	// ID is one that no other job of the Dispatcher has had.
	ID          control.JobID
	Plan        *graph.Plan
	Coordinator control.Caller
	Settings    *settings.Settings
	// Spread is set if workers are processes. The rest matters only then.
	Spread bool
	// Platforms are those that the job has binaries for, or nil for all.
	Platforms []string
	// Shrinks has the job end soon, with TooFewSlots, rather than wait for slots that do not exist.
	Shrinks bool
	// Grows is set if the cluster gets the TaskManagers that its Demand asks for.
	Grows bool
	// Follows is the ID that the job had before it was rescaled, or 0. The slots of a
	// streaming job are kept from others until one follows it, or Retire is called.
	Follows control.JobID
	// Earlier is how the job had ended then. Its checkpoints, restarts and failures are carried on.
	Earlier api.Progress
}

// TooFewSlots ends a job that needs more slots than there are.
type TooFewSlots = scheduler.TooFewSlots

// CanStartAgain reports whether running the job a second time neither loses nor repeats what it has committed.
func (c *JobConfig) CanStartAgain() bool {
	return c.takesCheckpoints() || !c.Plan.Unbounded() && !slices.ContainsFunc(c.Plan.Nodes, func(n graph.Node) bool { return n.WritesAtOnce() })
}

func (c *JobConfig) takesCheckpoints() bool {
	return c.Settings.CheckpointDir != "" && c.Plan.Streaming
}

func (c *JobConfig) rules() scheduler.Settings {
	s := c.Settings
	rules := scheduler.Settings{Checkpoints: checkpoints.Settings{Timeout: s.CheckpointTimeout}, Retries: s.Restarts, Policy: s.Scheduler, Profiles: s.Profile != ""}
	if c.takesCheckpoints() {
		rules.Checkpoints.Interval, rules.Restarts = s.CheckpointInterval, s.Restarts
	}
	if c.Spread {
		rules.Recovers, rules.CancelTimeout, rules.Speculation, rules.SlotTimeout = true, cancelTimeout, s.Speculation, s.SlotTimeout
		rules.Lingers, rules.Grows = true, c.Grows
		rules.Waits, rules.Hard, rules.Platforms, rules.Shrinks = s.Waits(), s.Placement == settings.Hard, c.Platforms, c.Shrinks
	}
	if c.Spread && c.CanStartAgain() {
		rules.Recoveries = s.Restarts
	}
	return rules
}

// Job is a submitted job. Its methods are for any goroutine.
type Job struct {
	dispatcher *Dispatcher
	id         control.JobID
	config     JobConfig
	calls      *mailbox.Box[scheduler.Call]
	interrupt  context.CancelFunc
	answers    map[int]chan error
	began      time.Time
	// failures is for the scheduler's goroutine, which replaces it and never changes it.
	failures []api.Failure
	rootAt   time.Time

	// err and last are set before ended is closed.
	ended chan struct{}
	err   error
	last  Status
}

// Submit starts a job, which runs no task if ctx is done already. Its
// coordinator gets the values of ctx.
func (d *Dispatcher) Submit(ctx context.Context, config JobConfig) *Job {
	calling, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	j := &Job{
		dispatcher: d, id: config.ID, config: config, calls: mailbox.New[scheduler.Call](),
		interrupt: interrupt, answers: map[int]chan error{}, began: time.Now(), failures: config.Earlier.Failures, ended: make(chan struct{}),
	}
	d.goroutines.Go(func() {
		j.calls.Serve(j.ended, func(call scheduler.Call) {
			d.post(scheduler.Returned{Call: call, Return: config.Coordinator(calling, call.Call)})
		})
	})
	d.inbox.Put(func() {
		d.jobs[j.id] = j
		d.step(scheduler.Submitted{Job: j.id, Plan: config.Plan, Settings: config.rules(), Follows: config.Follows})
		if ctx.Err() != nil {
			d.step(scheduler.Cancelled{Job: j.id, Cause: context.Cause(ctx)})
		}
	})
	return j
}

// Wait waits until the job has ended and nothing of it runs.
func (j *Job) Wait() error {
	<-j.ended
	return j.err
}

// Cancel ends the job, with that cause, without waiting.
func (j *Job) Cancel(cause error) { j.dispatcher.post(scheduler.Cancelled{Job: j.id, Cause: cause}) }

// Abandon forgets the job as a crash would, for a JobManager that is about to
// stop: nothing is cancelled, committed or cleared away.
func (j *Job) Abandon() { j.dispatcher.post(scheduler.Abandoned{Job: j.id}) }

// Status says how the job is doing, with its tasks if asked, or how it ended.
func (j *Job) Status(tasks bool) Status {
	answer := make(chan func() Status, 1)
	j.dispatcher.inbox.Put(func() {
		if status, running := j.dispatcher.scheduler.Status(j.id, tasks); running {
			failures := j.failures
			answer <- func() Status { return j.describe(status, failures) }
		}
	})
	select {
	case describe := <-answer:
		return describe()
	case <-j.ended:
		return j.last
	}
}

// Request asks for a checkpoint. Its ID is left to the Dispatcher.
type Request = checkpoints.Request

// Checkpoint takes a checkpoint and waits for its commit, and for its savepoint if there is one.
func (j *Job) Checkpoint(ctx context.Context, request Request) error {
	// A job that never ends has no committing sink without a folder, so a barrier only flushes.
	if j.config.Settings.CheckpointDir == "" && (request.Savepoint != "" || !j.config.Plan.Unbounded() && !request.Drain) {
		return errors.New("the job keeps no checkpoints: give --checkpoint-dir")
	}
	if request.Savepoint != "" {
		if err := checkpoint.CheckVacant(ctx, request.Savepoint); err != nil {
			return err
		}
	}
	request.ID = int(j.dispatcher.numbers.Add(1))
	answer := make(chan error, 1)
	j.dispatcher.inbox.Put(func() {
		j.answers[request.ID] = answer
		j.dispatcher.step(scheduler.Requested{Job: j.id, Request: request})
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
