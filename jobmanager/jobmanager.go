// Package jobmanager schedules jobs on TaskManagers and coordinates their
// checkpoints. It knows no record type. Jobs use it through package dataflow.
//
// The decisions are made by a state machine in its internal packages. This
// package is the shell round it, with the clock and the goroutines.
package jobmanager

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/mailbox"
	"github.com/sluice-engine/sluice/jobmanager/internal/scheduler"
)

// JobManager is a running JobManager. Its methods are for any goroutine.
type JobManager struct {
	// inbox holds work for the one goroutine that owns the fields below it.
	inbox        *mailbox.Box[func()]
	scheduler    *scheduler.Scheduler
	taskManagers []func(control.Command)
	jobs         map[control.JobID]*Job
	timer        *time.Timer
	timerAt      time.Time

	numbers    atomic.Int64
	stop       chan struct{}
	goroutines sync.WaitGroup
}

// Start starts a JobManager with no slots.
func Start() *JobManager {
	m := &JobManager{
		inbox: mailbox.New[func()](), scheduler: scheduler.New(scheduler.Spread{}),
		jobs: map[control.JobID]*Job{}, stop: make(chan struct{}),
	}
	m.goroutines.Go(func() {
		m.inbox.Serve(m.stop, func(work func()) { work() })
		m.wakeAt(time.Time{})
	})
	return m
}

// Join adds a TaskManager's slots. Send passes it a command, and must not wait.
func (m *JobManager) Join(host string, slots int, send func(control.Command)) {
	m.inbox.Put(func() {
		m.taskManagers = append(m.taskManagers, send)
		m.step(scheduler.Joined{Host: host, Slots: slots})
	})
}

// Report takes a TaskManager's report, without waiting.
func (m *JobManager) Report(report control.Report) { m.post(scheduler.Reported(report)) }

// Close stops a JobManager whose jobs have all ended.
func (m *JobManager) Close() {
	close(m.stop)
	m.goroutines.Wait()
}

func (m *JobManager) post(event scheduler.Event) { m.inbox.Put(func() { m.step(event) }) }

func (m *JobManager) step(event scheduler.Event) {
	for _, effect := range m.scheduler.Step(time.Now(), event) {
		switch e := effect.(type) {
		case scheduler.Send:
			m.taskManagers[e.TaskManager](e.Command)
		case scheduler.Call:
			m.jobs[e.Job].calls.Put(e)
		case scheduler.Interrupt:
			m.jobs[e.Job].interrupt()
		case scheduler.Warn:
			m.jobs[e.Job].config.Logger.Warn(e.Message, "cause", e.Cause)
		case scheduler.Answer:
			if job := m.jobs[e.Job]; job != nil {
				job.answers[e.Request] <- e.Err
				delete(job.answers, e.Request)
			}
		case scheduler.Ended:
			job := m.jobs[e.Job]
			job.err, job.last = e.Err, e.Status
			delete(m.jobs, e.Job)
			close(job.ended)
		}
	}
	m.wakeAt(m.scheduler.WakeAt())
}

func (m *JobManager) wakeAt(at time.Time) {
	if at.Equal(m.timerAt) {
		return
	}
	if m.timer != nil {
		m.timer.Stop()
	}
	if m.timerAt = at; !at.IsZero() {
		m.timer = time.AfterFunc(time.Until(at), func() { m.post(scheduler.Tick{}) })
	}
}
