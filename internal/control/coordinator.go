package control

import (
	"context"
	"errors"

	"github.com/sluice-engine/sluice/internal/timings"
)

// ErrSuperseded is the cause of a Coordinator's errors once a later run has the
// job. Restarting would only take the job back from that run.
var ErrSuperseded = errors.New("another run has taken over the checkpoint folder")

// Coordinator is the part of a job that runs once and holds no slot. The
// JobManager calls one method at a time.
type Coordinator interface {
	// Start begins a run, the first or a restart: it recovers from the newest
	// checkpoint if there is one, lists the input and lets the sinks begin.
	Start(ctx context.Context) (*Start, error)
	// Discover lists a growing source again and returns its new splits.
	Discover(ctx context.Context, node int) ([]Split, error)
	// Store makes a checkpoint durable, if the job keeps checkpoints. It returns
	// the checkpoint's size.
	Store(ctx context.Context, checkpoint *Checkpoint) (int64, error)
	// Commit makes the output of the checkpoint just stored visible.
	Commit(ctx context.Context, checkpoint *Checkpoint) error
	// Export copies the checkpoint just stored to a folder, as a savepoint.
	Export(ctx context.Context, folder string) error
	// Close ends the job, once all its tasks have ended, and saves a profile unless that is nil.
	Close(ctx context.Context, profile *timings.Profile) error
}

// Start is what a run begins with.
type Start struct {
	Run Run
	// Finished is set if an earlier run completed the job.
	Finished bool
	// From names the checkpoint or savepoint that the run goes on from.
	From string
	// Splits and Restores are by node.
	Splits   map[int][]Split
	Restores map[int]*Restore
	// Delivered marks the blocking edges whose records the checkpoint already holds.
	Delivered map[int]bool
	// Profile is the one that an earlier job has saved, or nil.
	Profile *timings.Profile
}

// Checkpoint is a consistent cut through a job.
type Checkpoint struct {
	Barrier int64
	States  []State
	// Prepared is all uncommitted output from before the cut.
	Prepared []Prepared
	// Discoveries is how many Discover calls of this run had their splits handed
	// out before the cut.
	Discoveries int
	// Closed is set if no record will follow the cut in this run, and Last if the
	// input has ended.
	Closed, Last bool
	// Drained is set if the input has ended only because the job was told to end it.
	Drained bool
}

// Method is a method of Coordinator.
type Method uint8

// The methods.
const (
	CallStart Method = iota
	CallDiscover
	CallStore
	CallCommit
	CallExport
	CallClose
)

// Call is a call of a Coordinator as data, with the arguments of the methods that take one.
type Call struct {
	Method     Method
	Node       int
	Checkpoint *Checkpoint
	Folder     string
	Profile    *timings.Profile
}

// Return is the outcome of a Call, with the results of the methods that have one.
type Return struct {
	Err    error
	Start  *Start
	Splits []Split
	Size   int64
}

// Caller makes a Call of a job's Coordinator, wherever that is.
type Caller func(context.Context, Call) Return

// Calling returns the Caller of a Coordinator in this process. Cancelling the
// context cuts listing short, and never a commit.
func Calling(c Coordinator) Caller {
	return func(ctx context.Context, call Call) (r Return) {
		switch steady := context.WithoutCancel(ctx); call.Method {
		case CallStart:
			r.Start, r.Err = c.Start(ctx)
		case CallDiscover:
			r.Splits, r.Err = c.Discover(ctx, call.Node)
		case CallStore:
			r.Size, r.Err = c.Store(steady, call.Checkpoint)
		case CallCommit:
			r.Err = c.Commit(steady, call.Checkpoint)
		case CallExport:
			r.Err = c.Export(steady, call.Folder)
		case CallClose:
			r.Err = c.Close(steady, call.Profile)
		}
		return r
	}
}
