// Package settings is what the engine flags set, for a job and for the command
// that starts one. Each flag has a variable, which is how it reaches a job's binary.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/keys"
	"github.com/sluice-engine/sluice/internal/labels"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/secrets"
	"github.com/sluice-engine/sluice/internal/storage"
	"github.com/sluice-engine/sluice/internal/timings"
)

// The state backends.
const (
	Heap   = "heap"
	Badger = "badger"
)

// The placements.
const (
	Soft = "soft"
	Hard = "hard"
)

const (
	// defaultWait is from the measurements in docs/performance.md.
	defaultWait = 30 * time.Millisecond
	// MinMemory is the least that a process can be given.
	MinMemory       = 16 << 20
	defaultInterval = 10 * time.Second
)

// Settings are all that can be set for a job.
type Settings struct {
	Name        string
	Parallelism int
	Mode        graph.Mode
	// Memory is 0 until Complete has chosen a default.
	Memory    int64
	SpillDir  string
	BatchSize int
	MaxRate   float64

	CheckpointDir      string
	CheckpointInterval time.Duration
	CheckpointTimeout  time.Duration
	CheckpointsKept    int
	Restarts           int
	State              string
	Restore            string
	DropState          []string
	// Savepoint is the folder that gets one when a signal or a request stops the job.
	Savepoint string
	// UI is the address of an embedded run's dashboard, and UIToken what guards it.
	UI, UIToken string
	// CPUProfile is where Main writes one.
	CPUProfile string

	Scheduler control.Policy
	// Profile is the file of the job's timings, and Margins what sluice plan adds to them.
	Profile string
	Margins timings.Margins
	// Labels are those of an embedded run's TaskManager.
	Labels labels.Set

	// Ship has the path of each shipped file, by name.
	Ship map[string]string
	// Secrets are references, and Env is KEY=VALUE for each variable that the job's processes get.
	Secrets secrets.References
	Env     []string
	// Found is set by LoadSecrets.
	Found *secrets.Set

	// JobManager is "" for an embedded run. What follows it matters only on a cluster.
	JobManager, TokenFile string
	Detach                bool
	LocalityWait          time.Duration
	// levelWaits overrides that for some levels.
	levelWaits  map[control.Level]time.Duration
	Placement   string
	Speculation float64
	SlotTimeout time.Duration

	// Slots is 0 for as many as the job's parallelism.
	Slots    int
	Chaining bool
	Wire     bool

	// ProgressEvery is how often counters are gathered while the job runs.
	ProgressEvery time.Duration
	Stdin         io.Reader
	Stdout        io.Writer
	Logger        *slog.Logger

	// Invalid is what an option has refused.
	Invalid error
}

// Default returns the settings of a job that is given none.
func Default() Settings {
	return Settings{
		Name: filepath.Base(os.Args[0]), Parallelism: runtime.GOMAXPROCS(0), Mode: graph.Auto, BatchSize: 1024, SpillDir: os.TempDir(),
		CheckpointTimeout: 10 * time.Minute, CheckpointsKept: 2, Restarts: 3, State: Heap, Chaining: true,
		Scheduler: control.CriticalPath, Margins: timings.Margins{Computation: 0.5, Communication: 0.05},
		LocalityWait: defaultWait, Placement: Soft, Speculation: 2, SlotTimeout: 30 * time.Second,
		ProgressEvery: 100 * time.Millisecond, Stdin: os.Stdin, Stdout: os.Stdout, Logger: slog.Default(),
	}
}

// CheckParallelism reports why an operator cannot have so many subtasks.
func CheckParallelism(subtasks int) error {
	if subtasks < 1 || subtasks > keys.GroupCount {
		return fmt.Errorf("parallelism must be from 1 to %d, the number of key groups, not %d", keys.GroupCount, subtasks)
	}
	return nil
}

// Complete checks the settings and fills in the defaults that depend on others.
func (s *Settings) Complete() error {
	if err := cmp.Or(s.Invalid, s.check(), s.Scheduler.Check()); err != nil {
		return err
	}
	if s.CheckpointDir != "" && s.CheckpointInterval == 0 {
		s.CheckpointInterval = defaultInterval
	}
	var err error
	if s.Memory == 0 {
		s.Memory, err = DefaultMemory()
	}
	return err
}

// LoadSecrets reads those that this process can, and keeps them out of its log.
func (s *Settings) LoadSecrets() {
	s.Found = s.Secrets.Load()
	s.Logger = s.Found.HideFrom(s.Logger)
}

// DefaultMemory is three quarters of the machine's, or its container's.
func DefaultMemory() (int64, error) {
	available, err := memlimit.FromSystem()
	if err != nil {
		return 0, fmt.Errorf("the machine's memory is unknown, so give --memory: %w", err)
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		available = min(available, limit)
	}
	return int64(available / 4 * 3), nil
}

// Waits is how long a task waits at each level of locality.
func (s *Settings) Waits() control.Waits {
	waits := control.Waits{control.ProcessLocal: s.LocalityWait, control.NodeLocal: s.LocalityWait, control.RackLocal: s.LocalityWait}
	for level, wait := range s.levelWaits {
		waits[level] = wait
	}
	return waits
}

func (s *Settings) check() error {
	switch {
	case s.Mode != graph.Auto && s.Mode != graph.Batch && s.Mode != graph.Streaming:
		return fmt.Errorf("--mode must be auto, batch or streaming, not %q", s.Mode)
	case s.State != Heap && s.State != Badger:
		return fmt.Errorf("--state must be heap or badger, not %q", s.State)
	case s.SpillDir == "":
		return errors.New("--spill-dir must not be empty")
	case s.Name == "":
		return errors.New("--name must not be empty")
	case s.Memory != 0 && s.Memory < MinMemory:
		return fmt.Errorf("--memory must be at least %s, not %s: give a unit, as in 256MiB", memory.Size(MinMemory), memory.Size(max(0, s.Memory)))
	case s.BatchSize < 1 || s.BatchSize > 1<<20:
		return fmt.Errorf("--batch-size must be from 1 to %d", 1<<20)
	case s.MaxRate < 0 || math.IsNaN(s.MaxRate) || math.IsInf(s.MaxRate, 0):
		return errors.New("--max-rate must be a number above 0")
	case s.CheckpointInterval < 0 || s.CheckpointTimeout <= 0:
		return errors.New("--checkpoint-interval and --checkpoint-timeout must be above 0")
	case s.LocalityWait < 0 || s.SlotTimeout < 0:
		return errors.New("--locality-wait and --slot-timeout must not be negative")
	case s.Placement != Soft && s.Placement != Hard:
		return fmt.Errorf("--placement must be soft or hard, not %q", s.Placement)
	case s.Speculation != 0 && !(s.Speculation >= 1 && s.Speculation <= 1000):
		return errors.New("--speculation must be from 1 to 1000, or 0 for none")
	case s.UI != "" && s.JobManager != "":
		return errors.New("--ui, or SLUICE_UI, is for an embedded run: 'sluice dashboard' prints the link to a cluster's")
	case s.Detach && s.JobManager == "":
		return errors.New("--detach needs --jobmanager")
	case s.CheckpointsKept < 1:
		return errors.New("--checkpoints-kept must be at least 1")
	case s.Restarts < 0 || s.Slots < 0:
		return errors.New("--restarts and --slots must not be negative")
	case s.CheckpointDir == "" && s.CheckpointInterval != 0:
		return errors.New("--checkpoint-interval needs --checkpoint-dir")
	case s.CheckpointDir == "" && s.Savepoint != "":
		return errors.New("--savepoint needs --checkpoint-dir")
	case s.Savepoint != "" && filepath.Clean(s.Savepoint) == filepath.Clean(s.CheckpointDir):
		return errors.New("--savepoint and --checkpoint-dir must be different folders")
	}
	for _, variable := range s.Env {
		key, _, _ := strings.Cut(variable, "=")
		for name, reference := range s.Secrets {
			if reference == "env:"+key {
				return fmt.Errorf("--env is shown and stored, so it cannot set %s, which has the secret %s: set that where the job runs, or give file:PATH", key, name)
			}
		}
	}
	// A URI with a password in it must get no further, to a status or a log.
	for _, uri := range []string{s.CheckpointDir, s.Restore, s.Savepoint, s.Profile} {
		if err := storage.Check(uri); uri != "" && err != nil {
			return err
		}
	}
	return CheckParallelism(s.Parallelism)
}
