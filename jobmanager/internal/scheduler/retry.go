package scheduler

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
)

// attempts is what a batch region needs to be run again by itself. Nothing of
// an attempt counts until all its tasks have succeeded: no region reads its
// results before then, and its counters and prepared output wait with it.
type attempts struct {
	// tasks, splits and failure are of the current attempt.
	tasks   []control.TaskID
	splits  []takenSplit
	failure error

	retries    int
	firstCause error
}

type takenSplit struct {
	from *source
	control.Split
}

// batchTaskEnded reports whether the task's region has succeeded.
func (j *job) batchTaskEnded(t *task, ended control.Ended) bool {
	region := t.region
	t.outcome, t.counters = &ended, ended.Counters
	if ended.Err != nil && region.failure == nil && j.phase == running {
		if region.failure = ended.Err; region.running > 0 {
			j.sendToAll(control.CancelTasks{Tasks: region.tasks})
		}
	}
	if region.running > 0 {
		return false
	}
	if region.failure != nil && j.phase == running {
		if region.retries < j.settings.Retries && j.canRepeat(region) {
			j.retry(region)
			return false
		}
		j.giveUp(region)
	}
	for _, id := range region.tasks {
		j.accept(id, *j.run.tasks[id].outcome)
	}
	region.tasks, region.splits = nil, nil
	return region.failure == nil
}

// canRepeat is false if another attempt could only fail, or would lose or repeat records.
func (j *job) canRepeat(region *region) bool {
	for _, id := range region.tasks {
		for _, operator := range j.run.tasks[id].counters.Operators {
			if node := &j.plan.Nodes[operator.Node]; node.Is(graph.Sink) && !node.Is(graph.Commits) && operator.RecordsIn > 0 {
				return false
			}
		}
	}
	return !control.IsPermanent(region.failure) && !slices.ContainsFunc(region.splits, func(s takenSplit) bool { return s.Live })
}

func (j *job) retry(region *region) {
	if region.firstCause == nil || region.firstCause.Error() != region.failure.Error() {
		j.emit(Warn{j.id, "a task failed, and is tried again", region.failure})
	}
	for _, id := range region.tasks {
		j.run.totals.Spilled += j.run.tasks[id].counters.Spilled
		delete(j.run.tasks, id)
	}
	// They go first, in their order, so that a source of one subtask reads in order still.
	for _, s := range j.run.sources {
		var again []control.Split
		for _, taken := range region.splits {
			if taken.from == s {
				again = append(again, taken.Split)
			}
		}
		s.waiting = append(again, s.waiting...)
	}
	region.slots, region.attempts = nil, attempts{retries: region.retries + 1, firstCause: cmp.Or(region.firstCause, region.failure)}
	j.history.Retries++
	j.run.offer(region)
}

func (j *job) giveUp(region *region) {
	if region.retries == 0 {
		j.fail(region.failure)
		return
	}
	if region.firstCause.Error() != region.failure.Error() {
		j.emit(Warn{j.id, "the last try failed too", region.failure})
	}
	j.fail(fmt.Errorf("%w\n  and the task failed each of the %d times it was tried", region.firstCause, region.retries+1))
}
