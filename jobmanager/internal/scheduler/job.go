package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/jobmanager/internal/checkpoints"
)

const (
	firstBackOff = 100 * time.Millisecond
	maxBackOff   = 30 * time.Second
	// healthyAfter is how long a run must last, with a checkpoint, for the next
	// failure to count as a new one.
	healthyAfter = time.Minute
)

var errEnded = errors.New("the job has ended")

// phase is where a job is in its life:
//
//	starting → running → halting → closing → ended
//	    ↑                   ↓
//	    └──── backingOff ←──┘
type phase uint8

const (
	starting phase = iota
	running
	// halting waits for the run's tasks and calls to end.
	halting
	backingOff
	closing
	ended
)

type job struct {
	*Scheduler
	id       control.JobID
	plan     *graph.Plan
	settings Settings

	phase phase
	// run is the current run, or the last. It is nil until the first has started.
	run   *run
	calls int
	// outcome is how the job ends, once final is set.
	outcome error
	final   bool
	stopped bool
	// cancelled is set by a cancel that came too late to end the run, and rules out another.
	cancelled bool
	// firstCause is the first of the failures in a row.
	firstCause error
	failures   int
	restartAt  time.Time
	requests   []checkpoints.Request
	history    History
}

func newJob(s *Scheduler, submitted Submitted) *job {
	j := &job{Scheduler: s, id: submitted.Job, plan: submitted.Plan, settings: submitted.Settings}
	j.call(Call{Method: Start})
	return j
}

func (j *job) call(call Call) {
	call.Job = j.id
	j.calls++
	j.emit(call)
}

func (j *job) send(taskManager int, action control.Action) {
	j.emit(Send{taskManager, control.Command{Job: j.id, Action: action}})
}

// sendToAll sends to every TaskManager that has had tasks of the current run.
func (j *job) sendToAll(action control.Action) {
	for _, taskManager := range j.run.taskManagers {
		j.send(taskManager, action)
	}
}

func (j *job) returned(r Returned) {
	j.calls--
	switch {
	case j.phase == closing && j.calls == 0:
		j.phase = ended
		if r.Err != nil {
			j.emit(Warn{j.id, "the job's leftovers were not all removed", r.Err})
		}
		j.emit(Ended{j.id, j.outcome, j.status()})
	case j.phase == starting:
		j.started(r)
	case j.phase == running && r.Call.Method == Discover:
		j.discovered(r)
	case j.phase == running:
		j.checkpointStepReturned(r)
	}
}

func (j *job) started(r Returned) {
	switch {
	case r.Err != nil && j.run == nil:
		j.end(r.Err)
	case r.Err != nil:
		j.fail(r.Err)
	case r.Start.Finished:
		j.history.AlreadyFinished = j.run == nil
		j.end(nil)
	default:
		j.phase, j.history.From = running, cmp.Or(j.history.From, r.Start.From)
		j.startRun(r.Start)
	}
}

// advance does whatever has become possible.
func (j *job) advance() {
	if j.phase == backingOff && !j.now.Before(j.restartAt) {
		j.phase = starting
		j.history.Restarts++
		j.call(Call{Method: Start})
	}
	for _, step := range []func(){j.deployReady, j.listGrowingSources, j.advanceCheckpoint} {
		if j.phase == running {
			step()
		}
	}
	if j.phase != halting || j.calls > 0 || j.run != nil && len(j.run.tasks) > 0 {
		return
	}
	if j.run != nil {
		j.sendToAll(control.ReleaseJob{})
		j.run.taskManagers = nil
	}
	if j.phase = backingOff; j.final {
		j.phase = closing
		j.answerRemaining()
		j.call(Call{Method: Close})
	}
}

func (j *job) wakeAt() time.Time {
	switch j.phase {
	case backingOff:
		return j.restartAt
	case running:
		at := sooner(j.run.checkpoints.WakeAt(), j.run.slotDeadline)
		for _, source := range j.run.sources {
			at = sooner(at, source.listAt)
		}
		return at
	}
	return time.Time{}
}

// fail restarts the job from its newest checkpoint, unless it has failed too often.
func (j *job) fail(cause error) {
	if j.run.checkpointed && j.now.Sub(j.run.began) >= healthyAfter && j.phase == running {
		j.failures, j.firstCause = 0, nil
	}
	j.firstCause = cmp.Or(j.firstCause, cause)
	j.failures++
	switch {
	case j.cancelled || errors.Is(cause, control.ErrSuperseded):
		j.end(cause)
	case j.failures <= j.settings.Restarts:
		wait := min(firstBackOff<<min(j.failures-1, 16), maxBackOff)
		j.restartAt = j.now.Add(wait)
		j.emit(Warn{j.id, fmt.Sprintf("restarting in %v (%d of %d)", wait, j.failures, j.settings.Restarts), cause})
		j.halt()
	case j.failures == 1:
		j.end(cause)
	default:
		if cause.Error() != j.firstCause.Error() {
			j.emit(Warn{j.id, "the last restart failed too", cause})
		}
		j.end(fmt.Errorf("%w\n  and the job failed again each of the %d times it was restarted", j.firstCause, j.settings.Restarts))
	}
}

func (j *job) cancel(cause error) {
	// Once the last checkpoint is being stored the job has succeeded or failed by itself.
	if j.phase == running {
		if current := j.run.checkpoints.Current(); current != nil && current.Last {
			j.cancelled = true
			return
		}
	}
	j.end(cause)
}

// end settles the job's outcome, unless it is settled, and winds the job up.
func (j *job) end(outcome error) {
	if !j.final {
		j.final, j.outcome = true, outcome
		j.emit(Interrupt{j.id})
		j.halt()
	}
}

func (j *job) halt() {
	if j.phase == running {
		j.sendToAll(control.CancelTasks{})
		j.requests = append(j.run.checkpoints.Unanswered(), j.requests...)
	}
	j.phase = halting
}
