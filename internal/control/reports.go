package control

// Report goes from a task to the JobManager. Nothing follows a task's Ended.
type Report struct {
	Worker WorkerID
	Task   TaskID
	News   News
}

// News is what a Report says.
type News interface{ news() }

// SplitWanted asks for a batch source's next split.
type SplitWanted struct {
	// Number is how many the task has had.
	Number int
}

// BarrierPassed says that a barrier has gone through a task's whole chain, and
// that its state is stored, or else why not.
type BarrierPassed struct {
	Barrier  int64
	Snapshot Snapshot
	Err      error
}

// Ended is sent once a task's operators are closed.
type Ended struct {
	Err      error
	Snapshot Snapshot
	Counters Counters
}

func (SplitWanted) news()   {}
func (BarrierPassed) news() {}
func (SourceTime) news()    {}
func (Counters) news()      {}
func (Ended) news()         {}
