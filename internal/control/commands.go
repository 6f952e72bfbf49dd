package control

import "github.com/sluice-engine/sluice/internal/labels"

// Command goes from the JobManager to a worker. Commands arrive in order. A
// worker starts at its first Deploy, and one that has ended never starts again.
type Command struct {
	Job    JobID
	Worker WorkerID
	Action Action
}

// Action is what a Command asks for.
type Action interface{ action() }

// Deploy starts the tasks of one region that are placed on a worker.
type Deploy struct {
	Tasks []Task
	// Restores is the state to start from, by node.
	Restores map[int]*Restore
	// Slots has the worker in each slot of the streaming region.
	Slots []Peer
	// Share is how many of its TaskManager's slots the worker has the memory of, from now on.
	Share int
}

// Task is all that a worker needs, beside the plan, to run a task.
type Task struct {
	ID  TaskID
	Run Run
	// Inputs says what the task reads on each blocking edge. It does not read an
	// edge that is missing.
	Inputs map[int]Input
	// Splits are a streaming source's share. A batch source asks for its splits.
	Splits []Split
	// Held has it read none of them until it gets an AddSplits that is not.
	Held bool
	// Readers is how many of a source's subtasks have anything to read.
	Readers int
	// Record is that of a workflow's step that reads the intake.
	Record []byte
	// Labels are its TaskManager's.
	Labels labels.Set
	// Restores is filled in by the worker, from the Deploy.
	Restores map[int]*Restore
}

// Input is a result, and the worker that holds the part of each producer from First on.
type Input struct {
	Result  ResultID
	First   int
	Holders []Peer
}

// Holder is the worker that holds a producer's part.
func (in Input) Holder(producer int) Peer { return in.Holders[producer-in.First] }

// Producers is the range of those whose holders it has.
func (in Input) Producers() (first, end int) { return in.First, in.First + len(in.Holders) }

// AssignSplit answers SplitWanted. Split is nil when there are no more.
type AssignSplit struct {
	Task  TaskID
	Split *Split
}

// AddSplits gives a streaming source task splits that were found while it runs.
type AddSplits struct {
	Task   TaskID
	Splits []Split
	Held   bool
}

// InjectBarrier makes a job's streaming source tasks send a barrier.
type InjectBarrier struct {
	Barrier int64
	// Stop makes them read nothing after it.
	Stop bool
	// Whole makes sinks leave nothing open across it, as a savepoint needs.
	Whole bool
}

// EndInput makes a job's streaming source tasks end where they stand.
type EndInput struct{}

// ShareTime tells the source tasks of a time group how far all of them have come.
type ShareTime struct {
	Group int
	// Floor is the watermark that a task with no active split may take.
	Floor int64
	// Reading is the lowest SourceTime.Reading, which fast splits align to.
	Reading int64
}

// CancelTasks stops some of a job's tasks, or all if none is named.
type CancelTasks struct{ Tasks []TaskID }

// ReleaseResult drops a result that nothing will read again.
type ReleaseResult struct{ Result ResultID }

// ReleaseLoop drops what a loop that has ended kept between its rounds.
type ReleaseLoop struct{ Loop int }

// ReleaseJob drops everything of a job whose tasks have all ended.
type ReleaseJob struct{}

// KillWorker ends a worker's process at once.
type KillWorker struct{}

func (Deploy) action()        {}
func (AssignSplit) action()   {}
func (AddSplits) action()     {}
func (InjectBarrier) action() {}
func (ShareTime) action()     {}
func (CancelTasks) action()   {}
func (ReleaseResult) action() {}
func (ReleaseJob) action()    {}
func (ReleaseLoop) action()   {}
func (EndInput) action()      {}
func (KillWorker) action()    {}
