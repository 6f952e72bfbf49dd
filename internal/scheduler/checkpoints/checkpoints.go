// Package checkpoints decides when one run of a job takes a checkpoint and when
// that is complete. It has no clock, goroutine or storage: its caller tells it
// what happened and does what it answers.
//
// One checkpoint is under way at a time. A task is part of it by its answer to
// the barrier or, if it ended without seeing the barrier, by its last snapshot:
// its consumers then took its end in place of the barrier.
package checkpoints

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
)

// Settings say when checkpoints are taken.
type Settings struct {
	// Interval is the pause from one checkpoint's start to the next, or 0 for
	// none but those requested.
	Interval time.Duration
	Timeout  time.Duration
}

// Request asks for a checkpoint now.
type Request struct {
	// ID is the caller's number for the request. It is 0 for a periodic checkpoint.
	ID int
	// Savepoint is the folder to copy the checkpoint to, if any.
	Savepoint string
	// Stop ends the job after it.
	Stop bool
	// Drain ends the job's input first, so that it is the last checkpoint.
	Drain bool
}

// Attempt is one checkpoint from its barrier to its commit.
type Attempt struct {
	control.Checkpoint
	Request Request
	Started time.Time
	// Size is for the caller, once it is stored.
	Size int64
	// answers has each task that has passed the barrier.
	answers map[control.TaskID]answer
	missing int
	sealed  bool
}

type answer struct {
	states []control.State
	// prepared is how many of the task's uncommitted pieces are before the cut.
	prepared int
}

type member struct {
	name        string
	uncommitted []control.Prepared
	// passed is the newest barrier that it has answered.
	passed     int64
	ended      bool
	lastStates []control.State
}

// Coordinator follows the streaming tasks of one run, and the sinks of a batch job.
type Coordinator struct {
	settings Settings
	members  map[control.TaskID]*member
	order    []control.TaskID
	running  int
	barrier  int64
	due      time.Time
	requests []Request
	current  *Attempt
}

// New returns a Coordinator with no tasks.
func New(settings Settings) *Coordinator {
	return &Coordinator{settings: settings, members: map[control.TaskID]*member{}}
}

// Add makes a task part of every checkpoint. Name is for messages.
func (c *Coordinator) Add(task control.TaskID, name string, now time.Time) {
	c.members[task], c.order = &member{name: name}, append(c.order, task)
	c.running++
	c.due = now.Add(c.settings.Interval)
}

// Request queues a request.
func (c *Coordinator) Request(request Request) { c.requests = append(c.requests, request) }

// Current is the checkpoint under way, or nil.
func (c *Coordinator) Current() *Attempt { return c.current }

// Begin returns a new checkpoint, whose barrier the caller injects, if one is due.
func (c *Coordinator) Begin(now time.Time, discoveries int) *Attempt {
	periodic := c.settings.Interval > 0 && !now.Before(c.due)
	if c.current != nil || c.running == 0 || !periodic && len(c.requests) == 0 {
		return nil
	}
	a := c.open(now, discoveries)
	if len(c.requests) > 0 {
		a.Request, c.requests = c.requests[0], c.requests[1:]
	}
	a.Closed, c.due = a.Request.Stop, now.Add(c.settings.Interval)
	return a
}

// BeginLast begins the checkpoint of a job whose tasks have all ended. It is
// ready at once.
func (c *Coordinator) BeginLast(now time.Time, discoveries int) *Attempt {
	a := c.open(now, discoveries)
	a.Closed, a.Last = true, true
	return a
}

func (c *Coordinator) open(now time.Time, discoveries int) *Attempt {
	c.barrier++
	c.current = &Attempt{
		Checkpoint: control.Checkpoint{Barrier: c.barrier, Discoveries: discoveries},
		Started:    now, answers: map[control.TaskID]answer{}, missing: c.running,
	}
	return c.current
}

// Passed records a task's answer to a barrier. It returns the error that fails
// the current checkpoint, if this does.
func (c *Coordinator) Passed(task control.TaskID, passed control.BarrierPassed) error {
	m, a := c.members[task], c.current
	if passed.Barrier <= m.passed {
		return nil
	}
	m.passed = passed.Barrier
	m.uncommitted = append(m.uncommitted, passed.Snapshot.Prepared...)
	if a == nil || a.Barrier != passed.Barrier {
		return nil
	}
	if passed.Err == nil {
		a.answers[task] = answer{passed.Snapshot.States, len(m.uncommitted)}
		a.missing--
	}
	return passed.Err
}

// Ended records the last snapshot of a task that has finished its input.
func (c *Coordinator) Ended(task control.TaskID, snapshot control.Snapshot) {
	m := c.members[task]
	m.uncommitted, m.lastStates, m.ended = append(m.uncommitted, snapshot.Prepared...), snapshot.States, true
	c.running--
	if a := c.current; a != nil {
		if _, answered := a.answers[task]; !answered {
			a.missing--
		}
	}
}

// Withdraw forgets all that a batch task that has ended did, because it will run again.
func (c *Coordinator) Withdraw(task control.TaskID) {
	c.members[task] = &member{name: c.members[task].name}
	c.running++
}

// Seal returns the current checkpoint, once, when every task is part of it. The
// caller stores and commits it, and then calls Committed or GiveUp.
func (c *Coordinator) Seal() *Attempt {
	a := c.current
	if a == nil || a.sealed || a.missing > 0 {
		return nil
	}
	a.sealed = true
	for _, task := range c.order {
		m := c.members[task]
		if _, answered := a.answers[task]; !answered {
			a.answers[task] = answer{m.lastStates, len(m.uncommitted)}
		}
		a.States = append(a.States, a.answers[task].states...)
		a.Prepared = append(a.Prepared, m.uncommitted[:a.answers[task].prepared]...)
	}
	slices.SortStableFunc(a.Prepared, func(a, b control.Prepared) int { return cmp.Compare(a.Subtask, b.Subtask) })
	return a
}

// Committed ends the current checkpoint, whose output is now visible.
func (c *Coordinator) Committed() {
	for task, answer := range c.current.answers {
		c.members[task].uncommitted = slices.Clone(c.members[task].uncommitted[answer.prepared:])
	}
	c.current = nil
}

// GiveUp ends the current checkpoint. Its output goes into the next.
func (c *Coordinator) GiveUp() { c.current = nil }

// Expired returns an error if the current checkpoint has waited too long for a task.
func (c *Coordinator) Expired(now time.Time) error {
	a := c.current
	if a == nil || a.sealed || a.missing == 0 || now.Before(a.Started.Add(c.settings.Timeout)) {
		return nil
	}
	return fmt.Errorf("%s had not passed the barrier after %v (--checkpoint-timeout)", c.Awaited(), c.settings.Timeout)
}

// Awaited names what the current checkpoint waits for.
func (c *Coordinator) Awaited() string {
	// Tasks are in the order of the graph, so the first that is missing holds up the rest.
	for _, task := range c.order {
		if _, answered := c.current.answers[task]; !answered && !c.members[task].ended {
			return c.members[task].name
		}
	}
	return "its folder or a sink's commit"
}

// WakeAt is when Begin or Expired next has something to say, or the zero time.
func (c *Coordinator) WakeAt() time.Time {
	switch a := c.current; {
	case a != nil && !a.sealed:
		return a.Started.Add(c.settings.Timeout)
	case a == nil && c.running > 0 && c.settings.Interval > 0:
		return c.due
	}
	return time.Time{}
}

// Unanswered removes and returns the requests that have not been carried out.
func (c *Coordinator) Unanswered() []Request {
	requests := c.requests
	if a := c.current; a != nil && a.Request.ID != 0 {
		requests = slices.Insert(requests, 0, a.Request)
	}
	c.requests, c.current = nil, nil
	return requests
}
