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

// loadWindow is the least time that a task's rates are taken over, once it is that old. The most is twice that.
const loadWindow = 3 * time.Second

// listedRecords is for how many of a step's records the tasks that have finished are listed.
const listedRecords = 100

// Status is how a job is doing. Its counts are of the current run.
type Status struct {
	History
	// Waiting says what holds the job up, if the scheduler knows of anything.
	Waiting string
	// Restarting is set between a failure and the next run's start.
	Restarting bool
	// Slots is how many the job holds, and Aside the TaskManagers that it keeps off.
	Slots   int
	Aside   []string
	Workers []Worker
	// Done and Total are the work of the sources.
	Done, Total int64
	// Round and Rounds are of the first loop that has not ended, or the last.
	Round, Rounds int
	// Holder is the split with the lowest watermark, if any has event time. That has
	// not moved for HeldFor, and Reached is the furthest that any split has come.
	Holder             string
	Watermark, Reached int64
	HeldFor            time.Duration
	totals
	// Regions counts those of each stage's latest round, and Finished those that have.
	Regions, Finished []int
	// Running is the tasks that run and count.
	Running []Task
	// Tasks are those that run or that count, and of a loop those of its latest round.
	Tasks []Task
	// Recent is the latest checkpoints, and Spans the latest batch attempts. Both are oldest first.
	Recent []Checkpoint
	Spans  []Span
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
	// Given counts the queued tasks that went to another node.
	Given int
}

// Worker is a job's process on a TaskManager.
type Worker struct {
	ID          control.WorkerID
	TaskManager string
	Slots       int
	Memory      control.Memory
	// HeardAt is when it last reported or was given work, or zero if it has no task.
	HeardAt time.Time
}

// Task is one attempt of one subtask of a chain.
type Task struct {
	ID                            control.TaskID
	TaskManager, Host             string
	Level                         control.Level
	LocalBytes, RemoteBytes       int64
	Speculative, Ended, Cancelled bool
	Err                           error
	// Now is its latest counters. Before is those of a few seconds earlier, and is zero if it is younger or has ended.
	Now, Before control.Counters
}

// load is the counters that a running task's rates are taken from.
type load struct {
	before, midway control.Counters
	// timeMoved is the task's age when its splits' watermark last changed.
	timeMoved time.Duration
}

func (t *task) noteCounters(news control.Counters) {
	if t.load == nil {
		t.load = new(load)
	}
	if now, was := news.Time, t.counters.Time; now != nil && (was == nil || now.Watermark != was.Watermark) {
		t.load.timeMoved = news.Age()
	}
	if news.Age()-t.load.midway.Age() >= loadWindow {
		t.load.before, t.load.midway = t.load.midway, news
	}
	t.counters, t.worker.memory = news, news.Memory
}

func (j *job) status(withTasks bool) Status {
	s := Status{
		History: j.history, Slots: j.held, Stopped: j.stopped, Watermark: eventtime.End, Reached: eventtime.None, Recent: j.recentCheckpoints(),
		totals:  totals{Operators: make([]Operator, len(j.plan.Nodes)), Keys: make([]Keys, len(j.plan.Edges))},
		Regions: make([]int, len(j.plan.Stages)), Finished: make([]int, len(j.plan.Stages)),
	}
	s.Restarting = j.run != nil && j.phase != running && !j.final
	switch j.phase {
	case starting:
		if s.Waiting = "listing the input"; j.lacksHosts() {
			s.Waiting = j.unplaced.String()
		}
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
	for id, stage := range j.run.stages {
		s.Regions[id], s.Finished[id] = len(stage.regions), max(0, len(stage.regions)-stage.left)
		if stage.step != nil {
			s.addEnded(stage.finishedTotals())
		} else {
			s.addStage(stage)
		}
		if withTasks {
			s.listTasks(stage)
		}
	}
	if withTasks {
		s.Spans = j.recentSpans()
	}
	heardAt := map[*worker]time.Time{}
	for _, t := range j.run.tasks {
		if j.phase == running && !t.attempt.void {
			heardAt[t.worker] = t.worker.heardAt
		}
		if j.phase == running {
			s.Waiting = max(s.Waiting, t.counters.Stall)
		}
		if s.addTime(t); t.attempt == t.attempt.region.latest && !t.attempt.void {
			if s.Running = append(s.Running, t.describe()); t.attempt.region.stage.step != nil {
				s.addTask(t)
			}
		}
	}
	for _, w := range j.run.workers {
		if !w.lost {
			s.Workers = append(s.Workers, Worker{ID: w.Worker, TaskManager: w.node.Name, Slots: w.held, Memory: w.memory, HeardAt: heardAt[w]})
		}
	}
	for id, l := range slices.Backward(j.run.loops) {
		if s.addEnded(&l.totals); l.stagesLeft > 0 || s.Rounds == 0 {
			s.Round, s.Rounds = l.round+1, j.plan.Loops[id].Rounds
		}
	}
	for _, source := range j.run.sources {
		s.Done, s.Total = s.Done+s.Operators[source.number].Progress, s.Total+source.size
	}
	if len(j.intakes) > 0 {
		s.Done, s.Total = 0, 0
		for id, stage := range j.run.stages {
			if stage.step != nil {
				s.Done, s.Total = s.Done+int64(s.Finished[id]), s.Total+int64(s.Regions[id])
			}
		}
	}
	if j.plan.Unbounded() {
		s.Total = 0
	}
	for _, tasks := range [][]Task{s.Tasks, s.Running} {
		slices.SortFunc(tasks, func(a, b Task) int { return compareTasks(a.ID, b.ID) })
	}
	return s
}

func (s *Status) addTime(t *task) {
	now := t.counters.Time
	if now == nil {
		return
	}
	s.Reached = max(s.Reached, now.Highest)
	if now.Active && (now.Watermark < s.Watermark || now.Watermark == s.Watermark && now.Holder < s.Holder) {
		s.Watermark, s.Holder, s.HeldFor = now.Watermark, now.Holder, t.counters.Age()-t.load.timeMoved
	}
}

func (s *Status) listTasks(stage *stageRound) {
	for _, region := range stage.regions {
		if stage.step != nil && region.state == finished && region.Slice >= listedRecords {
			continue
		}
		attempts := region.copies
		if len(attempts) == 0 && region.latest != nil {
			attempts = []*attempt{region.latest}
		}
		for _, a := range attempts {
			for _, t := range a.tasks {
				s.Tasks = append(s.Tasks, t.describe())
			}
		}
	}
}

func (t *task) describe() Task {
	shown := Task{
		ID: t.id, TaskManager: t.worker.node.Name, Host: t.worker.node.Host, Level: t.level, Speculative: t.attempt.speculative,
		LocalBytes: t.counters.LocalBytes + t.local, RemoteBytes: t.counters.RemoteBytes + t.remote, Now: t.counters,
	}
	if shown.Ended = t.outcome != nil; shown.Ended {
		shown.Err, shown.Cancelled = t.outcome.Err, t.outcome.Err != nil && t.late
	} else if t.load != nil {
		shown.Before = t.load.before
	}
	return shown
}

func compareTasks(a, b control.TaskID) int {
	return cmp.Or(a.Chain-b.Chain, a.Subtask-b.Subtask, a.Round-b.Round, a.Attempt-b.Attempt)
}
