package dataflow

import (
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/graph"
)

// Result is what a job has done, at its end or so far. Its counts are of the
// job's latest run: they start again when it resumes or restarts.
type Result struct {
	Duration time.Duration
	// Read and Written are the records that left sources and reached sinks.
	Read, Written int64
	// Counters has the total of each named counter.
	Counters  map[string]int64
	Operators []OperatorResult
	// Spilled is the bytes, compressed, that batch operators and results put on disk.
	Spilled     int64
	accumulated []control.Accumulated
	// skewed is the first keyed operator of which one subtask got far more than its share.
	skewed *OperatorResult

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

func (j *Job) describe() *Result {
	status := j.submitted.Status()
	r := &Result{
		Duration: time.Since(j.began), Counters: map[string]int64{}, ResumedFrom: status.From, Checkpoints: status.Checkpoints, Restarts: status.Restarts,
		Stopped: status.Stopped, AlreadyFinished: status.AlreadyFinished, Waiting: status.Waiting, HeldBy: status.Holder,
		Spilled: status.Spilled, accumulated: status.Accumulated, Retries: status.Retries,
	}
	if r.Progress, r.Round, r.Rounds = -1, status.Round, status.Rounds; status.Total > 0 {
		r.Progress = float64(status.Done) / float64(status.Total)
	}
	if status.Holder != "" && status.Watermark != eventtime.None {
		r.Watermark = time.UnixMilli(status.Watermark).UTC()
	}
	for id, counts := range status.Operators {
		node := &j.plan.Nodes[id]
		bySubtask := make([]int64, node.Parallelism)
		copy(bySubtask, counts.BySubtask)
		r.Operators = append(r.Operators, OperatorResult{node.Name, counts.RecordsIn, counts.RecordsOut, bySubtask, counts.Busy, counts.BackPressured})
		if r.skewed == nil && j.isSkewed(id, bySubtask, counts.RecordsIn) {
			r.skewed = new(r.Operators[id])
		}
		if node.Is(graph.Source) {
			r.Read += counts.RecordsOut
		} else if node.Is(graph.Sink) {
			r.Written += counts.RecordsIn
		}
		for name, count := range counts.Named {
			r.Counters[name] += count
		}
	}
	return r
}

// minSkew is the fewest records whose uneven spread is worth a word.
const minSkew = 100_000

// isSkewed reports whether a subtask after a shuffle by key got twice as many records as the others do on average.
func (j *Job) isSkewed(node int, bySubtask []int64, total int64) bool {
	most, others := slices.Max(bySubtask), int64(len(bySubtask)-1)
	return others > 0 && most >= minSkew && most*others > 2*(total-most) &&
		slices.ContainsFunc(j.plan.Inputs(node), func(edge int) bool { return j.plan.Edges[edge].Partitioning == graph.Hash })
}
