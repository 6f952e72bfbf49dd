package dispatcher

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/scheduler"
)

const (
	// KeptFailures is how many a job remembers.
	KeptFailures = 30
	// A failure that comes within aftermath of a root one is taken for its consequence, unless a checkpoint is between.
	aftermath = time.Minute
)

// Status is how a job is doing.
type Status struct {
	api.Progress
	// Restarting is set between a failure and the next run's start.
	Restarting, Ended bool
	// WorkerOn has the job's worker on each TaskManager that has one, by name.
	WorkerOn map[string]control.WorkerID
}

func (j *Job) describe(s scheduler.Status, failures []api.Failure) Status {
	plan, earlier := j.config.Plan, &j.config.Earlier
	p := api.Progress{
		Duration: api.Millis(time.Since(j.began)), Streaming: plan.Streaming, Unbounded: plan.Unbounded(), Waiting: s.Waiting,
		Share: -1, Counters: map[string]int64{}, Spilled: s.Spilled, Round: s.Round, Rounds: s.Rounds, HeldBy: s.Holder,
		ResumedFrom: s.From, Checkpoints: earlier.Checkpoints + s.Checkpoints, FailedCheckpoints: earlier.FailedCheckpoints + s.FailedCheckpoints,
		Failures: failures, Restarts: earlier.Restarts + s.Restarts, Retries: s.Retries, Speculated: s.Speculated, Given: s.Given,
		Stopped: s.Stopped, Drained: s.Drained, AlreadyFinished: s.AlreadyFinished,
		Accumulated: s.Accumulated, Slots: s.Slots, SetAside: s.Aside, Locality: map[string]int{}, LocalBytes: s.LocalBytes, RemoteBytes: s.RemoteBytes,
	}
	if s.Total > 0 {
		p.Share = float64(s.Done) / float64(s.Total)
	}
	if s.Holder != "" {
		p.Watermark, p.Reached, p.HeldFor = timeOf(s.Watermark), timeOf(s.Reached), api.Millis(s.HeldFor)
	}
	for level, tasks := range s.Levels {
		if tasks > 0 {
			p.Locality[control.Level(level).String()] = tasks
		}
	}
	addLoad(&p, plan, &s)
	for _, t := range s.Tasks {
		p.Tasks = append(p.Tasks, describeTask(plan, &t))
	}
	for _, span := range s.Spans {
		p.Timeline = append(p.Timeline, api.Span{
			Chain: span.First.Chain, Subtask: span.First.Subtask, Round: span.First.Round, Attempt: span.First.Attempt, TaskManager: span.TaskManager,
			Status: stateOf(span.Ended, span.Failed, span.Cancelled), Start: api.Millis(span.Began.Sub(j.began)), Duration: api.Millis(span.Took),
		})
	}
	if j.config.Settings.CheckpointDir != "" {
		p.CheckpointHistory = describeCheckpoints(earlier.CheckpointHistory, s.Recent)
	}
	workerOn := map[string]control.WorkerID{}
	for _, w := range s.Workers {
		workerOn[w.TaskManager] = w.ID
		shown := api.Worker{TaskManager: w.TaskManager, Slots: w.Slots, MemoryUsed: w.Memory.Used, MemoryLimit: w.Memory.Limit}
		if !w.HeardAt.IsZero() {
			shown.Silent = api.Millis(time.Since(w.HeardAt))
		}
		p.Workers = append(p.Workers, shown)
	}
	return Status{Progress: p, Restarting: s.Restarting, WorkerOn: workerOn}
}

func describeCheckpoints(earlier []api.Checkpoint, recent []scheduler.Checkpoint) []api.Checkpoint {
	all := slices.Clone(earlier)
	for _, c := range recent {
		shown := api.Checkpoint{
			Number: c.Barrier, Status: stateOf(c.Ended, c.Err != nil, false), Started: c.Started.UTC(), Duration: api.Millis(c.Took),
			Size: c.Size, Savepoint: c.Savepoint, Awaited: c.Awaited,
		}
		if c.Err != nil {
			shown.Error = c.Err.Error()
		}
		all = append(all, shown)
	}
	return all[max(0, len(all)-scheduler.KeptCheckpoints):]
}

// noteFailure is for the scheduler's goroutine.
func (j *Job) noteFailure(now time.Time, warning scheduler.Warn) {
	added := api.Failure{Time: now.UTC(), Reaction: warning.Message, Root: now.Sub(j.rootAt) > aftermath}
	if warning.Cause != nil {
		added.Cause = warning.Cause.Error()
	}
	if j.failures = withFailure(j.failures, added); added.Root {
		j.rootAt = now
	}
}

// withFailure returns a new list, from which the oldest may have gone, but never the latest root.
func withFailure(all []api.Failure, added api.Failure) []api.Failure {
	if all = append(slices.Clone(all), added); len(all) <= KeptFailures {
		return all
	} else if slices.ContainsFunc(all[1:], func(f api.Failure) bool { return f.Root }) {
		return all[1:]
	}
	return slices.Delete(all, 1, 2)
}

func stateOf(ended, failed, cancelled bool) api.State {
	switch {
	case failed:
		return api.Failed
	case cancelled:
		return api.Canceled
	case ended:
		return api.Finished
	}
	return api.Running
}

// The years that JSON's times can have.
var firstTime, lastTime = time.Date(1, 1, 2, 0, 0, 0, 0, time.UTC).UnixMilli(), time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC).UnixMilli()

// timeOf is the zero time for no watermark, and for that at the end of input.
func timeOf(watermark int64) time.Time {
	if watermark == eventtime.None || watermark == eventtime.End {
		return time.Time{}
	}
	return time.UnixMilli(max(firstTime, min(watermark, lastTime))).UTC()
}

func watermarkOf(counters *control.Counters) int64 {
	if now := counters.Time; now != nil && now.Active {
		return now.Watermark
	}
	return cmp.Or(counters.Watermark, &control.Moment{At: eventtime.None}).At
}
