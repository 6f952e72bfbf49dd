package dataflow

import (
	"context"
	"errors"
	"flag"
	"os"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/console"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/jobprocess"
	"github.com/sluice-engine/sluice/internal/savepoints"
	"github.com/sluice-engine/sluice/internal/secure"
	"github.com/sluice-engine/sluice/internal/settings"
	"github.com/sluice-engine/sluice/internal/task"
	"github.com/sluice-engine/sluice/internal/watch"
)

// Main is the whole of a job's main function, once it has defined its flags.
// It parses them, takes the engine's settings from the SLUICE_ variables, and runs
// the job with progress and a summary on standard error. It returns if the job is
// done, so that the program can read what it has collected. Otherwise it exits:
// with 1 if the job failed and 2 if it was used wrongly.
//
// Ctrl-C or SIGTERM stops a streaming job with a checkpoint, and cancels any
// other. A second one cancels at once.
//
// With SLUICE_JOBMANAGER set, it sends the program to that cluster instead. Each
// worker there is the program started again with the same arguments, in which Main
// never returns. Nor does it with --detach, or for sluice plan.
func Main(define func(*Env) error) *Result {
	if !flag.Parsed() {
		flag.Parse()
	}
	if jobprocess.IsChild() {
		os.Exit(serveCluster(define))
	}
	out := console.New(os.Stderr)
	s := settings.Default()
	s.Logger, s.Stdout = out.Logger(), out.Beside(os.Stdout)
	result, err := runMain(define, &s, out)
	if err == nil && result != nil {
		return result
	}
	status := watch.Conclude(out, s.Name, err)
	if caught, ok := errors.AsType[*task.PanicError](err); ok && (caught.Site == "" || os.Getenv("GOTRACEBACK") != "") {
		out.Print("\n%s", caught.Stack)
	}
	os.Exit(status)
	return nil
}

// Usagef returns an error that says a job's flags are wrong. If building the job
// returns it, Main exits with status 2.
func Usagef(format string, args ...any) error { return control.Misusef(format, args...) }

// runMain has no result if it has only shown a plan, or left the job to a cluster.
func runMain(define func(*Env) error, s *settings.Settings, out *console.Console) (*Result, error) {
	if err := s.Load(); err != nil {
		return nil, err
	}
	s.LoadSecrets()
	program, err := compile(define, *s, nil)
	switch form := os.Getenv(settings.PlanVariable); {
	case err != nil:
		return nil, err
	case form != "":
		return nil, showPlan(program, s, form, out)
	case s.JobManager != "":
		return submitSelf(program, s, out)
	}
	return runHere(program, s, out)
}

func runHere(program *build.Program, s *settings.Settings, out *console.Console) (*Result, error) {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	if s.Restore != "" {
		s.Restore = savepoints.Newest(ctx, s.Restore)
	}
	stop, err := tuneProcess(s)
	if err != nil {
		return nil, err
	}
	defer stop()
	// The dashboard may take savepoints in between, so this only shows that the folder can be used.
	if s.Savepoint != "" && program.Plan.Streaming {
		if _, err = savepoints.Next(ctx, s.Savepoint); err != nil {
			return nil, err
		}
	}
	if s.UI != "" {
		token, err := secure.EnsureToken(s.TokenFile)
		if s.UIToken = string(token); err != nil {
			return nil, err
		}
	}
	signals, release := watch.Signals()
	defer release()
	job, err := launch(ctx, program, *s)
	if err != nil {
		return nil, err
	}
	if link := job.Dashboard(); link != "" {
		out.Print("dashboard: %s", link)
	}
	described := api.Job{Summary: api.Summary{Name: s.Name}, CheckpointDir: s.CheckpointDir, Progress: job.Status().progress}
	go watch.Obey(signals, described, func() error {
		_, err := job.request(context.Background(), s, api.Stop{}, true)
		return err
	}, cancel, out)
	showProgress(job, out)
	result, err := job.Wait()
	if described.Progress, described.Savepoint = result.progress, job.latestSavepoint(); err == nil {
		out.Print("%s", watch.Summarize(described))
	}
	return result, err
}

// showProgress returns when the job has ended.
func showProgress(job *Job, out *console.Console) {
	ticker, line := time.NewTicker(watch.RedrawEvery), watch.NewLine(out)
	defer ticker.Stop()
	defer out.Erase()
	for {
		select {
		case <-job.ended:
			return
		case <-ticker.C:
			line.Show(job.Status().progress)
		}
	}
}
