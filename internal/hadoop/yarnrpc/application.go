package yarnrpc

import (
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/hadoop/wire"
)

// State is how far an application has come.
type State string

// The states of an application.
const (
	New       State = "NEW"
	NewSaving State = "NEW_SAVING"
	Submitted State = "SUBMITTED"
	Accepted  State = "ACCEPTED"
	Running   State = "RUNNING"
	Finished  State = "FINISHED"
	Failed    State = "FAILED"
	Killed    State = "KILLED"
)

// Ended tells whether the state is the application's last.
func (s State) Ended() bool { return s == Finished || s == Failed || s == Killed }

// FinalStatus is how an application went. One that its master ends is Finished, whatever this is.
type FinalStatus string

// The final statuses of an application.
const (
	Undefined    FinalStatus = "UNDEFINED"
	Succeeded    FinalStatus = "SUCCEEDED"
	StatusFailed FinalStatus = "FAILED"
	StatusKilled FinalStatus = "KILLED"
	StatusEnded  FinalStatus = "ENDED"
)

// enum has each name at the index that is its number.
type enum[T ~string] []T

var (
	stateNumbers  = enum[State]{1: New, NewSaving, Submitted, Accepted, Running, Finished, Failed, Killed}
	statusNumbers = enum[FinalStatus]{Undefined, Succeeded, StatusFailed, StatusKilled, StatusEnded}
)

func (e enum[T]) number(name T) (number int64, known bool) {
	i := slices.Index(e, name)
	return int64(i), i >= 0 && name != ""
}

// name is empty for a number that is not known.
func (e enum[T]) name(number int64) T {
	if number < 0 || number >= int64(len(e)) {
		return ""
	}
	return e[number]
}

// Submission is an application to run. Where Name, Queue, Type or MaxAttempts is zero, the cluster's default holds.
type Submission struct {
	ID                ApplicationID
	Name, Queue, Type string
	Master            Launch
	// Resource is the size of the master's container.
	Resource Resource
	// MaxAttempts is how many masters may fail. The cluster has a limit of its own.
	MaxAttempts int32
	// KeepContainers lets the containers outlive a master, for the next to inherit.
	KeepContainers bool
	// FailuresCountFor is how long a master's failure counts towards MaxAttempts; 0 is for ever.
	FailuresCountFor time.Duration
}

func (s Submission) encode() ([]byte, error) {
	launch, err := s.Master.encode()
	b := wire.Builder{}.Bytes(1, s.ID.encode()).Bytes(5, launch).Int(8, int64(s.MaxAttempts)).Bytes(9, s.Resource.encode()).Bool(11, s.KeepContainers)
	if s.Name != "" {
		b = b.Text(2, s.Name)
	}
	if s.Queue != "" {
		b = b.Text(3, s.Queue)
	}
	if s.Type != "" {
		b = b.Text(10, s.Type)
	}
	if s.FailuresCountFor > 0 {
		b = b.Int(13, s.FailuresCountFor.Milliseconds())
	}
	return b, err
}

// Report is what the ResourceManager knows of an application. What it does not know is zero.
type Report struct {
	ID                      ApplicationID
	User, Queue, Name, Type string
	// Host and Port are what the master has registered.
	Host        string
	Port        int
	State       State
	Final       FinalStatus
	Diagnostics string
	// TrackingURL is a page of the ResourceManager, or of its proxy for the master's.
	TrackingURL string
	Started     time.Time
	Attempt     int32
	// Containers includes the master's.
	Containers int
}

func decodeReport(m wire.Message) Report {
	r := Report{
		ID:   decodeApplicationID(m.Required(1)),
		User: m.Text(2), Queue: m.Text(3), Name: m.Text(4), Type: m.Text(18),
		Host: known(m.Text(5)), Port: int(max(0, m.Int(6))),
		State: stateNumbers.name(m.Int(8)), Final: statusNumbers.name(m.Int(13)),
		Diagnostics: known(m.Text(10)), TrackingURL: known(m.Text(9)),
		Attempt: int32(max(0, m.Child(16).Int(2))), Containers: int(max(0, m.Child(14).Int(1))),
	}
	if started := m.Int(11); started > 0 {
		r.Started = time.UnixMilli(started)
	}
	return r
}

func known(text string) string {
	if text == "N/A" {
		return ""
	}
	return text
}
