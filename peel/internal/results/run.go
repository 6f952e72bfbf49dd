// Package results is what Peel stores of each run, and how it is laid out in a folder.
package results

import "time"

// Version is that of run.json.
const Version = 1

// Status is how a run ended.
type Status string

// The statuses. Only runs that are OK count towards any figure.
const (
	OK       Status = "ok"
	Failed   Status = "failed"
	TimedOut Status = "timed out"
	// Wrong is a run whose output failed its check.
	Wrong Status = "wrong output"
)

// Run is one repetition of one experiment with one choice of parameters.
type Run struct {
	Version    int    `json:"version"`
	Bundle     string `json:"bundle"`
	Suite      string `json:"suite"`
	Experiment string `json:"experiment"`
	// Workload is the same for experiments that do the same work on different systems.
	Workload string `json:"workload"`
	System   string `json:"system"`
	// Parameters are those that the suite sweeps.
	Parameters map[string]string `json:"parameters"`
	// Workers and Slots, which is for each worker, are 0 if they are not known.
	Workers int `json:"workers"`
	Slots   int `json:"slots"`
	// Repetition counts from 1, among the warm-ups or among the rest.
	Repetition int  `json:"repetition"`
	WarmUp     bool `json:"warm_up,omitempty"`
	// Fingerprint changes with the command, the settings, the binaries and the data.
	Fingerprint string   `json:"fingerprint"`
	Command     []string `json:"command"`
	// Versions is by system, and Data has each data set's SHA-256.
	Versions map[string]string `json:"versions"`
	Data     map[string]string `json:"data"`
	Nodes    []Node            `json:"nodes"`

	Started    time.Time `json:"started"`
	Status     Status    `json:"status"`
	ExitStatus int       `json:"exit_status"`
	Error      string    `json:"error,omitempty"`
	// Check says what the output was compared with, or is "" if it was not.
	Check string `json:"check,omitempty"`
	// A short job is executed several times in one metered window. Seconds is the mean of those, and Window all of it.
	Executions int     `json:"executions"`
	Seconds    float64 `json:"seconds"`
	Window     float64 `json:"window_seconds"`
	// These are 0 if they are not known. OwnSeconds is the mean time that the command reported, and so leaves out its start.
	// CPUSeconds, a mean, and PeakMemory, the most resident bytes of any process, are those of a command that no system works for.
	OwnSeconds float64 `json:"own_seconds,omitempty"`
	CPUSeconds float64 `json:"cpu_seconds,omitempty"`
	PeakMemory float64 `json:"peak_memory,omitempty"`
	// Records is how many one execution handles, or 0 if that is not known.
	Records int64 `json:"records,omitempty"`
	// Cost is that of one execution at the bundle's prices, or 0 if it has none.
	Cost  float64 `json:"cost,omitempty"`
	Power []Power `json:"power,omitempty"`
}

// Node is a machine that took part in a run. Several workers may share one.
type Node struct {
	Name     string `json:"name"`
	Platform string `json:"platform"`
	CPU      string `json:"cpu"`
	Cores    int    `json:"cores"`
	Memory   int64  `json:"memory"`
	Governor string `json:"governor,omitempty"`
	// Kernels is the set of vector instructions that Sluice uses there, and Linux the kernel's release.
	Kernels string `json:"kernels,omitempty"`
	Linux   string `json:"linux,omitempty"`
	// Slots is those of all its workers.
	Slots int     `json:"slots"`
	Usage []Usage `json:"usage"`
}

// Usage is a whole node's, in the interval that ends at some seconds into the window.
type Usage struct {
	At float64 `json:"at"`
	// CPU is the share of all cores that was busy, and Memory the bytes in use.
	CPU    float64 `json:"cpu"`
	Memory int64   `json:"memory"`
	// These are bytes a second.
	DiskRead    float64 `json:"disk_read"`
	DiskWritten float64 `json:"disk_written"`
	Received    float64 `json:"received"`
	Sent        float64 `json:"sent"`
}

// Power is what one meter measured in a run's window. Those of different meters are never added.
type Power struct {
	// Meter is its name in the bundle. Kind is snmp, console, rapl, command or model.
	Meter string `json:"meter"`
	Kind  string `json:"kind"`
	// Estimate is set if the watts are modelled.
	Estimate bool    `json:"estimate,omitempty"`
	Samples  []Watts `json:"samples"`
	// Energy is nil if there is no figure, and Note then says why.
	Energy *Energy `json:"energy,omitempty"`
	Note   string  `json:"note,omitempty"`
}

// Watts is one sample, at some seconds into the window. In a gap it has no Watts, and an Error.
type Watts struct {
	At    float64  `json:"at"`
	Watts *float64 `json:"watts"`
	Error string   `json:"error,omitempty"`
}

// Energy is that of one execution.
type Energy struct {
	MeanWatts float64 `json:"mean_watts"`
	Joules    float64 `json:"joules"`
	// These are nil if the idle power, or the number of records, is not known.
	IdleWatts       *float64 `json:"idle_watts,omitempty"`
	JoulesAboveIdle *float64 `json:"joules_above_idle,omitempty"`
	JoulesPerRecord *float64 `json:"joules_per_record,omitempty"`
}
