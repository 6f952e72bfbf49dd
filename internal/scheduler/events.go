package scheduler

import (
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/labels"
	"github.com/sluice-engine/sluice/internal/scheduler/checkpoints"
)

// Event is something that happened.
type Event interface{ event() }

// Tick says only that time has passed.
type Tick struct{}

// Joined offers a TaskManager's slots. TaskManagers are numbered from 0 as they join.
type Joined struct {
	// Name is the same each time that the TaskManager joins.
	Name, Host, Rack string
	// Address is that of its data port, and Platform its OS and architecture.
	Address, Platform string
	Slots             int
	Labels            labels.Set
}

// Left says that a TaskManager is gone, with all its workers.
type Left struct {
	TaskManager int
	Cause       error
}

// Dismissed takes out a TaskManager, unless a job needs it.
type Dismissed struct{ TaskManager int }

// WorkerLost says that a worker's process has ended without being told to.
type WorkerLost struct {
	Job    control.JobID
	Worker control.WorkerID
	Cause  error
}

// Submitted adds a job.
type Submitted struct {
	Job      control.JobID
	Plan     *graph.Plan
	Settings Settings
	// Follows, unless it is 0, is a job that lingers, whose seat this one takes over.
	Follows control.JobID
}

// Retired says that no job will follow one that lingers.
type Retired struct{ Job control.JobID }

// Settings are a job's rules for waiting and for failure.
type Settings struct {
	Checkpoints checkpoints.Settings
	// Restarts is how many times in a row the job starts again after a failure.
	Restarts int
	// Retries is how many times a batch region that fails is run again.
	Retries int
	// SlotTimeout is how long a region waits for slots that do not exist.
	SlotTimeout time.Duration
	// Shrinks cuts that short, for a job that will be submitted again with fewer.
	Shrinks bool
	// Lingers keeps the job's seat after its end, until it is followed or Retired.
	Lingers bool

	// Policy is control.FIFO if it is "".
	Policy control.Policy
	// Profiles has a batch job that succeeds give its coordinator a profile to save.
	Profiles bool

	// Recovers is set if workers are processes, which can be lost. The rest matters only then.
	Recovers bool
	// Recoveries takes the place of Restarts for a loss, if it is more.
	Recoveries int
	// CancelTimeout is how long a cancelled task has to end, before its worker is killed.
	CancelTimeout time.Duration
	// Speculation is how many times its stage's median a task runs before it gets a copy, or 0 for never.
	Speculation float64
	Waits       control.Waits
	// Hard gives every source hard placement.
	Hard bool
	// Grows has a run wait, up to SlotTimeout, for TaskManagers on the hosts that hard placement needs.
	Grows bool
	// Platforms are those that the job has binaries for, or nil for all.
	Platforms []string
}

// Reported passes on a task's report.
type Reported control.Report

// Cancelled asks for a job to end now, with that cause.
type Cancelled struct {
	Job   control.JobID
	Cause error
}

// Abandoned ends a job with no further effect, and frees none of its slots.
type Abandoned struct{ Job control.JobID }

// Requested asks for a checkpoint. It gets one Answer.
type Requested struct {
	Job     control.JobID
	Request checkpoints.Request
}

// Returned is the outcome of a Call.
type Returned struct {
	Call Call
	control.Return
}

func (Tick) event()       {}
func (Joined) event()     {}
func (Left) event()       {}
func (Dismissed) event()  {}
func (Abandoned) event()  {}
func (WorkerLost) event() {}
func (Submitted) event()  {}
func (Retired) event()    {}
func (Reported) event()   {}
func (Cancelled) event()  {}
func (Requested) event()  {}
func (Returned) event()   {}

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
	Job control.JobID
	control.Call
}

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
