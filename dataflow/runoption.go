package dataflow

import (
	"cmp"
	"io"
	"log/slog"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/settings"
)

// RunOption sets for Run or Start what an engine flag sets for Main.
type RunOption struct{ set func(*settings.Settings) }

// Mode is how a job is run. It changes when results appear, not what they are.
type Mode string

// The modes.
const (
	// Auto is Streaming for a job with an unbounded source, and else Batch.
	Auto = Mode(graph.Auto)
	// Batch runs stage after stage, on as few as one slot. No record is late.
	Batch = Mode(graph.Batch)
	// Streaming runs all operators at once, with watermarks and checkpoints.
	Streaming = Mode(graph.Streaming)
)

// Backend is where keyed state lives.
type Backend string

// The backends. They store the same checkpoints, so a job can change between runs.
const (
	// Heap keeps all state in memory.
	Heap Backend = settings.Heap
	// Badger keeps in memory what fits, and the rest in the spill folder.
	Badger Backend = settings.Badger
)

// WithName sets the name by which the job knows its checkpoints. The default is the binary's.
func WithName(name string) RunOption { return RunOption{func(s *settings.Settings) { s.Name = name }} }

// WithParallelism sets the job's parallelism. The default is the number of cores.
func WithParallelism(subtasks int) RunOption {
	return RunOption{func(s *settings.Settings) { s.Parallelism = subtasks }}
}

// WithMode sets the job's mode.
func WithMode(mode Mode) RunOption {
	return RunOption{func(s *settings.Settings) { s.Mode = graph.Mode(mode) }}
}

// WithMemory sets the bytes that the job may use, half of them for its tables
// and results. Run leaves Go's own memory limit to the caller.
func WithMemory(bytes int64) RunOption {
	return RunOption{func(s *settings.Settings) { s.Memory = bytes }}
}

// WithSpillDir sets the folder for what does not fit in memory. The default is os.TempDir.
func WithSpillDir(folder string) RunOption {
	return RunOption{func(s *settings.Settings) { s.SpillDir = folder }}
}

// WithBatchSize sets the most records in a batch. The default is 1024.
func WithBatchSize(records int) RunOption {
	return RunOption{func(s *settings.Settings) { s.BatchSize = records }}
}

// WithMaxRate limits each source to so many records a second, over all its subtasks.
func WithMaxRate(recordsPerSecond float64) RunOption {
	return RunOption{func(s *settings.Settings) { s.MaxRate = recordsPerSecond }}
}

// WithSlots sets how many parallel slices may run at once. The default is the
// highest parallelism in the job.
func WithSlots(slots int) RunOption { return RunOption{func(s *settings.Settings) { s.Slots = slots }} }

// WithLabels gives the run's one TaskManager some labels, each KEY or KEY=VALUE, for the operators that want them with [On].
func WithLabels(given ...string) RunOption {
	return RunOption{func(s *settings.Settings) {
		for _, label := range given {
			s.Invalid = cmp.Or(s.Invalid, s.Labels.Set(label))
		}
	}}
}

// WithScheduler sets the order in which ready tasks start: fifo, lns, lnsnl, spt, lpt or critical-path.
func WithScheduler(policy string) RunOption {
	return RunOption{func(s *settings.Settings) { s.Scheduler = control.Policy(policy) }}
}

// WithProfile names the file of the job's timings. The scheduler starts from it if
// it exists, and a batch job that succeeds saves it.
func WithProfile(file string) RunOption {
	return RunOption{func(s *settings.Settings) { s.Profile = file }}
}

// WithCheckpoints keeps checkpoints in a folder, and resumes from the newest there.
func WithCheckpoints(folder string, interval time.Duration) RunOption {
	return RunOption{func(s *settings.Settings) { s.CheckpointDir, s.CheckpointInterval = folder, interval }}
}

// WithCheckpointTimeout sets when a checkpoint is given up. The default is 10 minutes.
func WithCheckpointTimeout(timeout time.Duration) RunOption {
	return RunOption{func(s *settings.Settings) { s.CheckpointTimeout = timeout }}
}

// WithCheckpointsKept sets how many checkpoints stay in the folder. The default is 2.
func WithCheckpointsKept(checkpoints int) RunOption {
	return RunOption{func(s *settings.Settings) { s.CheckpointsKept = checkpoints }}
}

// WithRestarts sets how often in a row a failed batch task, or a streaming job
// with checkpoints, starts again. The default is 3.
func WithRestarts(restarts int) RunOption {
	return RunOption{func(s *settings.Settings) { s.Restarts = restarts }}
}

// WithState sets where keyed state lives.
func WithState(backend Backend) RunOption {
	return RunOption{func(s *settings.Settings) { s.State = string(backend) }}
}

// WithRestore starts from a savepoint, unless the job has a checkpoint of its own.
func WithRestore(savepoint string) RunOption {
	return RunOption{func(s *settings.Settings) { s.Restore = savepoint }}
}

// WithDropState discards stored state, each named by its operator's id or as id/state.
func WithDropState(ids ...string) RunOption {
	return RunOption{func(s *settings.Settings) { s.DropState = append(s.DropState, ids...) }}
}

// WithoutChaining gives each operator its own goroutine. It is for tests and profiles.
func WithoutChaining() RunOption { return RunOption{func(s *settings.Settings) { s.Chaining = false }} }

// WithWireEncoding encodes every exchange as if it crossed a network, as splits
// and commits always are. It is for tests.
func WithWireEncoding() RunOption { return RunOption{func(s *settings.Settings) { s.Wire = true }} }

// WithShipped gives the job a file under a name, for Env.Shipped.
func WithShipped(name, path string) RunOption {
	return RunOption{func(s *settings.Settings) {
		if s.Ship == nil {
			s.Ship = map[string]string{}
		}
		s.Ship[name] = path
	}}
}

// WithSecret gives the job a secret, for Env.Secret. The reference is env:VARIABLE or file:PATH.
func WithSecret(name, reference string) RunOption {
	return RunOption{func(s *settings.Settings) { s.Invalid = cmp.Or(s.Invalid, s.Secrets.Add(name+"="+reference)) }}
}

// WithUI serves the job's dashboard and /metrics at an address while it runs. With no host,
// as in ":7471", that is on loopback. The token guards them; with "", only Job.Dashboard lets anyone in.
func WithUI(address, token string) RunOption {
	return RunOption{func(s *settings.Settings) { s.UI, s.UIToken = address, token }}
}

// WithStdin sets the job's standard input.
func WithStdin(r io.Reader) RunOption { return RunOption{func(s *settings.Settings) { s.Stdin = r }} }

// WithStdout sets the job's standard output.
func WithStdout(w io.Writer) RunOption { return RunOption{func(s *settings.Settings) { s.Stdout = w }} }

// WithLogger sets where the job logs. The default is slog.Default.
func WithLogger(logger *slog.Logger) RunOption {
	return RunOption{func(s *settings.Settings) { s.Logger = logger }}
}
