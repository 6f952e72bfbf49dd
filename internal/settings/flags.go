package settings

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/control"
)

// PlanVariable makes a job print its plan, as text, json or dot, and run nothing.
const PlanVariable = "SLUICE_PLAN"

// BinariesVariable lists, as PATH does, the binaries that a job sends to a cluster in place of its own.
const BinariesVariable = "SLUICE_BINARIES"

// Flags returns the engine flags, which set s.
func (s *Settings) Flags() *flag.FlagSet {
	f := flag.NewFlagSet("engine", flag.ContinueOnError)
	f.StringVar(&s.Name, "name", s.Name, "the job's `name`, by which it knows its checkpoints")
	f.IntVar(&s.Parallelism, "parallelism", s.Parallelism, "subtasks for each operator; on a cluster, the default is its free slots")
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
	f.StringVar((*string)(&s.Scheduler), "scheduler", string(s.Scheduler), "the `policy` for the order of ready tasks: fifo, lns, lnsnl, spt, lpt or critical-path")
	f.StringVar(&s.Profile, "profile", s.Profile, "the `file` of a batch job's timings, which a run uses and saves, and from which plan predicts")
	f.Func("computation-margin", "the `percentage` that plan adds to a profile's computation (default 50%)", setPercentage(&s.Margins.Computation))
	f.Func("communication-margin", "the `percentage` that it adds to communication (default 5%)", setPercentage(&s.Margins.Communication))
	f.Func("label", "labels of an embedded run: `KEY` or KEY=VALUE, with commas", s.Labels.Set)
	f.StringVar(&s.CPUProfile, "cpu-profile", s.CPUProfile, "the `file` to write a CPU profile to, for go tool pprof")
	f.StringVar(&s.UI, "ui", s.UI, "the `address` of a dashboard and /metrics for an embedded run, as in :7471 or HOST:PORT")
	f.Func("ship", "files that the job finds by name wherever it runs: `PATH` or NAME=PATH, with commas", s.addShipped)
	f.Func(secretFlag, "a secret that the job reads where it runs: `NAME=env:VARIABLE` or NAME=file:PATH; may be repeated", eachLine(s.Secrets.Add))
	f.Func("env", "a variable for the job's processes, which is shown and stored: `KEY=VALUE`; may be repeated", eachLine(s.addVariable))

	f.StringVar(&s.JobManager, "jobmanager", s.JobManager, "the `address` of a cluster to run on, as HOST:PORT or yarn://APPLICATION_ID")
	f.StringVar(&s.TokenFile, "token-file", s.TokenFile, "the `file` with the cluster's token (default: SLUICE_TOKEN, or the user's own)")
	f.BoolVar(&s.Detach, "detach", s.Detach, "print the job's id, and leave it running on the cluster")
	f.DurationVar(&s.SlotTimeout, "slot-timeout", s.SlotTimeout, "how long the job waits for more slots than the cluster has")
	f.StringVar(&s.Placement, "placement", s.Placement, "the `placement` of sources: soft, or hard, which reads splits only on their hosts")
	f.Float64Var(&s.Speculation, "speculation", s.Speculation, "how many `times` its stage's median a batch task runs before it gets a copy; 0 for never")
	f.DurationVar(&s.LocalityWait, "locality-wait", s.LocalityWait, "how long a task waits for a slot at each level of nearness to its data")
	for name, level := range map[string]control.Level{"process": control.ProcessLocal, "node": control.NodeLocal, "rack": control.RackLocal} {
		f.Func("locality-wait-"+name, "the `duration` in its place at "+level.String()+"; 0 skips the level", func(text string) error { return s.setWait(level, text) })
	}
	return f
}

const secretFlag = "secret"

// Separator is what stands between the values of a flag that may be repeated, in its variable. It is "" for other flags.
func Separator(flagName string) string {
	return map[string]string{"drop-state": ",", "ship": ",", "label": ",", secretFlag: "\n", "env": "\n"}[flagName]
}

func setPercentage(share *float64) func(string) error {
	return func(text string) error {
		number, isPercentage := strings.CutSuffix(text, "%")
		percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if *share = percent / 100; err != nil || !(percent >= 0 && percent <= 10_000) || !isPercentage && percent != 0 {
			return errors.New("expected a percentage from 0% to 10000%, as in 50%")
		}
		return nil
	}
}

func eachLine(add func(string) error) func(string) error {
	return func(lines string) (err error) {
		for line := range strings.SplitSeq(strings.TrimRight(lines, "\n"), "\n") {
			err = cmp.Or(err, add(line))
		}
		return err
	}
}

func (s *Settings) addVariable(text string) error {
	if key, _, found := strings.Cut(text, "="); !found || key == "" || strings.Contains(text, "\x00") {
		return errors.New("expected KEY=VALUE, on one line")
	} else if strings.HasPrefix(key, "SLUICE_") {
		return errors.New("the SLUICE_ variables are the engine's: give the flag instead")
	}
	s.Env = append(s.Env, text)
	return nil
}

func (s *Settings) setEnv() (err error) {
	for _, variable := range s.Env {
		key, value, _ := strings.Cut(variable, "=")
		err = cmp.Or(err, os.Setenv(key, value))
	}
	return err
}

// refusal never repeats what may be a secret.
func refusal(flagName, text, where string, cause error) error {
	if flagName == secretFlag {
		return fmt.Errorf("--%s: %w", flagName, cause)
	}
	return fmt.Errorf("invalid value %q for --%s%s: %w", text, flagName, where, cause)
}

// clientFlags are those that say how a job gets to a cluster, rather than how it runs there.
var clientFlags = []string{"jobmanager", "token-file", "detach", "ship", "slots", "ui", "label"}

// Given returns the flags that the variables set for a job on a cluster, by name.
func Given() map[string]string {
	given := map[string]string{}
	new(Settings).Flags().VisitAll(func(f *flag.Flag) {
		if text := os.Getenv(Variable(f.Name)); text != "" && !slices.Contains(clientFlags, f.Name) {
			given[f.Name] = text
		}
	})
	return given
}

// Parse returns the complete settings of a job on a cluster, from its flags by name.
func Parse(given map[string]string) (Settings, error) {
	s := Default()
	flags := s.Flags()
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if flags.Lookup(name) == nil || slices.Contains(clientFlags, name) {
			return s, fmt.Errorf("a job on this cluster has no setting %q", name)
		} else if err := flags.Set(name, given[name]); err != nil {
			return s, refusal(name, given[name], "", err)
		}
	}
	return s, s.Complete()
}

func (s *Settings) setWait(level control.Level, text string) error {
	wait, err := time.ParseDuration(text)
	if err != nil || wait < 0 {
		return errors.New("expected a duration, as in 250ms or 3s")
	}
	if s.levelWaits == nil {
		s.levelWaits = map[control.Level]time.Duration{}
	}
	s.levelWaits[level] = wait
	return nil
}

func (s *Settings) addShipped(files string) error {
	for file := range strings.SplitSeq(files, ",") {
		name, path, named := strings.Cut(file, "=")
		if !named {
			name, path = filepath.Base(file), file
		}
		if err := api.CheckFileName(name); err != nil {
			return err
		} else if other, taken := s.Ship[name]; taken && other != path {
			return fmt.Errorf("%s and %s would both be named %s: give one as NAME=PATH", other, path, name)
		} else if s.Ship == nil {
			s.Ship = map[string]string{}
		}
		s.Ship[name] = path
	}
	return nil
}

func (s *Settings) setMemory(text string) (err error) {
	s.Memory, err = ParseSize(text)
	return err
}

// ParseSize reads a number of bytes, with a unit.
func ParseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 || size > math.MaxInt64 {
		return 0, errors.New("expected a size, as in 256MiB or 4GiB")
	}
	return int64(size), nil
}

func (s *Settings) addDropState(ids string) error {
	s.DropState = append(s.DropState, strings.Split(ids, ",")...)
	return nil
}

// Variable is the environment variable of a flag.
func Variable(flagName string) string {
	return "SLUICE_" + strings.ToUpper(strings.ReplaceAll(flagName, "-", "_"))
}

// Load applies the variables that are set, completes the settings, and gives this process those of --env.
func (s *Settings) Load() error {
	err := s.readEnvironment()
	if err == nil {
		err = cmp.Or(s.setEnv(), s.Complete())
	}
	if err != nil {
		return control.Misuse{Err: err}
	}
	return nil
}

func (s *Settings) readEnvironment() (err error) {
	s.Flags().VisitAll(func(f *flag.Flag) {
		if text := os.Getenv(Variable(f.Name)); text != "" && err == nil {
			if cause := f.Value.Set(text); cause != nil {
				err = refusal(f.Name, text, " ("+Variable(f.Name)+")", cause)
			}
		}
	})
	return err
}
