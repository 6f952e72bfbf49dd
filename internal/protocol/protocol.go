// Package protocol is the messages between a cluster's processes. A JobManager
// has a link to each TaskManager and coordinator, and a TaskManager to each worker.
//
// Gob lets a struct gain or lose a field. Any other change takes a new Version.
package protocol

import (
	"encoding/gob"
	"path"
	"reflect"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/link"
)

// Version is what two processes must have in common.
const Version = "1"

// MarkPrefix is, with a version and a semicolon, in the binary of every program that calls dataflow.Main.
const MarkPrefix = "sluice-job-protocol="

// Message is one of the structs here, or a control.Command or control.Report.
type Message struct {
	// Job and Worker say whom it is from or for, where a link serves several.
	Job    control.JobID
	Worker control.WorkerID
	Body   any
}

// Link carries Messages.
type Link = link.Typed[Message]

// Register is a TaskManager's first message.
type Register struct {
	Version string
	api.TaskManager
}

// Welcome answers it. The TaskManager is not taken if there is a Refusal.
type Welcome struct {
	Timeout time.Duration
	Refusal error
}

// Launch tells a TaskManager how to start a worker, before the worker's first command.
type Launch struct {
	Program
	Plan *graph.Plan
}

// Program is how a job's processes are started.
type Program struct {
	// ID is the job's, as users know it.
	ID      string `json:"id"`
	Name    string `json:"name"`
	Builtin string `json:"builtin,omitempty"`
	// Binaries has the hash for each platform, and Files for each shipped name.
	Binaries map[string]string `json:"binaries,omitempty"`
	Files    map[string]string `json:"files,omitempty"`
	Args     []string          `json:"args,omitempty"`
	// Folder is the client's, and Settings the engine flags by name.
	Folder   string            `json:"folder,omitempty"`
	Settings map[string]string `json:"settings,omitempty"`
}

// Hello is a job's process's first message.
type Hello struct{ Mark string }

// Begin is the first message to a job's process.
type Begin struct {
	Timeout time.Duration
	// Shipped is the folder of the job's shipped files.
	Shipped string
	// Detached tells the coordinator that no client will give the job standard input.
	Detached bool
	// Home is the job's folder on the JobManager, and Epochs stands in for a --checkpoint-dir.
	// These four are set for the coordinator, and the rest for a worker.
	Home, Epochs string
	JobID        string
	Term         int64

	Plan  *graph.Plan
	Token string
	// Slots and Memory are the TaskManager's.
	Slots    int
	Memory   int64
	SpillDir string
}

// Planned is a coordinator's answer to Begin.
type Planned struct{ Plan *graph.Plan }

// Failed is the last message of a process that cannot run its job, and what a
// TaskManager says of a worker that has ended without being told to.
type Failed struct{ Err error }

// Call calls a coordinator.
type Call control.Call

// Interrupt cancels the Call under way.
type Interrupt struct{}

// Return answers a Call.
type Return control.Return

// Log is a line of a job's log.
type Log api.LogLine

// Output is for the job's standard output.
type Output struct {
	Data []byte
	// Spool, if set, holds it back under that name, for the coordinator to print.
	Spool string
	// Header, if set, names a header, which is printed only the first time.
	Header string
	// Collected makes it a commit of a collecting sink instead, as a line of JSON.
	Collected bool
}

// Settle asks the JobManager to store all Output so far, and is its answer too.
type Settle struct{ Err error }

// InputWanted asks for the job's standard input from an offset on.
type InputWanted struct{ Offset int64 }

// Input answers it. It has no Data at the end.
type Input struct {
	Data []byte
	Err  error
}

// Profile asks a worker for a profile of its process.
type Profile struct {
	Number int
	Kind   string
	Length time.Duration
}

// Profiled answers it.
type Profiled struct {
	Number int
	Data   []byte
	Err    error
}

func init() {
	for _, body := range []any{
		Register{}, Welcome{}, Launch{}, Hello{}, Begin{}, Planned{}, Failed{}, Call{}, Interrupt{}, Return{}, Log{}, Output{}, Settle{}, InputWanted{}, Input{},
		Profile{}, Profiled{},
		control.Command{}, control.Deploy{}, control.AssignSplit{}, control.AddSplits{}, control.InjectBarrier{}, control.EndInput{}, control.ShareTime{},
		control.CancelTasks{}, control.ReleaseResult{}, control.ReleaseLoop{}, control.ReleaseJob{}, control.KillWorker{},
		control.Report{}, control.SplitWanted{}, control.BarrierPassed{}, control.SourceTime{}, control.Counters{}, control.Ended{},
	} {
		// The name is sent with every value, so it is kept short.
		kind := reflect.TypeOf(body)
		gob.RegisterName(path.Base(kind.PkgPath())[:1]+kind.Name(), body)
	}
	gob.RegisterName("error", &control.Portable{})
}
