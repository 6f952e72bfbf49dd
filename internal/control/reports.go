package control

// Report goes from a task to the JobManager. Nothing follows a task's Ended.
type Report struct {
	Worker WorkerID
	Task   TaskID
	News   News
}

// MapError returns the report with its error, if its News has one, passed through change, which must keep nil.
func (r Report) MapError(change func(error) error) Report {
	switch news := r.News.(type) {
	case Ended:
		news.Err = change(news.Err)
		r.News = news
	case BarrierPassed:
		news.Err = change(news.Err)
		r.News = news
	}
	return r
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
