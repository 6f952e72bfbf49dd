package dataflow

import (
	"time"

	"github.com/sluice-engine/sluice/internal/api"
)

// Result is what a job has done, at its end or so far. Its counts are of the
// job's latest run: they start again when it resumes or restarts.
type Result struct {
	Duration time.Duration
	// Read and Written are the records that left sources and reached sinks. There a
	// record with a method RowCount() int, such as an Arrow batch, counts as that many.
	Read, Written int64
	// Counters has the total of each named counter.
	Counters map[string]int64
	// Gauges has the last value of each gauge of an operator with one subtask.
	Gauges    map[string]float64
	Operators []OperatorResult
	// Spilled is the bytes, compressed, that batch operators and results put on disk.
	Spilled  int64
	progress api.Progress

	// ResumedFrom is the checkpoint or savepoint that the job went on from, if any.
	ResumedFrom           string
	Checkpoints, Restarts int
	// Retries is how many times a batch task that had failed was run again.
	Retries int
	// Stopped is set if Stop ended the job before its input did.
	Stopped bool
	// AlreadyFinished is set if an earlier run had finished the job, so this one did nothing.
	AlreadyFinished bool

	// Progress is the share of the input that has been read, or -1 if its size is unknown.
	Progress float64
	// Round is the round of an iteration under way, or the last, from 1; Rounds is its limit.
	Round, Rounds int
	// Waiting says what holds a running job up, as in "needs 8 slots, has 4".
	Waiting string
	// HeldBy is the split that holds a running job's event time back, and
	// Watermark that split's: the zero time until it has given a record.
	HeldBy    string
	Watermark time.Time
}

// OperatorResult is one operator's counts, over all its subtasks.
type OperatorResult struct {
	Name                  string
	RecordsIn, RecordsOut int64
	// BySubtask is each subtask's part of RecordsIn, which shows a key that has more than its share.
	BySubtask []int64
	// Busy and BackPressured are how long the operator's chain has worked, and
	// waited for its consumers.
	Busy, BackPressured time.Duration
}

func resultOf(s api.Progress) *Result {
	r := &Result{
		Duration: time.Duration(s.Duration), Read: s.Read, Written: s.Written, Counters: s.Counters, Gauges: s.Gauges(), Spilled: s.Spilled, progress: s,
		ResumedFrom: s.ResumedFrom, Checkpoints: s.Checkpoints, Restarts: s.Restarts, Retries: s.Retries, Stopped: s.Stopped, AlreadyFinished: s.AlreadyFinished,
		Progress: s.Share, Round: s.Round, Rounds: s.Rounds, Waiting: s.Waiting, HeldBy: s.HeldBy, Watermark: s.Watermark,
	}
	for _, o := range s.Operators {
		r.Operators = append(r.Operators, OperatorResult{o.Name, o.RecordsIn, o.RecordsOut, o.BySubtask, time.Duration(o.Busy), time.Duration(o.BackPressured)})
	}
	return r
}
