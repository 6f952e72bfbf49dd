// Package dispatcher is the core of a JobManager, embedded or on a cluster: the shell round
// package scheduler's state machine, with the clock and the goroutines. It knows no record type,
// and has no network, so that no job's binary has gRPC in it.
package dispatcher

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/mailbox"
	"github.com/sluice-engine/sluice/internal/scheduler"
)

// Dispatcher runs jobs on the TaskManagers that have joined it. Its methods are for any goroutine.
type Dispatcher struct {
	// inbox holds work for the one goroutine that owns the fields below it.
	inbox        *mailbox.Box[func()]
	scheduler    *scheduler.Scheduler
	taskManagers map[int]func(control.Command)
	joined       int
	jobs         map[control.JobID]*Job
	timer        *time.Timer
	timerAt      time.Time

	numbers    atomic.Int64
	stop       chan struct{}
	goroutines sync.WaitGroup
}

// Start starts a Dispatcher with no slots.
func Start() *Dispatcher {
	m := &Dispatcher{
		inbox: mailbox.New[func()](), scheduler: scheduler.New(),
		taskManagers: map[int]func(control.Command){}, jobs: map[control.JobID]*Job{}, stop: make(chan struct{}),
	}
	m.goroutines.Go(func() {
		m.inbox.Serve(m.stop, func(work func()) { work() })
		m.wakeAt(time.Time{})
	})
	return m
}

// TaskManager is one as it joins.
type TaskManager = scheduler.Joined

// Join adds a TaskManager's slots and returns its number. Send passes it a command, and must not wait.
func (m *Dispatcher) Join(joining TaskManager, send func(control.Command)) int {
	return ask(m, func() int {
		m.taskManagers[m.joined] = send
		m.joined++
		m.step(joining)
		return m.joined - 1
	})
}

// Leave takes out a TaskManager that is gone, with its workers.
func (m *Dispatcher) Leave(taskManager int, cause error) {
	m.inbox.Put(func() {
		m.step(scheduler.Left{TaskManager: taskManager, Cause: cause})
		delete(m.taskManagers, taskManager)
	})
}

// Lose says that a worker's process has ended.
func (m *Dispatcher) Lose(job control.JobID, worker control.WorkerID, cause error) {
	m.post(scheduler.WorkerLost{Job: job, Worker: worker, Cause: cause})
}

// Retire says that no job will follow one that has ended on a cluster.
func (m *Dispatcher) Retire(job control.JobID) { m.post(scheduler.Retired{Job: job}) }

// FreeSlots is how many each TaskManager has, by its number.
func (m *Dispatcher) FreeSlots() map[int]int { return ask(m, m.scheduler.FreeSlots) }

// Demand is the slots that jobs lack, and the TaskManagers that none needs.
func (m *Dispatcher) Demand() scheduler.Demand { return ask(m, m.scheduler.Demand) }

// Dismiss takes out a TaskManager unless a job needs it, and reports whether it is out. Leave must still follow.
func (m *Dispatcher) Dismiss(taskManager int) bool {
	return ask(m, func() bool {
		m.step(scheduler.Dismissed{TaskManager: taskManager})
		_, stays := m.scheduler.FreeSlots()[taskManager]
		return !stays
	})
}

// ask runs a question on the scheduler's goroutine. A JobManager that is closed answers with the zero value.
func ask[Answer any](m *Dispatcher, question func() Answer) (answer Answer) {
	answered := make(chan Answer, 1)
	m.inbox.Put(func() { answered <- question() })
	select {
	case answer = <-answered:
	case <-m.stop:
	}
	return answer
}

// Report takes a TaskManager's report, without waiting.
func (m *Dispatcher) Report(report control.Report) { m.post(scheduler.Reported(report)) }

// Close stops a JobManager whose jobs have all ended.
func (m *Dispatcher) Close() {
	close(m.stop)
	m.goroutines.Wait()
}

func (m *Dispatcher) post(event scheduler.Event) { m.inbox.Put(func() { m.step(event) }) }

func (m *Dispatcher) step(event scheduler.Event) {
	for _, effect := range m.scheduler.Step(time.Now(), event) {
		switch e := effect.(type) {
		case scheduler.Send:
			m.taskManagers[e.TaskManager](e.Command)
		case scheduler.Call:
			job := m.jobs[e.Job]
			if job.calls.Put(e); e.Method == control.CallCommit {
				job.rootAt = time.Time{}
			}
		case scheduler.Interrupt:
			m.jobs[e.Job].interrupt()
		case scheduler.Warn:
			job := m.jobs[e.Job]
			job.noteFailure(time.Now(), e)
			job.config.Settings.Logger.Warn(e.Message, "cause", e.Cause)
		case scheduler.Answer:
			if job := m.jobs[e.Job]; job != nil {
				job.answers[e.Request] <- e.Err
				delete(job.answers, e.Request)
			}
		case scheduler.Ended:
			job := m.jobs[e.Job]
			job.err, job.last = e.Err, job.describe(e.Status, job.failures)
			job.last.Ended = true
			delete(m.jobs, e.Job)
			close(job.ended)
		}
	}
	m.wakeAt(m.scheduler.WakeAt())
}

func (m *Dispatcher) wakeAt(at time.Time) {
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
