package settings

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
)

// PlanVariable makes a job print its plan, as text, json or dot, and run nothing.
const PlanVariable = "SLUICE_PLAN"

// Flags returns the engine flags, which set s.
func (s *Settings) Flags() *flag.FlagSet {
	f := flag.NewFlagSet("engine", flag.ContinueOnError)
	f.StringVar(&s.Name, "name", s.Name, "the job's `name`, by which it knows its checkpoints")
	f.IntVar(&s.Parallelism, "parallelism", s.Parallelism, "subtasks for each operator")
	f.StringVar((*string)(&s.Mode), "mode", string(s.Mode), "the `mode`: auto, batch, or streaming, which runs bounded input pipelined, with checkpoints")
	f.Func("memory", "the `size` that the process keeps within, as in 256MiB (default: 3/4 of the machine's)", s.setMemory)
	f.StringVar(&s.SpillDir, "spill-dir", s.SpillDir, "the `folder` for what does not fit in memory")
	f.IntVar(&s.BatchSize, "batch-size", s.BatchSize, "the most records in a batch")
	f.Float64Var(&s.MaxRate, "max-rate", s.MaxRate, "the most `records` a second that each source reads")
	f.IntVar(&s.Slots, "slots", s.Slots, "slots of an embedded run (default: the job's parallelism)")
	f.StringVar(&s.CheckpointDir, "checkpoint-dir", s.CheckpointDir, "the `folder` for checkpoints; the same command again resumes from the newest")
	f.DurationVar(&s.CheckpointInterval, "checkpoint-interval", s.CheckpointInterval, "the time between checkpoints (default 10s)")
	f.DurationVar(&s.CheckpointTimeout, "checkpoint-timeout", s.CheckpointTimeout, "the time after which a checkpoint is given up")
	f.IntVar(&s.CheckpointsKept, "checkpoints-kept", s.CheckpointsKept, "how many checkpoints stay in the folder")
	f.IntVar(&s.Restarts, "restarts", s.Restarts, "how often in a row a failed batch task, or a streaming job with checkpoints, starts again")
	f.StringVar(&s.State, "state", s.State, "the `backend` that keyed state lives in: heap or badger")
	f.StringVar(&s.Restore, "restore", s.Restore, "the `savepoint` to start from, or the newest in a folder, unless the job has a checkpoint of its own")
	f.Func("drop-state", "discard the stored state of these operators: `ID` or ID/STATE, with commas", s.addDropState)
	f.StringVar(&s.Savepoint, "savepoint", s.Savepoint, "the `folder` that gets a new savepoint each time Ctrl-C or SIGTERM stops the job")
	f.StringVar(&s.CPUProfile, "cpu-profile", s.CPUProfile, "the `file` to write a CPU profile to, for go tool pprof")
	return f
}

func (s *Settings) setMemory(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 || size > math.MaxInt64 {
		return errors.New("expected a size, as in 256MiB or 4GiB")
	}
	s.Memory = int64(size)
	return nil
}

func (s *Settings) addDropState(ids string) error {
	s.DropState = append(s.DropState, strings.Split(ids, ",")...)
	return nil
}

// Variable is the environment variable of a flag.
func Variable(flagName string) string {
	return "SLUICE_" + strings.ToUpper(strings.ReplaceAll(flagName, "-", "_"))
}

// ReadEnvironment applies the variables that are set.
func (s *Settings) ReadEnvironment() (err error) {
	s.Flags().VisitAll(func(f *flag.Flag) {
		if text := os.Getenv(Variable(f.Name)); text != "" && err == nil {
			if cause := f.Value.Set(text); cause != nil {
				err = fmt.Errorf("invalid value %q for --%s (%s): %w", text, f.Name, Variable(f.Name), cause)
			}
		}
	})
	return err
}
