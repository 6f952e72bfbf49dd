package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
)

// taskReturned takes a task's own word that it has ended.
func (j *job) taskReturned(t *task, ended control.Ended) {
	counts := !t.attempt.void && t.attempt.failure == nil && j.phase == running
	lost, isLost := errors.AsType[*control.Lost](ended.Err)
	if counts && ended.Err != nil && !control.IsPermanent(ended.Err) {
		j.strike(t.worker.node, ended.Err)
	}
	j.taskEnded(t, ended)
	if counts && isLost {
		j.kill(j.workerNamed(lost.Worker), ended.Err)
	}
}

func (j *job) taskEnded(t *task, ended control.Ended) {
	a := t.attempt
	delete(j.run.tasks, t.id)
	t.outcome, t.counters, t.late = &ended, ended.Counters, !a.cancelledAt.IsZero() && !t.worker.lost
	t.load = nil
	if a.running--; a.running == 0 {
		j.noteSpan(a)
		a.took = j.now.Sub(a.began)
		j.vacate(a)
		if !a.cancelledAt.IsZero() {
			j.run.cancelled.count--
		}
	}
	switch {
	case j.phase != running:
	case a.void:
		j.run.wasted += ended.Counters.Spilled
	case a.region.stage.Streaming && ended.Err != nil:
		j.fail(ended.Err)
	case a.region.stage.Streaming:
		if j.accept(t); a.running == 0 {
			j.regionFinished(a)
		}
	default:
		if ended.Err != nil && a.failure == nil {
			a.failure = ended.Err
			j.cancelAttempt(a)
		}
		if a.running == 0 && a.failure != nil {
			j.attemptFailed(a)
		} else if a.running == 0 {
			for _, t := range a.tasks {
				j.accept(t)
			}
			j.regionFinished(a)
		}
	}
}

// accept makes what a task did count.
func (j *job) accept(t *task) {
	j.takeRecords(t)
	if j.inCheckpoints(t) {
		j.run.checkpoints.Ended(t.member(), t.outcome.Snapshot)
	}
	t.outcome.Snapshot = control.Snapshot{}
	j.releaseSources() // first, so that they hold time back once the others no longer do
	j.sourceEnded(t.id)
	for _, operator := range t.counters.Operators {
		j.run.noteInput(operator.Node, operator.RecordsIn)
	}
}

func (j *job) regionFinished(winner *attempt) {
	r, region := j.run, winner.region
	for _, other := range region.copies {
		if other != winner {
			other.outrun = true
			j.discard(other)
		}
	}
	region.copies, region.latest = nil, winner
	if !region.stage.Streaming && (j.settings.Profiles || len(j.intakes) > 0) {
		j.observe(winner)
	}
	if j.release(r.finish(region)); region.stage.left == 0 {
		j.beginWorkflows(region.stage)
	}
	for id := range r.loops {
		if l := &r.loops[id]; region.stage.left == 0 && r.consumerOf(l.exit) == region.stage {
			l.released = true
			j.sendToAll(control.ReleaseLoop{Loop: id})
		}
	}
	j.watchForStragglers(region)
}

func (j *job) release(results []control.ResultID) {
	for _, result := range results {
		j.sendToAll(control.ReleaseResult{Result: result})
	}
}

// cancelAttempt tells the tasks of a batch attempt to end, if any runs.
func (j *job) cancelAttempt(a *attempt) {
	if a.running == 0 || !a.cancelledAt.IsZero() {
		return
	}
	j.run.cancelled.add(a, j.now)
	var ids []control.TaskID
	for _, t := range a.tasks {
		ids = append(ids, t.id)
	}
	j.send(a.workers[0], control.CancelTasks{Tasks: ids})
}

func (j *job) discard(a *attempt) {
	a.void = true
	j.cancelAttempt(a)
}

// attemptFailed runs a batch region again, unless a copy still runs or it has failed too often.
func (j *job) attemptFailed(a *attempt) {
	region := a.region
	region.copies = slices.DeleteFunc(region.copies, func(other *attempt) bool { return other == a })
	repeated := region.firstCause != nil && region.firstCause.Error() == a.failure.Error()
	region.failures, region.firstCause = region.failures+1, cmp.Or(region.firstCause, a.failure)
	if len(region.copies) > 0 {
		region.latest = region.copies[0]
		return
	}
	obstacle := j.obstacle(a)
	switch {
	case obstacle != "" && control.IsLost(a.failure):
		j.giveUp(fmt.Errorf("%w\n  and the task cannot be run again: %s", a.failure, obstacle))
	case region.failures <= j.settings.Retries && obstacle == "" && !control.IsPermanent(a.failure):
		if !repeated && !control.IsLost(a.failure) {
			j.emit(Warn{j.id, "a task failed, and is tried again", a.failure})
		}
		for _, t := range a.tasks {
			j.run.wasted += t.counters.Spilled
		}
		region.latest = nil
		j.history.Retries++
		j.offer(region)
	case region.failures == 1:
		j.giveUp(a.failure)
	default:
		if !repeated {
			j.emit(Warn{j.id, "the last try failed too", a.failure})
		}
		j.giveUp(fmt.Errorf("%w\n  and the task failed each of the %d times it was tried", region.firstCause, region.failures))
	}
}

// giveUp follows a batch task's last failure. Only a streaming job has anything to restart from.
func (j *job) giveUp(cause error) {
	if j.plan.Streaming {
		j.fail(cause)
	} else {
		j.end(cause)
	}
}

// obstacle says why another attempt would lose or repeat records, if it would.
func (j *job) obstacle(a *attempt) string {
	for _, t := range a.tasks {
		for _, id := range j.plan.Chains[t.id.Chain].Nodes {
			// A lost task's counters are old.
			unknown := t.outcome == nil || t.worker.lost
			if node := &j.plan.Nodes[id]; node.WritesAtOnce() && (unknown || slices.ContainsFunc(t.counters.Operators, func(c control.OperatorCounters) bool {
				return c.Node == id && c.RecordsIn > 0
			})) {
				return fmt.Sprintf("%s cannot take back what it has written", node)
			}
		}
	}
	for _, share := range a.region.shares {
		if at := slices.IndexFunc(share.splits, func(s control.Split) bool { return s.Live }); at != graph.None {
			return share.splits[at].ID + " cannot be read a second time"
		}
	}
	return ""
}
