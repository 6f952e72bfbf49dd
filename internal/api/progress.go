package api

import (
	"time"

	"github.com/sluice-engine/sluice/internal/control"
)

// Progress is what a job has done in its latest run.
type Progress struct {
	Duration  Millis `json:"duration_ms"`
	Streaming bool   `json:"streaming"`
	Unbounded bool   `json:"unbounded"`
	Waiting   string `json:"waiting,omitempty"`
	// Share is how much of the input has been read, or -1 if its size is unknown.
	Share     float64          `json:"progress"`
	Read      int64            `json:"records_read"`
	Written   int64            `json:"records_written"`
	Counters  map[string]int64 `json:"counters,omitempty"`
	Spilled   int64            `json:"spilled_bytes"`
	Round     int              `json:"round,omitempty"`
	Rounds    int              `json:"rounds,omitempty"`
	HeldBy    string           `json:"watermark_held_by,omitempty"`
	HeldFor   Millis           `json:"watermark_held_ms,omitempty"`
	Watermark time.Time        `json:"watermark,omitzero"`
	Reached   time.Time        `json:"watermark_reached,omitzero"`

	ResumedFrom       string       `json:"resumed_from,omitempty"`
	Checkpoints       int          `json:"checkpoints"`
	FailedCheckpoints int          `json:"failed_checkpoints"`
	CheckpointHistory []Checkpoint `json:"checkpoint_history,omitempty"`
	Failures          []Failure    `json:"failures,omitempty"`
	Restarts          int          `json:"restarts"`
	Retries           int          `json:"retries"`
	Speculated        int          `json:"speculated"`
	// Given counts the queued tasks that were moved to a less loaded TaskManager.
	Given           int  `json:"given"`
	Stopped         bool `json:"stopped,omitempty"`
	Drained         bool `json:"drained,omitempty"`
	AlreadyFinished bool `json:"already_finished,omitempty"`

	Slots       int            `json:"slots"`
	Workers     []Worker       `json:"workers,omitempty"`
	SetAside    []string       `json:"set_aside,omitempty"`
	Locality    map[string]int `json:"locality,omitempty"`
	LocalBytes  int64          `json:"local_bytes"`
	RemoteBytes int64          `json:"remote_bytes"`

	Operators   []Operator            `json:"operators,omitempty"`
	Chains      []ChainLoad           `json:"chains,omitempty"`
	Exchanges   []Exchange            `json:"exchanges,omitempty"`
	Tasks       []Task                `json:"tasks,omitempty"`
	Timeline    []Span                `json:"timeline,omitempty"`
	Accumulated []control.Accumulated `json:"accumulated,omitempty"`
}

// Gauges has the gauges of the operators that have one subtask, as figures of the
// whole job. Of two with one name, the later operator's holds.
func (p Progress) Gauges() map[string]float64 {
	gauges := map[string]float64{}
	for _, o := range p.Operators {
		for _, gauge := range o.Gauges {
			if len(o.BySubtask) == 1 {
				gauges[gauge.Name] = gauge.Value
			}
		}
	}
	return gauges
}

// Operator is one operator's counts.
type Operator struct {
	Name          string  `json:"name"`
	Site          string  `json:"site"`
	Chain         int     `json:"chain"`
	Source        bool    `json:"source,omitempty"`
	RecordsIn     int64   `json:"records_in"`
	RecordsOut    int64   `json:"records_out"`
	BySubtask     []int64 `json:"records_in_by_subtask"`
	RateIn        float64 `json:"rate_in"`
	RateOut       float64 `json:"rate_out"`
	Busy          Millis  `json:"busy_ms"`
	Idle          Millis  `json:"idle_ms"`
	BackPressured Millis  `json:"back_pressured_ms"`
	Own           Millis  `json:"own_ms"`
	// Load is its share of the time of its chain's busiest subtask.
	Load    float64 `json:"load"`
	Skew    *Skew   `json:"skew,omitempty"`
	Backlog *int64  `json:"backlog,omitempty"`
	Call    *Call   `json:"call,omitempty"`

	Counters   map[string]int64             `json:"counters,omitempty"`
	Gauges     []Gauge                      `json:"gauges,omitempty"`
	Histograms map[string]control.Histogram `json:"histograms,omitempty"`
}

// Skew is a subtask that gets far more records than the others.
type Skew struct {
	Subtask int     `json:"subtask"`
	Share   float64 `json:"share"`
}

// Call is the longest that is overdue in an operator.
type Call struct {
	Subtask  int    `json:"subtask"`
	Duration Millis `json:"duration_ms"`
}

// Gauge is one subtask's.
type Gauge struct {
	Name    string  `json:"name"`
	Subtask int     `json:"subtask"`
	Value   float64 `json:"value"`
}

// Shares is how time was spent: in the last few seconds while anything runs, and in all after that. The rest was idle.
type Shares struct {
	Busy          float64 `json:"busy"`
	BackPressured float64 `json:"back_pressured"`
}

// ChainLoad is how one chain is doing.
type ChainLoad struct {
	Name        string `json:"name"`
	Operators   []int  `json:"operators"`
	Parallelism int    `json:"parallelism"`
	Running     int    `json:"running"`
	Finished    int    `json:"finished"`
	Shares
	// Busiest is a subtask, and MostBusy its Busy.
	Busiest   int       `json:"busiest"`
	MostBusy  float64   `json:"most_busy"`
	Watermark time.Time `json:"watermark,omitzero"`
}

// Exchange is an edge between two chains.
type Exchange struct {
	// From and To are operators.
	From         int     `json:"from"`
	To           int     `json:"to"`
	Partitioning string  `json:"partitioning"`
	Blocking     bool    `json:"blocking,omitempty"`
	Feedback     bool    `json:"feedback,omitempty"`
	Records      int64   `json:"records"`
	Rate         float64 `json:"rate"`
	HotKey       *HotKey `json:"hot_key,omitempty"`
}

// HotKey is a key that has a large share of an exchange's records.
type HotKey struct {
	Key   string  `json:"key"`
	Share float64 `json:"share"`
}

// Task is one attempt of one subtask of a chain.
type Task struct {
	Chain       int     `json:"chain"`
	Name        string  `json:"name"`
	Subtask     int     `json:"subtask"`
	Round       int     `json:"round"`
	Attempt     int     `json:"attempt"`
	Speculative bool    `json:"speculative,omitempty"`
	Status      State   `json:"status"`
	TaskManager string  `json:"taskmanager"`
	Host        string  `json:"host"`
	Locality    string  `json:"locality"`
	LocalBytes  int64   `json:"local_bytes"`
	RemoteBytes int64   `json:"remote_bytes"`
	Records     int64   `json:"records"`
	Rate        float64 `json:"rate"`
	Duration    Millis  `json:"duration_ms"`
	Shares
	Watermark time.Time `json:"watermark,omitzero"`
	Backlog   *int64    `json:"backlog,omitempty"`
}

// Span is the time that one attempt of a batch region has had a slot.
type Span struct {
	Chain       int    `json:"chain"`
	Subtask     int    `json:"subtask"`
	Round       int    `json:"round,omitempty"`
	Attempt     int    `json:"attempt,omitempty"`
	TaskManager string `json:"taskmanager"`
	Status      State  `json:"status"`
	Start       Millis `json:"start_ms"`
	Duration    Millis `json:"duration_ms"`
}

// Checkpoint is one that has ended or is under way.
type Checkpoint struct {
	Number    int64     `json:"number"`
	Status    State     `json:"status"`
	Started   time.Time `json:"started"`
	Duration  Millis    `json:"duration_ms"`
	Size      int64     `json:"size"`
	Savepoint string    `json:"savepoint,omitempty"`
	Error     string    `json:"error,omitempty"`
	Awaited   string    `json:"awaited,omitempty"`
}

// Failure is something that went wrong, and what was done about it.
type Failure struct {
	Time     time.Time `json:"time"`
	Cause    string    `json:"cause"`
	Reaction string    `json:"reaction"`
	// Root is set unless it is taken for a consequence of an earlier one.
	Root bool `json:"root,omitempty"`
}

// Worker is a job's process on a TaskManager.
type Worker struct {
	Job         string `json:"job,omitempty"`
	TaskManager string `json:"taskmanager"`
	Slots       int    `json:"slots"`
	MemoryUsed  int64  `json:"memory_used"`
	MemoryLimit int64  `json:"memory_limit"`
	// Silent is how long its running tasks have not reported.
	Silent Millis `json:"silent_ms"`
}

// Finding is one reason why a job is slow or stuck.
type Finding struct {
	Kind   string `json:"kind"`
	Text   string `json:"text"`
	Advice string `json:"advice,omitempty"`
	// Operator is the one that it is about, if any.
	Operator *int `json:"operator,omitempty"`
}

// Profile is where a worker's time or memory goes.
type Profile struct {
	Unit   string  `json:"unit"`
	Total  int64   `json:"total"`
	Frames []Frame `json:"frames"`
}

// Frame is a function on one path of calls. In a list, those that it calls follow it.
type Frame struct {
	Function string `json:"function"`
	Depth    int    `json:"depth"`
	Value    int64  `json:"value"`
	Self     int64  `json:"self"`
}
