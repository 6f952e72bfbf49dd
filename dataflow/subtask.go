package dataflow

import (
	"context"
	"log/slog"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/task"
)

// Subtask is one parallel instance of an operator, as its user code sees it.
// Defer is for the goroutine that the Subtask was given to; the other methods
// are for any.
type Subtask task.Handle

func (s *Subtask) operator() *task.Context { return (*task.Handle)(s).Context() }

// Context is done when the subtask is cancelled or has ended.
func (s *Subtask) Context() context.Context { return s.operator().Task.Context() }

// Index is the subtask's number, from 0 to Parallelism()-1. In a
// workflow's step, which has a subtask for each record, there is no such limit.
func (s *Subtask) Index() int { return s.operator().Subtask() }

// Parallelism is how many subtasks the operator has.
func (s *Subtask) Parallelism() int { return s.operator().Node.Parallelism }

// Round is the round of the iteration that the operator is in, from 0.
func (s *Subtask) Round() int { return s.operator().Task.Spec.ID.Round }

// Run identifies the run that the subtask belongs to.
func (s *Subtask) Run() RunID { return RunID(s.operator().Task.Spec.Run) }

// Attempt is how many times the subtask has been started before in this run: it
// may have failed or been lost, or on a cluster be slow and running still. With
// Run and Index it makes a name that nothing else has had.
func (s *Subtask) Attempt() int { return s.operator().Task.Spec.ID.Attempt }

// Label returns one of the labels of the TaskManager that the subtask runs on, or "".
// Each has "name", "host" and "platform".
func (s *Subtask) Label(key string) string { return s.operator().Task.Spec.Labels[key] }

// Logger names the operator and subtask in what it logs.
func (s *Subtask) Logger() *slog.Logger { return s.operator().Logger() }

// Defer has release run when the subtask ends, whether it finished, failed or
// was cancelled. An error from it fails the job.
func (s *Subtask) Defer(release func() error) { s.operator().Defer(release) }

// Progress adds to the work that a source has done, in the unit of Split.Size.
func (s *Subtask) Progress(done int64) { s.operator().Progress.Add(done) }

// Backlog changes the number of records that a source has yet to read, which is
// shown as its lag. A reader adds what it learns of, and takes off what it reads or leaves.
func (s *Subtask) Backlog(change int64) { s.operator().Backlog(change) }

// Stall gives the reason why the subtask cannot go on, such as a server that is
// down. The job's status and progress line show it until over is called.
func (s *Subtask) Stall(reason string) (over func()) { return s.operator().Stall(reason) }

// Permanent marks an error as one that trying again would only repeat, so that
// a batch task that fails with it is not retried. Permanent(nil) is nil.
func Permanent(err error) error { return control.Permanent(err) }

// RunID tells one run of a job from every other. Sinks build names from it,
// with Subtask.Index and Subtask.Attempt.
type RunID struct {
	// Job is a few random letters and digits, the same in all runs that share a
	// checkpoint folder.
	Job string
	// Epoch is higher in each later run or restart of the job.
	Epoch int64
}
