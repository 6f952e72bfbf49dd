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
	d := &Dispatcher{
		inbox: mailbox.New[func()](), scheduler: scheduler.New(),
		taskManagers: map[int]func(control.Command){}, jobs: map[control.JobID]*Job{}, stop: make(chan struct{}),
	}
	d.goroutines.Go(func() {
		d.inbox.Serve(d.stop, func(work func()) { work() })
		d.wakeAt(time.Time{})
	})
	return d
}

// TaskManager is one as it joins.
type TaskManager = scheduler.Joined

// Join adds a TaskManager's slots and returns its number. Send passes it a command, and must not wait.
func (d *Dispatcher) Join(joining TaskManager, send func(control.Command)) int {
	return ask(d, func() int {
		d.taskManagers[d.joined] = send
		d.joined++
		d.step(joining)
		return d.joined - 1
	})
}

// Leave takes out a TaskManager that is gone, with its workers.
func (d *Dispatcher) Leave(taskManager int, cause error) {
	d.inbox.Put(func() {
		d.step(scheduler.Left{TaskManager: taskManager, Cause: cause})
		delete(d.taskManagers, taskManager)
	})
}

// Lose says that a worker's process has ended.
func (d *Dispatcher) Lose(job control.JobID, worker control.WorkerID, cause error) {
	d.post(scheduler.WorkerLost{Job: job, Worker: worker, Cause: cause})
}

// Retire says that no job will follow one that has ended on a cluster.
func (d *Dispatcher) Retire(job control.JobID) { d.post(scheduler.Retired{Job: job}) }

// FreeSlots is how many each TaskManager has, by its number.
func (d *Dispatcher) FreeSlots() map[int]int { return ask(d, d.scheduler.FreeSlots) }

// Demand is the slots that jobs lack, and the TaskManagers that none needs.
func (d *Dispatcher) Demand() scheduler.Demand { return ask(d, d.scheduler.Demand) }

// Dismiss takes out a TaskManager unless a job needs it, and reports whether it is out. Leave must still follow.
func (d *Dispatcher) Dismiss(taskManager int) bool {
	return ask(d, func() bool {
		d.step(scheduler.Dismissed{TaskManager: taskManager})
		_, stays := d.scheduler.FreeSlots()[taskManager]
		return !stays
	})
}

// ask runs a question on the scheduler's goroutine. A Dispatcher that is closed answers with the zero value.
func ask[Answer any](d *Dispatcher, question func() Answer) (answer Answer) {
	answered := make(chan Answer, 1)
	d.inbox.Put(func() { answered <- question() })
	select {
	case answer = <-answered:
	case <-d.stop:
	}
	return answer
}

// Report takes a TaskManager's report, without waiting.
func (d *Dispatcher) Report(report control.Report) { d.post(scheduler.Reported(report)) }

// Close stops a Dispatcher whose jobs have all ended.
func (d *Dispatcher) Close() {
	close(d.stop)
	d.goroutines.Wait()
}

func (d *Dispatcher) post(event scheduler.Event) { d.inbox.Put(func() { d.step(event) }) }

func (d *Dispatcher) step(event scheduler.Event) {
	for _, effect := range d.scheduler.Step(time.Now(), event) {
		switch e := effect.(type) {
		case scheduler.Send:
			d.taskManagers[e.TaskManager](e.Command)
		case scheduler.Call:
			job := d.jobs[e.Job]
			if job.calls.Put(e); e.Method == control.CallCommit {
				job.rootAt = time.Time{}
			}
		case scheduler.Interrupt:
			d.jobs[e.Job].interrupt()
		case scheduler.Warn:
			job := d.jobs[e.Job]
			job.noteFailure(time.Now(), e)
			job.config.Settings.Logger.Warn(e.Message, "cause", e.Cause)
		case scheduler.Answer:
			if job := d.jobs[e.Job]; job != nil {
				job.answers[e.Request] <- e.Err
				delete(job.answers, e.Request)
			}
		case scheduler.Ended:
			job := d.jobs[e.Job]
			job.err, job.last = e.Err, job.describe(e.Status, job.failures)
			job.last.Ended = true
			delete(d.jobs, e.Job)
			close(job.ended)
		}
	}
	d.wakeAt(d.scheduler.WakeAt())
}

func (d *Dispatcher) wakeAt(at time.Time) {
	if at.Equal(d.timerAt) {
		return
	}
	if d.timer != nil {
		d.timer.Stop()
	}
	if d.timerAt = at; !at.IsZero() {
		d.timer = time.AfterFunc(time.Until(at), func() { d.post(scheduler.Tick{}) })
	}
}
