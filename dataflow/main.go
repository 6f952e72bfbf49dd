package dataflow

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"syscall"
	"time"

	"github.com/sluice-engine/sluice/internal/console"
	"github.com/sluice-engine/sluice/internal/coordinator"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/savepoints"
	"github.com/sluice-engine/sluice/internal/scratch"
	"github.com/sluice-engine/sluice/internal/settings"
	"github.com/sluice-engine/sluice/internal/task"
)

// The exit statuses of Main.
const (
	exitDone = iota
	exitFailed
	exitUsage
)

// spareProcessors is how many of Go's processors a job that takes checkpoints has beyond its cores.
const spareProcessors = 2

// Main is the whole of a job's main function, once it has defined its flags.
// It parses them, takes the engine's settings from the SLUICE_ variables, runs
// the job with progress and a summary on standard error, and exits: with 0 if
// the job is done, 1 if it failed and 2 if it was used wrongly.
//
// Ctrl-C or SIGTERM stops a streaming job with a checkpoint, and cancels any
// other. A second one cancels at once.
func Main(define func(*Env) error) {
	if !flag.Parsed() {
		flag.Parse()
	}
	out := console.New(os.Stderr)
	s := settings.Default()
	s.Logger, s.Stdout = out.Logger(), out.Beside(os.Stdout)
	err := runMain(define, &s, out)
	if err == nil {
		os.Exit(exitDone)
	}
	if _, misused := errors.AsType[usageError](err); misused {
		out.Print("%s: %v", s.Name, err)
		os.Exit(exitUsage)
	}
	if errors.Is(err, console.ErrClosed) {
		os.Exit(128 + int(syscall.SIGPIPE))
	}
	out.Print("%s failed: %v", s.Name, err)
	if caught, ok := errors.AsType[*task.PanicError](err); ok && (caught.Site == "" || os.Getenv("GOTRACEBACK") != "") {
		out.Print("\n%s", caught.Stack)
	}
	os.Exit(exitFailed)
}

// Usagef returns an error that says a job's flags are wrong. If building the job
// returns it, Main exits with status 2.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func runMain(define func(*Env) error, s *settings.Settings, out *console.Console) error {
	if err := s.ReadEnvironment(); err != nil {
		return usageError{err}
	}
	if err := s.Complete(); err != nil {
		return usageError{err}
	}
	program, err := compile(define, *s)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	if s.Restore != "" {
		s.Restore = savepoints.Newest(ctx, s.Restore)
	}
	if form := os.Getenv(settings.PlanVariable); form != "" {
		if s.Restore != "" {
			check := coordinator.New(coordinator.Config{Program: program, Logger: s.Logger, Restore: s.Restore, Drop: s.DropState})
			if err := check.CheckRestore(ctx); err != nil {
				return err
			}
			out.Print("%s fits this job", s.Restore)
		}
		return printPlan(program.Plan, form)
	}
	if heap := s.Memory; s.State == settings.Badger {
		memory.Govern(heap - heap/5) // the rest is for the files that Badger maps
	} else {
		memory.Govern(heap)
	}
	if program.Plan.Streaming && s.CheckpointDir != "" && os.Getenv("GOMAXPROCS") == "" {
		// A goroutine that waits for fsync can keep its processor from a task for 10 ms.
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + spareProcessors)
	}
	scratch.Sweep(s.SpillDir)
	if s.CPUProfile != "" {
		stop, err := startProfile(s.CPUProfile)
		if err != nil {
			return err
		}
		defer stop()
	}
	if s.Savepoint != "" {
		if !program.Plan.Streaming {
			return Usagef("a batch job takes no savepoint: run with --mode streaming")
		}
		if s.Savepoint, err = savepoints.Next(ctx, s.Savepoint); err != nil {
			return err
		}
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A closed standard output then fails the job, which cleans up, rather than kill it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	job, err := launch(ctx, program, *s)
	if err != nil {
		return err
	}
	go obeySignals(signals, job, s.Savepoint, cancel, out)
	showProgress(job, out)
	result, err := job.Wait()
	if err == nil {
		out.Print("%s", summarize(result, s))
	}
	return err
}

const signalEcho = 100 * time.Millisecond

func obeySignals(signals <-chan os.Signal, job *Job, savepoint string, cancel context.CancelCauseFunc, out *console.Console) {
	// One signal can come twice: to the process, and then to its group.
	ignoreEcho := func() {
		time.Sleep(signalEcho)
		for len(signals) > 0 {
			<-signals
		}
	}
	received := <-signals
	if job.plan.Streaming && (job.keeps || job.plan.Unbounded()) {
		go func() {
			// Had it got as far as a checkpoint, the job would be ending by itself.
			if err := job.Stop(context.Background(), savepoint); err != nil {
				cancel(err)
			}
		}()
		ignoreEcho()
		out.Print("stopping; a second signal cancels at once")
		received = <-signals
	}
	cancel(fmt.Errorf("cancelled by a signal (%v)", received))
	ignoreEcho()
	<-signals
	os.Exit(exitFailed)
}

func printPlan(plan *graph.Plan, form string) (err error) {
	switch form {
	case "text":
		_, err = fmt.Print(plan.Text())
	case "dot":
		_, err = fmt.Print(plan.Dot())
	case "json":
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(plan)
	default:
		err = Usagef("%s must be text, json or dot, not %q", settings.PlanVariable, form)
	}
	return err
}

func startProfile(path string) (stop func(), err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return func() {
		pprof.StopCPUProfile()
		file.Close()
	}, pprof.StartCPUProfile(file)
}
