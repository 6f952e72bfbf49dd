// Package control is what a JobManager, its TaskManagers and a job's
// coordinator say to each other. Whatever has a user's type is bytes here.
package control

import (
	"encoding/json"
)

// JobID tells a JobManager's jobs apart.
type JobID int

// WorkerID names what runs one run's tasks on one TaskManager. Later workers have higher ids.
type WorkerID int64

// Peer is a worker, and the address of its TaskManager's data port.
type Peer struct {
	Worker  WorkerID
	Address string
}

// Run tells one run of a job from every other, for good.
type Run struct {
	Job   string
	Epoch int64
}

// CheckpointID names a checkpoint for good.
type CheckpointID struct {
	Job    string `json:"job"`
	Epoch  int64  `json:"epoch"`
	Number int64  `json:"number"`
}

// TaskID names one parallel instance of a chain, in one round.
type TaskID struct {
	Job     JobID
	Chain   int
	Subtask int
	Round   int // of the loop that the chain is in, from 0
	// Attempt is how many copies of a batch task this run has started before.
	Attempt int
}

// ResultID names what all subtasks wrote to a blocking edge in one round.
type ResultID struct {
	Edge  int
	Round int
}

// Split is a piece of a source's input.
type Split struct {
	ID       string   `json:"id"`
	Position []byte   `json:"position"`
	Size     int64    `json:"size,omitempty"`
	Hosts    []string `json:"hosts,omitempty"`
	Racks    []string `json:"racks,omitempty"`
	Live     bool     `json:"live,omitempty"`
	// Watermark is how far the split's event time has come.
	Watermark int64 `json:"watermark"`
}

// Prepared is a piece of a sink's output that waits to be committed.
type Prepared struct {
	Node    int
	Subtask int
	Data    []byte
}

// Snapshot is what a task hands over at a barrier or at its end.
type Snapshot struct {
	States []State
	// Prepared is the output prepared since the task's last Snapshot.
	Prepared []Prepared
}

// State is all that one subtask of an operator needs to go on from a barrier.
type State struct {
	Node      int   `json:"-"`
	Subtask   int   `json:"subtask"`
	Watermark int64 `json:"watermark"`
	// Splits are those that a source has not finished, at their positions.
	Splits []Split `json:"splits,omitempty"`
	// Reached is the furthest that any of a source's splits has come in event time.
	Reached *Moment `json:"reached,omitempty"`
	// Files hold its tables: a base, then changes to it.
	Files []StateFile `json:"files,omitempty"`
	// Entries counts the live entries of each table.
	Entries map[string]int64 `json:"entries,omitempty"`
}

// Moment is an event time. It is a struct because gob sends a pointer to 0 as nil.
type Moment struct{ At int64 }

// MarshalJSON writes a number.
func (m Moment) MarshalJSON() ([]byte, error) { return json.Marshal(m.At) }

// UnmarshalJSON reads a number.
func (m *Moment) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, &m.At) }

// StateFile is a file of table entries, in a checkpoint's folder.
type StateFile struct {
	Name     string `json:"name"`
	Size     int64  `json:"size"`
	Checksum uint32 `json:"crc32c"`
}

// Restore is an operator's part of the checkpoint that a run starts from.
type Restore struct {
	Folder string
	// Tables describes the stored tables, but for those that are dropped.
	Tables   []Table
	Subtasks []State
	// Watermark is the lowest of the subtasks'.
	Watermark int64
}

// Table describes the entries of one named state.
type Table struct {
	Name string `json:"name"`
	// Key and Value describe the types, so that a change to them is noticed.
	Key   string          `json:"key,omitempty"`
	Value json.RawMessage `json:"value"`
}

// SourceTime is where event time stands in a source task's splits.
type SourceTime struct {
	// Active is false if every split is finished or idle.
	Active bool
	// Watermark is the lowest of the active splits', and Holder that split.
	Watermark int64
	Holder    string
	// Reading is the lowest of the active splits that have shown a time.
	Reading int64
	// Highest is the furthest that any split has come.
	Highest int64
	// Deliveries counts the AddSplits commands that the task has carried out.
	Deliveries int
}
