package control

import "time"

// Counters are a task's totals so far. Nothing changes them once they are reported.
type Counters struct {
	Operators []OperatorCounters
	// Busy, Idle and BackPressured add up to the time that the task has run.
	Busy, Idle, BackPressured time.Duration
	// Stall says what an operator has long been waiting for, or is "".
	Stall string
	// Time is set by a source task that has event time.
	Time *SourceTime
	// Watermark is the highest that any of its operators has been given.
	Watermark *Moment
	// Spilled is bytes written to spill files. Each is counted by some task of the process.
	Spilled int64
	// Stored is the bytes that the task has put on each blocking edge, once it has ended.
	Stored map[int]int64
	// Fetched is how long it took to get each side input, by edge, once it has ended.
	Fetched map[int]time.Duration
	// LocalBytes and RemoteBytes are what it has read from exchanges in its own process, and from others.
	LocalBytes, RemoteBytes int64
	// Keys has a sample for each edge that it has partitioned by key.
	Keys []KeySample
	// Memory is that of the task's process, while the task runs.
	Memory Memory
	// Accumulated is set once the task has finished.
	Accumulated []Accumulated
}

// Age is how long the task had run.
func (c *Counters) Age() time.Duration { return c.Busy + c.Idle + c.BackPressured }

// Memory is the bytes that a process uses, and those that it may.
type Memory struct{ Used, Limit int64 }

// KeySample is the commonest of the keys last sampled on an edge.
type KeySample struct {
	Edge      int
	Key       string
	Count, Of int
}

// Accumulated is one task's part of a user's accumulator, encoded.
type Accumulated struct {
	Name  string `json:"name"`
	Value []byte `json:"value"`
}

// OperatorCounters are one operator's totals.
type OperatorCounters struct {
	Node int
	// Taken is the part of RecordsIn that was in the latest batch.
	RecordsIn, Taken int64
	// Outputs has the records of each output.
	Outputs []int64
	// Own is the part of the task's Busy that was spent in this operator, and not in those it calls.
	Own time.Duration
	// Holding is how long it has now been running without returning or passing anything on.
	Holding time.Duration
	// Progress is the work a source has done, in the unit of Split.Size.
	Progress int64
	// Backlog is the records that a source has yet to read, if it Lags.
	Backlog int64
	Lags    bool

	Named      map[string]int64
	Gauges     map[string]float64
	Histograms map[string]Histogram
}
