package peel

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/sluice-engine/sluice/peel/internal/bundle"
	"github.com/sluice-engine/sluice/peel/internal/machine"
	"github.com/sluice-engine/sluice/peel/internal/results"
	"github.com/sluice-engine/sluice/peel/internal/systems"
)

var (
	errTimedOut  = errors.New("it had not ended")
	finishedLine = regexp.MustCompile(`^\S+ finished in ([0-9.hmnsµ]+s)`)
)

// effort is what some executions took together.
type effort struct {
	whole, own, cpu time.Duration
	// reported is how many gave their own time, and memory the highest peak.
	reported, memory int64
}

// execute runs the experiment's command once, from a clean start, and adds what that took.
func (e *execution) execute(ctx context.Context, all *effort) error {
	if err := cmp.Or(e.renewOutput(ctx), os.RemoveAll(e.values["scratch"]), os.Mkdir(e.values["scratch"], 0o777)); err != nil {
		return err
	}
	ended, err := e.command(ctx, e.run.Command, "stdout", "stderr")
	all.whole += ended.took
	if e.run.ExitStatus = ended.ExitCode(); errors.Is(err, errTimedOut) {
		e.run.Status = results.TimedOut
	}
	if err != nil {
		return err
	}
	all.cpu += ended.UserTime() + ended.SystemTime()
	all.memory = max(all.memory, ended.SysUsage().(*syscall.Rusage).Maxrss<<10)
	if own := ownTime(e.path("stderr")); own > 0 {
		all.own, all.reported = all.own+own, all.reported+1
	}
	return nil
}

// ownTime is the last that a command's error output gives, or 0.
func ownTime(stderr string) (own time.Duration) {
	file, err := os.Open(stderr)
	if err != nil {
		return 0
	}
	defer file.Close()
	// A line of any length comes in pieces, of which only the first can match.
	for lines, midLine := bufio.NewReader(file), false; err == nil; {
		piece, continues, failure := lines.ReadLine()
		if found := finishedLine.FindSubmatch(piece); found != nil && !midLine {
			own, _ = time.ParseDuration(string(found[1])) // or it is not known
		}
		midLine, err = continues, failure
	}
	return own
}

func (e *execution) renewOutput(ctx context.Context) (err error) {
	if e.OutputOn == "" {
		return os.RemoveAll(e.values["output"])
	} else if err := e.removeOutput(); err != nil {
		return err
	}
	store := e.running[slices.IndexFunc(e.running, func(r *systems.Running) bool { return r.Name == e.OutputOn })]
	address, err := store.NewPlace(ctx, "output")
	if err == nil {
		e.values["output"], e.removeOutput = address, func() error { return store.Remove(address) }
	}
	return err
}

type process struct {
	*os.ProcessState
	took time.Duration
}

// command runs one within the experiment's time limit. It writes to two files in the run's folder.
func (e *execution) command(ctx context.Context, arguments []string, stdoutName, stderrName string) (process, error) {
	stdout, err := os.Create(e.path(stdoutName))
	stderr, other := os.Create(e.path(stderrName))
	defer stdout.Close()
	defer stderr.Close()
	if err := cmp.Or(err, other); err != nil {
		return process{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, e.Timeout, errTimedOut)
	defer cancel()
	command := machine.Local(ctx, e.bundle.Folder, bundle.Fill(arguments, e.values))
	command.Env, command.Stdout, command.Stderr = append(command.Env, e.environment...), stdout, stderr
	began := time.Now()
	err = command.Run()
	ended := process{command.ProcessState, time.Since(began)}
	machine.EndGroup(command)
	switch {
	case err != nil && errors.Is(context.Cause(ctx), errTimedOut):
		return ended, fmt.Errorf("%w after %v", errTimedOut, e.Timeout)
	case err != nil:
		return ended, errors.New(strings.TrimSpace(err.Error() + "\n" + systems.LastLines(stderr.Name(), 3)))
	}
	return ended, nil
}
