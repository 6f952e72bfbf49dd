package scheduler

import (
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/jobmanager/internal/checkpoints"
)

// Event is something that happened.
type Event interface{ event() }

// Tick says only that time has passed.
type Tick struct{}

// Joined offers a TaskManager's slots. TaskManagers are numbered from 0 as they join.
type Joined struct {
	Host  string
	Slots int
}

// Submitted adds a job.
type Submitted struct {
	Job      control.JobID
	Plan     *graph.Plan
	Settings Settings
}

// Settings are a job's rules for waiting and for failure.
type Settings struct {
	Checkpoints checkpoints.Settings
	// Restarts is how many times in a row the job starts again after a failure.
	Restarts int
	// Retries is how many times a batch region that fails is run again.
	Retries int
	// SlotTimeout is how long a region waits for slots that do not exist.
	SlotTimeout time.Duration
}

// Reported passes on a task's report.
type Reported control.Report

// Cancelled asks for a job to end now, with that cause.
type Cancelled struct {
	Job   control.JobID
	Cause error
}

// Requested asks for a checkpoint. It gets one Answer.
type Requested struct {
	Job     control.JobID
	Request checkpoints.Request
}

// Returned is the outcome of a Call.
type Returned struct {
	Call Call
	Err  error
	// Start, Splits and Size are the results of the methods that have one.
	Start  *control.Start
	Splits []control.Split
	Size   int64
}

func (Tick) event()      {}
func (Joined) event()    {}
func (Submitted) event() {}
func (Reported) event()  {}
func (Cancelled) event() {}
func (Requested) event() {}
func (Returned) event()  {}

// Effect is something for the shell to do.
type Effect interface{ effect() }

// Send sends a command to a TaskManager.
type Send struct {
	TaskManager int
	Command     control.Command
}

// Call calls a method of a job's control.Coordinator. A job's calls are made
// one after another, in order.
type Call struct {
	Job    control.JobID
	Method Method
	// Node, Checkpoint and Folder are the arguments of the methods that take one.
	Node       int
	Checkpoint *control.Checkpoint
	Folder     string
}

// Method is a method of control.Coordinator.
type Method uint8

// The methods.
const (
	Start Method = iota
	Discover
	Store
	Commit
	Export
	Close
)

// Interrupt cancels a job's Start and Discover calls, now and from now on.
type Interrupt struct{ Job control.JobID }

// Answer answers a Requested.
type Answer struct {
	Job     control.JobID
	Request int
	Err     error
}

// Warn tells the user of trouble that the job goes on through.
type Warn struct {
	Job     control.JobID
	Message string
	Cause   error
}

// Ended is a job's last effect. The scheduler then forgets the job.
type Ended struct {
	Job    control.JobID
	Err    error
	Status Status
}

func (Send) effect()      {}
func (Call) effect()      {}
func (Interrupt) effect() {}
func (Answer) effect()    {}
func (Warn) effect()      {}
func (Ended) effect()     {}
