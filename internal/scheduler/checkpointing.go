package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/scheduler/checkpoints"
)

// toleratedFailures is how many checkpoints in a row may fail before the run does.
const toleratedFailures = 5

// request keeps a request until the streaming region runs. A plain stop need
// not wait for that: nothing has happened since the newest checkpoint.
func (j *job) request(request checkpoints.Request) {
	streams := j.phase == running && j.run.streaming != nil
	switch {
	case !j.plan.Streaming:
		j.emit(Answer{j.id, request.ID, errors.New("a batch job takes no checkpoints while it runs")})
	case j.phase == closing:
		j.emit(Answer{j.id, request.ID, cmp.Or(j.outcome, errEnded)})
	case onlyStops(request) && !streams && j.firstCause == nil:
		j.requests, j.stopped = append(j.requests, request), j.stopped || !j.final
		j.end(nil)
	default:
		j.requests = append(j.requests, request)
	}
}

func onlyStops(request checkpoints.Request) bool {
	return request.Stop && !request.Drain && request.Savepoint == ""
}

// settleStuckRequests leaves none waiting for slots, which may never come: a plain
// stop ends the job at its newest checkpoint, and any other is refused.
func (j *job) settleStuckRequests() {
	if len(j.requests) == 0 || j.run.streaming != nil || j.run.gang == nil && j.plan.Slots <= j.capacity {
		return
	}
	j.requests = slices.DeleteFunc(j.requests, func(request checkpoints.Request) bool {
		if !onlyStops(request) {
			j.emit(Answer{j.id, request.ID, fmt.Errorf("the job is not running (%s), so it can take no checkpoint", cmp.Or(j.waiting(), "it lacks slots"))})
		}
		return !onlyStops(request)
	})
	if len(j.requests) > 0 {
		j.stopped = true
		j.end(nil)
	}
}

// answerRemaining answers requests that the job's end has overtaken.
func (j *job) answerRemaining() {
	for _, request := range j.requests {
		err := j.outcome
		if err == nil && request.Savepoint != "" {
			err = errors.New("the job ended before the savepoint was taken")
		}
		j.emit(Answer{j.id, request.ID, err})
	}
	j.requests = nil
}

func (j *job) advanceCheckpoint() {
	r, c := j.run, j.run.checkpoints
	if err := c.Expired(j.now); err != nil {
		if j.checkpointFailed(err); j.phase != running {
			return
		}
	}
	// A copy that lost may still be writing, and the last commit clears away what it leaves.
	if r.unfinished == 0 && c.Current() == nil && r.cancelled.count == 0 {
		last := c.BeginLast(j.now, r.discoveries)
		if at := slices.IndexFunc(j.requests, drains); at >= 0 && r.drain {
			last.Request, last.Drained = j.requests[at], true
			j.requests = slices.Delete(j.requests, at, at+1)
		}
	}
	if r.streaming != nil {
		j.beginCheckpoint()
	}
	if attempt := c.Seal(); attempt != nil {
		j.call(control.Call{Method: control.CallStore, Checkpoint: &attempt.Checkpoint})
	}
}

func drains(request checkpoints.Request) bool { return request.Drain }

// beginCheckpoint passes requests on, but for one that drains, which waits for the last checkpoint.
func (j *job) beginCheckpoint() {
	r := j.run
	j.requests = slices.DeleteFunc(j.requests, func(request checkpoints.Request) bool {
		if !request.Drain {
			r.checkpoints.Request(request)
		}
		return !request.Drain
	})
	if len(j.requests) > 0 && !r.drain && r.unfinished > 0 {
		r.drain = true
		j.sendToAll(control.EndInput{})
	}
	if attempt := r.checkpoints.Begin(j.now, r.discoveries); attempt != nil {
		j.sendToAll(control.InjectBarrier{Barrier: attempt.Barrier, Stop: attempt.Request.Stop, Whole: attempt.Request.Savepoint != ""})
	}
}

// checkpointStepReturned takes a sealed checkpoint through Store, Commit and Export.
func (j *job) checkpointStepReturned(r Returned) {
	attempt := j.run.checkpoints.Current()
	switch method := r.Call.Method; {
	case method == control.CallStore && r.Err != nil:
		j.checkpointFailed(r.Err)
	case method == control.CallStore:
		attempt.Size = r.Size
		j.call(control.Call{Method: control.CallCommit, Checkpoint: r.Call.Checkpoint})
	case method == control.CallCommit && r.Err != nil:
		j.fail(r.Err)
	case method == control.CallCommit && attempt.Request.Savepoint != "":
		j.call(control.Call{Method: control.CallExport, Folder: attempt.Request.Savepoint})
	default:
		j.checkpointDone(attempt, r.Err)
	}
}

func (j *job) checkpointDone(attempt *checkpoints.Attempt, exportErr error) {
	j.noteCheckpoint(nil)
	j.run.checkpoints.Committed()
	j.run.checkpointed, j.run.failedCheckpoints = true, 0
	j.history.Checkpoints++
	if attempt.Request.ID != 0 {
		j.emit(Answer{j.id, attempt.Request.ID, exportErr})
	}
	if attempt.Closed {
		j.stopped, j.history.Drained = !attempt.Last || attempt.Drained, attempt.Drained
		j.end(exportErr)
	}
}

func (j *job) checkpointFailed(cause error) {
	attempt := j.run.checkpoints.Current()
	j.noteCheckpoint(cause)
	j.run.checkpoints.GiveUp()
	j.run.failedCheckpoints++
	j.history.FailedCheckpoints++
	err := fmt.Errorf("checkpoint %d failed: %w", attempt.Barrier, cause)
	if attempt.Request.ID != 0 {
		j.emit(Answer{j.id, attempt.Request.ID, err})
	}
	switch {
	case attempt.Request.Stop:
		j.end(err)
	case attempt.Last || control.IsLost(cause) || errors.Is(cause, control.ErrSuperseded) || j.run.failedCheckpoints > toleratedFailures:
		j.fail(err)
	default:
		j.emit(Warn{j.id, fmt.Sprintf("checkpoint %d failed; the next will commit its output", attempt.Barrier), cause})
	}
}
