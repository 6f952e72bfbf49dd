// Package scheduler is the JobManager's mind: a state machine that maps an
// event, at a given time, to effects. It has no clock, goroutine, socket or
// disk, and the same events always give the same effects.
//
// A job runs as regions: tasks joined by pipelined edges, which start together
// once the blocking results they read are complete. A region takes one slot for
// each parallel slice.
package scheduler

import (
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
)

// Scheduler places the regions of all jobs in the slots of all TaskManagers.
type Scheduler struct {
	policy  Policy
	hosts   []Host
	jobs    []*job
	now     time.Time
	effects []Effect
}

// New returns a Scheduler with no slots and no jobs.
func New(policy Policy) *Scheduler { return &Scheduler{policy: policy} }

// Step takes in an event. The effects are good until the next Step.
func (s *Scheduler) Step(now time.Time, event Event) []Effect {
	s.now, s.effects = now, s.effects[:0]
	switch e := event.(type) {
	case Joined:
		s.hosts = append(s.hosts, Host{Name: e.Host, Slots: e.Slots, Free: e.Slots})
	case Submitted:
		s.jobs = append(s.jobs, newJob(s, e))
	case Reported:
		s.with(e.Task.Job, func(j *job) { j.reported(control.Report(e)) })
	case Cancelled:
		s.with(e.Job, func(j *job) { j.cancel(e.Cause) })
	case Returned:
		s.with(e.Call.Job, func(j *job) { j.returned(e) })
	case Requested:
		if !s.with(e.Job, func(j *job) { j.request(e.Request) }) {
			s.emit(Answer{e.Job, e.Request.ID, errEnded})
		}
	}
	s.jobs = slices.DeleteFunc(s.jobs, func(j *job) bool { return j.phase == ended })
	// Twice, since what one job frees another may be waiting for.
	for range min(2, len(s.jobs)) {
		for _, j := range s.jobs {
			j.advance()
		}
	}
	return s.effects
}

// WakeAt is when the Scheduler next needs a Tick, or the zero time.
func (s *Scheduler) WakeAt() (at time.Time) {
	for _, j := range s.jobs {
		at = sooner(at, j.wakeAt())
	}
	return at
}

// Status describes a job that has not ended.
func (s *Scheduler) Status(id control.JobID) (status Status, running bool) {
	running = s.with(id, func(j *job) { status = j.status() })
	return status, running
}

func (s *Scheduler) with(id control.JobID, do func(*job)) bool {
	at := slices.IndexFunc(s.jobs, func(j *job) bool { return j.id == id })
	if at >= 0 {
		do(s.jobs[at])
	}
	return at >= 0
}

func (s *Scheduler) emit(effect Effect) { s.effects = append(s.effects, effect) }

func (s *Scheduler) slots() (free, all int) {
	for _, host := range s.hosts {
		free, all = free+host.Free, all+host.Slots
	}
	return free, all
}

// sooner treats the zero time as never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
