package scheduler

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
)

// How many checkpoints, and how many batch attempts that have ended, a job remembers.
const (
	KeptCheckpoints = 50
	keptSpans       = 1000
)

// Checkpoint is one that has ended or is under way.
type Checkpoint struct {
	Barrier   int64
	Started   time.Time
	Took      time.Duration
	Size      int64
	Savepoint string
	Ended     bool
	// Err is why it failed, and Awaited what one that is under way waits for.
	Err     error
	Awaited string
}

// Span is the time that one attempt of a batch region has had a slot.
type Span struct {
	// First is the first of its tasks.
	First            control.TaskID
	TaskManager      string
	Began            time.Time
	Took             time.Duration
	Ended, Cancelled bool
	Failed           bool
}

// recent is the latest that has ended in any of a job's runs.
type recent struct {
	checkpoints []Checkpoint
	spans       []Span
}

func (j *job) currentCheckpoint() Checkpoint {
	a := j.run.checkpoints.Current()
	return Checkpoint{Barrier: a.Barrier, Started: a.Started, Took: j.now.Sub(a.Started), Size: a.Size, Savepoint: a.Request.Savepoint}
}

// noteCheckpoint remembers the current checkpoint as it ends.
func (j *job) noteCheckpoint(err error) {
	ended := j.currentCheckpoint()
	ended.Ended, ended.Err = true, err
	j.recent.checkpoints = append(last(j.recent.checkpoints, KeptCheckpoints-1), ended)
}

func (j *job) recentCheckpoints() []Checkpoint {
	all := slices.Clone(j.recent.checkpoints)
	if j.phase == running && j.run.checkpoints.Current() != nil {
		current := j.currentCheckpoint()
		current.Awaited = j.run.checkpoints.Awaited()
		all = append(all, current)
	}
	return all
}

func (j *job) spanOf(a *attempt) Span {
	return Span{First: a.tasks[0].id, TaskManager: a.workers[0].node.Name, Began: a.began, Took: j.now.Sub(a.began)}
}

// noteSpan remembers an attempt as its last task ends.
func (j *job) noteSpan(a *attempt) {
	if a.region.stage.Streaming {
		return
	}
	ended := j.spanOf(a)
	ended.Ended = true
	for _, t := range a.tasks {
		ended.Failed = ended.Failed || t.outcome.Err != nil && !t.late
		ended.Cancelled = ended.Cancelled || t.outcome.Err != nil || a.void
	}
	j.recent.spans = append(last(j.recent.spans, keptSpans-1), ended)
}

func (j *job) recentSpans() []Span {
	all, seen := slices.Clone(j.recent.spans), map[*attempt]bool{}
	for _, t := range j.run.tasks {
		if a := t.attempt; !seen[a] && !a.region.stage.Streaming {
			all, seen[a] = append(all, j.spanOf(a)), true
		}
	}
	slices.SortFunc(all, func(a, b Span) int { return cmp.Or(a.Began.Compare(b.Began), compareTasks(a.First, b.First)) })
	return all
}

func last[T any](all []T, n int) []T { return all[max(0, len(all)-n):] }
