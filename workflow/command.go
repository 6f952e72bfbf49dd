package workflow

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/console"
)

const (
	// shownLines is how many of its last lines of error output a failure shows, and shownRecord how many characters of its record.
	shownLines, shownRecord = 10, 300
	// longRun is when the job's status starts to name a command that has no time-out.
	longRun      = time.Minute
	firstBackOff = 100 * time.Millisecond
)

// Call is one run of a program.
type Call struct {
	// Args is the program and its arguments, which it gets as they are: no shell reads them. Without any, nothing runs.
	Args []string
	// Dir is where it starts; the default is the job's folder. Env adds KEY=VALUE to the job's variables.
	Dir string
	Env []string
	// Stdin is its standard input.
	Stdin string
}

// Output is what came of a record's [Call].
type Output[T any] struct {
	// Value is what the step was given.
	Value T
	// Stdout may have 16 MiB. Stderr has the last 64 KiB.
	Stdout, Stderr string
	// Status is the exit status, or -1 if the program did not start or a signal ended it.
	Status int
	// Failure says what went wrong. It is "" unless the step has [KeepGoing].
	Failure string
}

type conduct struct {
	timeout   time.Duration
	retries   int
	keepGoing bool
}

// Timeout has a [Command] stop a program that has run so long, as a failure. With 0, the default, there is no limit.
func Timeout(limit time.Duration) dataflow.Option {
	return dataflow.NewOption("workflow.Timeout", func(c *conduct) { c.timeout = limit })
}

// Retries has a [Command] run a program that fails again, up to so many times, on the same node. The default is 0.
func Retries(times int) dataflow.Option {
	return dataflow.NewOption("workflow.Retries", func(c *conduct) { c.retries = times })
}

// KeepGoing has a [Command] put a program's failure in its [Output], where otherwise the job would fail.
func KeepGoing() dataflow.Option {
	return dataflow.NewOption("workflow.KeepGoing", func(c *conduct) { c.keepGoing = true })
}

// Command runs a program for each record. It fails if the program is missing, exits with
// a status other than 0, or passes its [Timeout]. The program's process group is killed
// when the task ends, however that happens.
func Command[T any](in Step[T], call func(T) Call, options ...dataflow.Option) Step[Output[T]] {
	var c conduct
	if options = dataflow.ApplyOptions(&c, options); c.timeout < 0 || c.retries < 0 {
		in.flow.Env().Failf("the Timeout and Retries of a Command must not be negative")
	}
	return mapAs(in, "Command", func(s *dataflow.Subtask, value T) (Output[T], error) {
		asked := call(value)
		if len(asked.Args) == 0 {
			return Output[T]{Value: value}, nil
		}
		ended, tries := c.try(s, asked)
		output := Output[T]{Value: value, Stdout: ended.stdout, Stderr: ended.stderr, Status: ended.status}
		if err := s.Context().Err(); err != nil || ended.err == nil {
			return output, err
		} else if output.Failure = ended.err.Error(); c.keepGoing {
			s.Counter("failed commands").Add(1)
			return output, nil
		}
		return output, dataflow.Permanent(errors.New(console.Harmless(describe(asked, ended, tries, value))))
	}, options)
}

func (c *conduct) try(s *dataflow.Subtask, call Call) (ended outcome, tries int) {
	for tries = 1; ; tries++ {
		if ended = c.runOnce(s, call); ended.err == nil || tries > c.retries || s.Context().Err() != nil {
			return ended, tries
		}
		s.Logger().Warn("a command failed, and is tried again", "command", fmt.Sprintf("%q", call.Args), "cause", ended.err)
		select {
		case <-time.After(firstBackOff << min(tries-1, 6)):
		case <-s.Context().Done():
			return ended, tries
		}
	}
}

func (c *conduct) runOnce(s *dataflow.Subtask, call Call) outcome {
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	if c.timeout > 0 {
		limited, release := context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("it was stopped after its time-out of %v", c.timeout))
		defer release()
		return run(limited, call)
	}
	defer time.AfterFunc(longRun, func() {
		context.AfterFunc(ctx, s.Stall(fmt.Sprintf("the command %q has run for over a minute, and has no time-out", call.Args)))
	}).Stop()
	return run(ctx, call)
}

func describe[T any](call Call, ended outcome, tries int, value T) string {
	text := fmt.Sprintf("the command %q failed: %v", call.Args, ended.err)
	if tries > 1 {
		text += fmt.Sprintf(", the last of %d tries", tries)
	}
	text += fmt.Sprintf("\n  for the record %.*s", shownRecord, fmt.Sprintf("%+v", value))
	if said := strings.TrimSpace(ended.stderr); said != "" {
		lines := strings.Split(said[max(0, len(said)-2000):], "\n")
		text += "\n  its error output ends:\n    " + strings.Join(lines[max(0, len(lines)-shownLines):], "\n    ")
	}
	return text
}
