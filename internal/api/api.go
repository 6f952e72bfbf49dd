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

// States lists them all.
var States = []State{Created, Running, Restarting, Finished, Failed, Canceled}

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
	Builtins       []string `json:"builtins,omitempty"`
	Embedded       bool     `json:"embedded,omitempty"`
}

// Session is a browser's, once it has signed in.
type Session struct {
	Pass    string    `json:"pass"`
	Expires time.Time `json:"expires"`
}

// Targets is a group in Prometheus's HTTP service discovery.
type Targets struct {
	Targets []string          `json:"targets"`
	Labels  map[string]string `json:"labels"`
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
	Workers      []Worker      `json:"workers,omitempty"`
}

// TaskManager is a live one.
type TaskManager struct {
	ID   string `json:"id"`
	Host string `json:"host"`
	Rack string `json:"rack"`
	// Labels are those that it was given.
	Labels    map[string]string `json:"labels,omitempty"`
	Address   string            `json:"address"`
	Platform  string            `json:"platform"`
	Slots     int               `json:"slotsNumber"`
	FreeSlots int               `json:"freeSlots"`
	Memory    int64             `json:"memory"`
	PID       int               `json:"pid"`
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
	// Headline is the start of a failed job's error, or else its first finding.
	Headline string `json:"headline,omitempty"`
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
	// Command is the built-in's name, if any, and the job's arguments.
	Command   []string  `json:"command,omitempty"`
	Diagnosis []Finding `json:"diagnosis,omitempty"`
	Progress
}

// Collected is one commit of a sink that collects records in the client.
type Collected struct {
	Operator int      `json:"operator"`
	Pieces   [][]byte `json:"pieces"`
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

// Matches reports whether the line is of an operator and a subtask, either of which may be "" for any.
func (l *LogLine) Matches(operator, subtask string) bool {
	return (operator == "" || l.Operator == operator) && (subtask == "" || l.Subtask == subtask)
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
