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
	pool    pool
	jobs    []*job
	now     time.Time
	effects []Effect
	// serial orders whatever takes turns.
	serial     int64
	lastWorker control.WorkerID
	// lingering is the slots that are kept for each seated job that has ended.
	lingering map[control.JobID]int
}

// New returns a Scheduler with no slots and no jobs.
func New() *Scheduler {
	return &Scheduler{pool: newPool(), lingering: map[control.JobID]int{}}
}

// Step takes in an event. The effects are good until the next Step.
func (s *Scheduler) Step(now time.Time, event Event) []Effect {
	s.now, s.effects = now, s.effects[:0]
	switch e := event.(type) {
	case Joined:
		s.pool.join(e)
	case Left:
		s.left(e)
	case Dismissed:
		s.dismiss(e.TaskManager)
	case Submitted:
		j := newJob(s, e)
		s.jobs, j.seated = append(s.jobs, j), s.unseat(e.Follows)
	case Retired:
		s.unseat(e.Job)
	case Reported:
		s.with(e.Task.Job, func(j *job) { j.reported(control.Report(e)) })
	case WorkerLost:
		s.with(e.Job, func(j *job) { j.lose(j.workerNamed(e.Worker), e.Cause) })
	case Cancelled:
		s.with(e.Job, func(j *job) { j.cancel(e.Cause) })
	case Abandoned:
		s.with(e.Job, func(j *job) {
			j.phase = ended
			s.emit(Ended{j.id, errEnded, j.status(false)})
		})
	case Returned:
		s.with(e.Call.Job, func(j *job) { j.returned(e) })
	case Requested:
		if !s.with(e.Job, func(j *job) { j.request(e.Request) }) {
			s.emit(Answer{e.Job, e.Request.ID, errEnded})
		}
	}
	s.jobs = slices.DeleteFunc(s.jobs, func(j *job) bool { return j.phase == ended })
	for _, j := range s.jobs {
		j.prepare()
	}
	s.shareSlots()
	for _, j := range s.jobs {
		j.advance()
	}
	return s.effects
}

func (s *Scheduler) left(e Left) {
	n := s.pool.nodes[e.TaskManager]
	if n == nil {
		return
	}
	s.pool.leave(n)
	for _, j := range s.jobs {
		if j.run != nil {
			j.lose(j.run.workerOn[n], e.Cause)
		}
	}
}

// WakeAt is when the Scheduler next needs a Tick, or the zero time.
func (s *Scheduler) WakeAt() (at time.Time) {
	for _, j := range s.jobs {
		at = sooner(at, j.wakeAt())
	}
	return at
}

// Status describes a job that has not ended, with its tasks if asked.
func (s *Scheduler) Status(id control.JobID, tasks bool) (status Status, running bool) {
	running = s.with(id, func(j *job) { status = j.status(tasks) })
	return status, running
}

// FreeSlots is how many each live TaskManager has, by its number.
func (s *Scheduler) FreeSlots() map[int]int {
	free := make(map[int]int, len(s.pool.nodes))
	for id, n := range s.pool.nodes {
		free[id] = n.free
	}
	return free
}

func (s *Scheduler) with(id control.JobID, do func(*job)) bool {
	at := slices.IndexFunc(s.jobs, func(j *job) bool { return j.id == id && j.phase != ended })
	if at >= 0 {
		do(s.jobs[at])
	}
	return at >= 0
}

func (s *Scheduler) emit(effect Effect) { s.effects = append(s.effects, effect) }

func (s *Scheduler) nextSerial() int64 {
	s.serial++
	return s.serial
}

// due reports whether a time has come. The zero time never does.
func (s *Scheduler) due(at time.Time) bool { return !at.IsZero() && !s.now.Before(at) }

// sooner treats the zero time as never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
