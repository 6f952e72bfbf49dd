package scheduler

import (
	"cmp"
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
	// Restarting is set between a failure and the next run's start.
	Restarting bool
	// Slots is how many the job holds, and Aside the TaskManagers that it keeps off.
	Slots int
	Aside []string
	// Done and Total are the work of the sources.
	Done, Total int64
	// Round and Rounds are of the first loop that has not ended, or the last.
	Round, Rounds int
	// Holder is the split with the lowest watermark, if any has event time.
	Holder    string
	Watermark int64
	totals
	// Tasks are those that run or that count, and of a loop those of its latest round.
	Tasks []Task
	// Stopped is set if the job ended on request, before its input did.
	Stopped bool
}

// History is what has happened to a job over all its runs.
type History struct {
	// From is the checkpoint or savepoint that the job was resumed from.
	From                                     string
	AlreadyFinished, Drained                 bool
	Restarts, Checkpoints, FailedCheckpoints int
	// Retries counts the batch regions that were run again, and Speculated those that got a copy.
	Retries, Speculated int
	LastSize            int64
	LastDuration        time.Duration
}

// Task is one attempt of one subtask of a chain.
type Task struct {
	ID                            control.TaskID
	TaskManager, Host             string
	Level                         control.Level
	LocalBytes, RemoteBytes       int64
	Speculative, Ended, Cancelled bool
	Err                           error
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
	// Operators goes as far as the last that has reported, until it is in a Status.
	Operators               []Operator
	Spilled                 int64
	LocalBytes, RemoteBytes int64
	// Levels counts the tasks at each.
	Levels      [control.Levels]int
	Accumulated []control.Accumulated
}

func (t *totals) addStage(stage *stageRound) {
	for _, region := range stage.regions {
		if region.latest != nil {
			for _, task := range region.latest.tasks {
				t.addTask(task)
			}
		}
	}
}

func (t *totals) addTask(task *task) {
	counters := &task.counters
	t.Spilled, t.Accumulated = t.Spilled+counters.Spilled, append(t.Accumulated, counters.Accumulated...)
	t.LocalBytes, t.RemoteBytes = t.LocalBytes+counters.LocalBytes+task.local, t.RemoteBytes+counters.RemoteBytes+task.remote
	t.Levels[task.level]++
	for _, c := range counters.Operators {
		total := t.operator(c.Node)
		total.add(Operator{RecordsIn: c.RecordsIn, RecordsOut: c.RecordsOut, Progress: c.Progress, Busy: counters.Busy, BackPressured: counters.BackPressured, Named: c.Named})
		*grown(&total.BySubtask, task.id.Subtask) += c.RecordsIn
	}
}

func (t *totals) add(other *totals) {
	t.Spilled, t.Accumulated = t.Spilled+other.Spilled, append(t.Accumulated, other.Accumulated...)
	t.LocalBytes, t.RemoteBytes = t.LocalBytes+other.LocalBytes, t.RemoteBytes+other.RemoteBytes
	for level, tasks := range other.Levels {
		t.Levels[level] += tasks
	}
	for node, operator := range other.Operators {
		t.operator(node).add(operator)
	}
}

func (t *totals) operator(node int) *Operator { return grown(&t.Operators, node) }

func (o *Operator) add(other Operator) {
	o.RecordsIn, o.RecordsOut, o.Progress = o.RecordsIn+other.RecordsIn, o.RecordsOut+other.RecordsOut, o.Progress+other.Progress
	o.Busy, o.BackPressured = o.Busy+other.Busy, o.BackPressured+other.BackPressured
	for subtask, records := range other.BySubtask {
		*grown(&o.BySubtask, subtask) += records
	}
	if o.Named == nil && len(other.Named) > 0 {
		o.Named = map[string]int64{}
	}
	for name, count := range other.Named {
		o.Named[name] += count
	}
}

// grown returns an element of a slice, which it lengthens if need be.
func grown[T any](s *[]T, index int) *T {
	*s = append(*s, make([]T, max(0, index+1-len(*s)))...)
	return &(*s)[index]
}

func (j *job) status(withTasks bool) Status {
	s := Status{History: j.history, Slots: j.held, Stopped: j.stopped, Watermark: eventtime.End, totals: totals{Operators: make([]Operator, len(j.plan.Nodes))}}
	s.Restarting = j.run != nil && j.phase != running && !j.final
	switch j.phase {
	case starting:
		s.Waiting = "listing the input"
	case backingOff:
		s.Waiting = fmt.Sprintf("restarting after a failure: %v", j.firstCause)
	case running:
		s.Waiting = j.waiting()
	}
	s.Aside = slices.DeleteFunc(slices.Sorted(maps.Keys(j.aside)), func(name string) bool { return !j.aside[name] })
	if j.run == nil {
		return s
	}
	s.Spilled = j.run.wasted
	for _, stage := range j.run.stages {
		if s.addStage(stage); withTasks {
			s.listTasks(stage)
		}
	}
	for _, t := range j.run.tasks {
		if j.phase == running {
			s.Waiting = max(s.Waiting, t.counters.Stall)
		}
		if now := t.counters.Time; now != nil && now.Active && (now.Watermark < s.Watermark || now.Watermark == s.Watermark && now.Holder < s.Holder) {
			s.Watermark, s.Holder = now.Watermark, now.Holder
		}
	}
	for id, l := range slices.Backward(j.run.loops) {
		if s.add(&l.totals); l.stagesLeft > 0 || s.Rounds == 0 {
			s.Round, s.Rounds = l.round+1, j.plan.Loops[id].Rounds
		}
	}
	for _, source := range j.run.sources {
		s.Done, s.Total = s.Done+s.Operators[source.number].Progress, s.Total+source.size
	}
	if j.plan.Unbounded() {
		s.Total = 0
	}
	slices.SortFunc(s.Tasks, func(a, b Task) int { return compareTasks(a.ID, b.ID) })
	return s
}

func (s *Status) listTasks(stage *stageRound) {
	s.Tasks = slices.Grow(s.Tasks, len(stage.regions)*len(stage.Chains))
	for _, region := range stage.regions {
		attempts := region.copies
		if len(attempts) == 0 && region.latest != nil {
			attempts = []*attempt{region.latest}
		}
		for _, a := range attempts {
			for _, t := range a.tasks {
				shown := Task{
					ID: t.id, TaskManager: t.worker.node.Name, Host: t.worker.node.Host, Level: t.level, Speculative: a.speculative,
					LocalBytes: t.counters.LocalBytes + t.local, RemoteBytes: t.counters.RemoteBytes + t.remote,
				}
				if shown.Ended = t.outcome != nil; shown.Ended {
					shown.Err, shown.Cancelled = t.outcome.Err, t.outcome.Err != nil && t.late
				}
				s.Tasks = append(s.Tasks, shown)
			}
		}
	}
}

func compareTasks(a, b control.TaskID) int {
	return cmp.Or(a.Chain-b.Chain, a.Subtask-b.Subtask, a.Round-b.Round, a.Attempt-b.Attempt)
}
