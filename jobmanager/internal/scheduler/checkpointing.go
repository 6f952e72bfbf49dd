package scheduler

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/jobmanager/internal/checkpoints"
)

// toleratedFailures is how many checkpoints in a row may fail before the run does.
const toleratedFailures = 5

// request keeps a request until the streaming region runs. A plain stop need
// not wait for that: nothing has happened since the newest checkpoint.
func (j *job) request(request checkpoints.Request) {
	streams := j.phase == running && j.run.streaming
	switch {
	case !j.plan.Streaming:
		j.emit(Answer{j.id, request.ID, errors.New("a batch job takes no checkpoints while it runs")})
	case j.phase == closing:
		j.emit(Answer{j.id, request.ID, cmp.Or(j.outcome, errEnded)})
	case request.Stop && request.Savepoint == "" && !streams && j.firstCause == nil:
		j.requests, j.stopped = append(j.requests, request), j.stopped || !j.final
		j.end(nil)
	default:
		j.requests = append(j.requests, request)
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
	if r.unfinished == 0 && c.Current() == nil {
		c.BeginLast(j.now, r.discoveries)
	}
	if r.streaming {
		for _, request := range j.requests {
			c.Request(request)
		}
		j.requests = nil
		if attempt := c.Begin(j.now, r.discoveries); attempt != nil {
			j.sendToAll(control.InjectBarrier{Barrier: attempt.Barrier, Stop: attempt.Request.Stop, Whole: attempt.Request.Savepoint != ""})
		}
	}
	if attempt := c.Seal(); attempt != nil {
		j.call(Call{Method: Store, Checkpoint: &attempt.Checkpoint})
	}
}

// checkpointStepReturned takes a sealed checkpoint through Store, Commit and Export.
func (j *job) checkpointStepReturned(r Returned) {
	attempt := j.run.checkpoints.Current()
	switch method := r.Call.Method; {
	case method == Store && r.Err != nil:
		j.checkpointFailed(r.Err)
	case method == Store:
		j.history.LastSize = r.Size
		j.call(Call{Method: Commit, Checkpoint: r.Call.Checkpoint})
	case method == Commit && r.Err != nil:
		j.fail(r.Err)
	case method == Commit && attempt.Request.Savepoint != "":
		j.call(Call{Method: Export, Folder: attempt.Request.Savepoint})
	default:
		j.checkpointDone(attempt, r.Err)
	}
}

func (j *job) checkpointDone(attempt *checkpoints.Attempt, exportErr error) {
	j.run.checkpoints.Committed()
	j.run.checkpointed, j.run.failedCheckpoints = true, 0
	j.history.Checkpoints++
	j.history.LastDuration = j.now.Sub(attempt.Started)
	if attempt.Request.ID != 0 {
		j.emit(Answer{j.id, attempt.Request.ID, exportErr})
	}
	if attempt.Closed {
		j.stopped = !attempt.Last
		j.end(exportErr)
	}
}

func (j *job) checkpointFailed(cause error) {
	attempt := j.run.checkpoints.Current()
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
	case attempt.Last || errors.Is(cause, control.ErrSuperseded) || j.run.failedCheckpoints > toleratedFailures:
		j.fail(err)
	default:
		j.emit(Warn{j.id, fmt.Sprintf("checkpoint %d failed; the next will commit its output", attempt.Barrier), cause})
	}
}
