// Package api is the bodies of the REST API. The OpenAPI description, which the
// JobManager serves, says what each field means.
package api

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
)

// Prefix is the start of every route of this version.
const Prefix = "/v1"

// State is where a job is in its life. The names are Flink's.
type State string

// The states.
const (
	Created    State = "CREATED"
	Running    State = "RUNNING"
	Restarting State = "RESTARTING"
	Finished   State = "FINISHED"
	Failed     State = "FAILED"
	Canceled   State = "CANCELED"
)

// Ended reports whether the state is a last one.
func (s State) Ended() bool { return s == Finished || s == Failed || s == Canceled }

// Problem is the body of a route's refusal.
type Problem struct {
	Errors []string `json:"errors"`
}

// Overview is a cluster in figures.
type Overview struct {
	TaskManagers   int      `json:"taskmanagers"`
	SlotsTotal     int      `json:"slots-total"`
	SlotsAvailable int      `json:"slots-available"`
	JobsRunning    int      `json:"jobs-running"`
	JobsFinished   int      `json:"jobs-finished"`
	JobsCancelled  int      `json:"jobs-cancelled"`
	JobsFailed     int      `json:"jobs-failed"`
	Address        string   `json:"address"`
	Platform       string   `json:"platform"`
	Protocol       string   `json:"protocol"`
	PID            int      `json:"pid"`
	MaxUpload      int64    `json:"max-upload"`
	JobManagers    []string `json:"jobmanagers,omitempty"`
	Waiting        string   `json:"waiting,omitempty"`
}

// Leadership is what one JobManager knows of who leads.
type Leadership struct {
	Leads       bool     `json:"leads"`
	Term        int64    `json:"term,omitempty"`
	JobManagers []string `json:"jobmanagers,omitempty"`
}

// TaskManagers is the answer of /taskmanagers.
type TaskManagers struct {
	TaskManagers []TaskManager `json:"taskmanagers"`
}

// TaskManager is a live one.
type TaskManager struct {
	ID        string `json:"id"`
	Host      string `json:"host"`
	Rack      string `json:"rack"`
	Address   string `json:"address"`
	Platform  string `json:"platform"`
	Slots     int    `json:"slotsNumber"`
	FreeSlots int    `json:"freeSlots"`
	Memory    int64  `json:"memory"`
	PID       int    `json:"pid"`
}

// Submission asks for a job to be run.
type Submission struct {
	// Builtin names a built-in job, or else Binaries has the hash of an upload for each platform.
	Builtin  string            `json:"builtin,omitempty"`
	Binaries []string          `json:"binaries,omitempty"`
	Args     []string          `json:"args,omitempty"`
	Folder   string            `json:"folder,omitempty"`
	Settings map[string]string `json:"settings,omitempty"`
	Files    map[string]string `json:"files,omitempty"`
	Attached bool              `json:"attached,omitempty"`
}

// CheckFileName says why a shipped file cannot have a name.
func CheckFileName(name string) error {
	elements := strings.Split(name, "/")
	if !filepath.IsLocal(name) || slices.ContainsFunc(elements, func(e string) bool { return e == ".." || e == "." || e == "" }) || strings.ContainsAny(name, "\\\x00") {
		return fmt.Errorf("a shipped file cannot be named %q: a name is a relative path, with no .. in it", name)
	}
	return nil
}

// Jobs is the answer of /jobs.
type Jobs struct {
	Jobs []Summary `json:"jobs"`
}

// Summary is a job in a list.
type Summary struct {
	ID          string    `json:"id"`
	Name        string    `json:"name"`
	Status      State     `json:"status"`
	Parallelism int       `json:"parallelism"`
	Submitted   time.Time `json:"submitted"`
	Ended       time.Time `json:"ended,omitzero"`
}

// Job is all that is known of one.
type Job struct {
	Summary
	Error string `json:"error,omitempty"`
	// Misuse is set if the error is in how the job was started.
	Misuse        bool   `json:"misuse,omitempty"`
	CheckpointDir string `json:"checkpoint_dir,omitempty"`
	// Savepoint is the latest that was asked for and written.
	Savepoint  string `json:"savepoint,omitempty"`
	WantsInput bool   `json:"wants_input,omitempty"`
	Progress
}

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
	Watermark time.Time        `json:"watermark,omitzero"`

	ResumedFrom     string `json:"resumed_from,omitempty"`
	Checkpoints     int    `json:"checkpoints"`
	Restarts        int    `json:"restarts"`
	Retries         int    `json:"retries"`
	Speculated      int    `json:"speculated"`
	Stopped         bool   `json:"stopped,omitempty"`
	Drained         bool   `json:"drained,omitempty"`
	AlreadyFinished bool   `json:"already_finished,omitempty"`

	Slots       int            `json:"slots"`
	SetAside    []string       `json:"set_aside,omitempty"`
	Locality    map[string]int `json:"locality,omitempty"`
	LocalBytes  int64          `json:"local_bytes"`
	RemoteBytes int64          `json:"remote_bytes"`

	Operators   []Operator            `json:"operators,omitempty"`
	Tasks       []Task                `json:"tasks,omitempty"`
	Accumulated []control.Accumulated `json:"accumulated,omitempty"`
}

// Collected is one commit of a sink that collects records in the client.
type Collected struct {
	Operator int      `json:"operator"`
	Pieces   [][]byte `json:"pieces"`
}

// Operator is one operator's counts.
type Operator struct {
	Name          string  `json:"name"`
	RecordsIn     int64   `json:"records_in"`
	RecordsOut    int64   `json:"records_out"`
	BySubtask     []int64 `json:"records_in_by_subtask"`
	Busy          Millis  `json:"busy_ms"`
	BackPressured Millis  `json:"back_pressured_ms"`
	Skewed        bool    `json:"skewed,omitempty"`
}

// Task is one attempt of one subtask of a chain.
type Task struct {
	Chain       int    `json:"chain"`
	Name        string `json:"name"`
	Subtask     int    `json:"subtask"`
	Round       int    `json:"round"`
	Attempt     int    `json:"attempt"`
	Speculative bool   `json:"speculative,omitempty"`
	Status      State  `json:"status"`
	TaskManager string `json:"taskmanager"`
	Host        string `json:"host"`
	Locality    string `json:"locality"`
	LocalBytes  int64  `json:"local_bytes"`
	RemoteBytes int64  `json:"remote_bytes"`
}

// Stop asks for a savepoint, or for a job to stop.
type Stop struct {
	// Folder gets a new savepoint. The default is the job's --savepoint.
	Folder string `json:"target-directory,omitempty"`
	Drain  bool   `json:"drain,omitempty"`
}

// Savepoint answers a Stop.
type Savepoint struct {
	Location string `json:"location,omitempty"`
}

// The sources of log lines, beside TaskManagers.
const (
	FromJobManager  = "jobmanager"
	FromCoordinator = "coordinator"
)

// LogLine is one line of a job's log.
type LogLine struct {
	Time     time.Time         `json:"time"`
	Level    string            `json:"level"`
	From     string            `json:"from"`
	Operator string            `json:"operator,omitempty"`
	Subtask  string            `json:"subtask,omitempty"`
	Message  string            `json:"message"`
	Fields   map[string]string `json:"fields,omitempty"`
}

// Millis is a duration that JSON has in milliseconds.
type Millis time.Duration

// MarshalJSON writes a number, to the microsecond.
func (m Millis) MarshalJSON() ([]byte, error) {
	return json.Marshal(float64(time.Duration(m).Microseconds()) / 1000)
}

// UnmarshalJSON reads a number.
func (m *Millis) UnmarshalJSON(text []byte) error {
	var millis float64
	err := json.Unmarshal(text, &millis)
	*m = Millis(millis * float64(time.Millisecond))
	return err
}
