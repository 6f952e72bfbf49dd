package scheduler

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/eventtime"
)

// Status is how a job is doing. Its counts are of the current run.
type Status struct {
	History
	// Waiting says what holds the job up, if the scheduler knows of anything.
	Waiting string
	// Done and Total are the work of the sources.
	Done, Total int64
	// Round and Rounds are of the first loop that has not ended, or the last.
	Round, Rounds int
	// Holder is the split with the lowest watermark, if any has event time.
	Holder    string
	Watermark int64
	totals
	// Stopped is set if the job ended on request, before its input did.
	Stopped bool
}

// History is what has happened to a job over all its runs.
type History struct {
	// From is the checkpoint or savepoint that the job was resumed from.
	From                                     string
	AlreadyFinished                          bool
	Restarts, Checkpoints, FailedCheckpoints int
	// Retries counts the batch regions that were run again.
	Retries      int
	LastSize     int64
	LastDuration time.Duration
}

// Operator is one operator's counters, summed over its subtasks and rounds.
type Operator struct {
	RecordsIn, RecordsOut, Progress int64
	// BySubtask is the part of RecordsIn of each subtask, as far as the last that has reported.
	BySubtask []int64
	// Busy and BackPressured are those of the operator's whole chain.
	Busy, BackPressured time.Duration
	Named               map[string]int64
}

// totals is the counters of tasks, summed.
type totals struct {
	Operators   []Operator
	Spilled     int64
	Accumulated []control.Accumulated
}

func (t *totals) add(subtask int, counters control.Counters) {
	t.Spilled, t.Accumulated = t.Spilled+counters.Spilled, append(t.Accumulated, counters.Accumulated...)
	for _, c := range counters.Operators {
		total := &t.Operators[c.Node]
		total.RecordsIn, total.RecordsOut, total.Progress = total.RecordsIn+c.RecordsIn, total.RecordsOut+c.RecordsOut, total.Progress+c.Progress
		total.Busy, total.BackPressured = total.Busy+counters.Busy, total.BackPressured+counters.BackPressured
		total.BySubtask = append(total.BySubtask, make([]int64, max(0, subtask+1-len(total.BySubtask)))...)
		total.BySubtask[subtask] += c.RecordsIn
		if total.Named == nil && len(c.Named) > 0 {
			total.Named = map[string]int64{}
		}
		for name, count := range c.Named {
			total.Named[name] += count
		}
	}
}

func (t totals) clone() totals {
	t.Operators, t.Accumulated = slices.Clone(t.Operators), slices.Clip(t.Accumulated)
	for i := range t.Operators {
		o := &t.Operators[i]
		o.Named, o.BySubtask = maps.Clone(o.Named), slices.Clone(o.BySubtask)
	}
	return t
}

func (j *job) status() Status {
	s := Status{History: j.history, Stopped: j.stopped, Watermark: eventtime.End, totals: totals{Operators: make([]Operator, len(j.plan.Nodes))}}
	switch j.phase {
	case starting:
		s.Waiting = "listing the input"
	case backingOff:
		s.Waiting = fmt.Sprintf("restarting after a failure: %v", j.firstCause)
	case running:
		s.Waiting = j.run.waiting
	}
	if j.run == nil {
		return s
	}
	s.totals = j.run.totals.clone()
	for id, t := range j.run.tasks {
		s.add(id.Subtask, t.counters)
		if now := t.counters.Time; now != nil && now.Active && (now.Watermark < s.Watermark || now.Watermark == s.Watermark && now.Holder < s.Holder) {
			s.Watermark, s.Holder = now.Watermark, now.Holder
		}
	}
	for _, source := range j.run.sources {
		s.Done, s.Total = s.Done+s.Operators[source.node].Progress, s.Total+source.size
	}
	if j.plan.Unbounded() {
		s.Total = 0
	}
	for id, l := range j.run.loops {
		if s.Round, s.Rounds = l.round+1, j.plan.Loops[id].Rounds; l.stagesLeft > 0 {
			break
		}
	}
	return s
}
