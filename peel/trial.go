package peel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/sluice-engine/sluice/internal/secure"
	"github.com/sluice-engine/sluice/internal/settings"
	"github.com/sluice-engine/sluice/peel/internal/bundle"
	"github.com/sluice-engine/sluice/peel/internal/machine"
	"github.com/sluice-engine/sluice/peel/internal/results"
	"github.com/sluice-engine/sluice/peel/internal/systems"
)

// execution is a trial under way.
type execution struct {
	*lab
	trial
	run     results.Run
	values  map[string]string
	running []*systems.Running
	// environment tells the command where its cluster is.
	environment []string
	// removeOutput removes the last execution's.
	removeOutput func() error
}

// conduct makes a run and records it, unless ctx ends first. A run that fails is no error.
func (l *lab) conduct(ctx context.Context, t trial) (results.Run, error) {
	e := &execution{lab: l, trial: t, values: maps.Clone(t.values), run: results.Run{
		Version: results.Version, Bundle: l.bundle.Name, Suite: l.suite.Name, Experiment: t.Experiment, Workload: t.Workload, System: "embedded", Parameters: t.Parameters,
		Repetition: t.repetition, WarmUp: t.warmUp, Fingerprint: t.fingerprint, Command: t.Command, Versions: map[string]string{}, Data: t.checksums,
		Started: time.Now().UTC(), Status: results.OK, ExitStatus: -1, Records: t.Records,
	}}
	e.describeRunner()
	if err := cmp.Or(os.RemoveAll(t.folder()), os.MkdirAll(t.folder(), 0o777)); err != nil {
		return e.run, err
	}
	err := e.perform(ctx)
	// A job that was given up may still be running, so what it ran on goes too.
	l.stage.Stop(func(r *systems.Running) bool {
		return r.Lifespan == bundle.ForRun || err != nil && e.run.Status != results.Wrong && t.Runner != nil && r.Name == t.Runner.Name
	})
	if ctx.Err() != nil {
		return e.run, os.RemoveAll(t.folder())
	} else if err != nil {
		if e.run.Error = err.Error(); e.run.Status == results.OK {
			e.run.Status = results.Failed
		}
	}
	return e.run, e.run.Save(t.folder())
}

func (e *execution) describeRunner() {
	e.run.Workers, _ = strconv.Atoi(e.Parameters["workers"]) // or it is not known
	e.run.Slots, _ = strconv.Atoi(e.Parameters["slots"])
	if e.Runner != nil {
		e.run.System, e.run.Workers, e.run.Slots = e.Runner.Name, cmp.Or(e.Runner.Workers, e.run.Workers), cmp.Or(e.Runner.Slots, e.run.Slots)
	} else if !e.IsJob {
		e.run.System = e.Experiment
	}
	if e.IsJob {
		e.run.Command = append([]string{"${sluice}", "run"}, e.Command...)
		e.run.Versions[e.run.System] = e.version
	}
}

func (e *execution) path(name string) string { return filepath.Join(e.trial.folder(), name) }

func (e *execution) perform(ctx context.Context) (err error) {
	if e.running, err = e.stage.Prepare(ctx, e.Point, e.values, e.keepWholeLogs); err != nil {
		return err
	}
	for _, r := range e.running {
		if r.Version != "" {
			e.run.Versions[r.Name] = r.Version
		}
		if e.Runner != nil && r.Name == e.Runner.Name && r.RunsJobs() {
			if e.environment = []string{settings.Variable("jobmanager") + "=" + r.Address}; r.Token != "" {
				e.environment = append(e.environment, secure.TokenVariable+"="+r.Token)
			}
		}
	}
	if e.IsJob && e.run.Workers+e.run.Slots > 0 {
		e.environment = append(e.environment, e.parallelism())
	}
	work, err := os.MkdirTemp(e.fleet.Scratch, "run-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	e.values["output"], e.values["scratch"] = filepath.Join(work, "output"), filepath.Join(work, "scratch")
	e.removeOutput = func() error { return nil }
	defer func() { err = cmp.Or(err, e.removeOutput()) }()
	if e.OutputOn != "" {
		e.values["output"] = e.values["system."+e.OutputOn] + "/output" // for the plan
	}
	if e.IsJob {
		e.keepPlan(ctx)
	}
	keepLogs := e.watchLogs()
	if err := errors.Join(e.measure(ctx), keepLogs()); err != nil {
		return err
	}
	for _, r := range e.running {
		if err := r.Lost(); err != nil {
			return err
		}
	}
	e.price(&e.run)
	return e.check(ctx)
}

// parallelism is the variable that gives a job all the slots.
func (e *execution) parallelism() string {
	return fmt.Sprint(settings.Variable("parallelism"), "=", max(1, e.run.Workers)*max(1, e.run.Slots))
}

// keepPlan leaves it to the run itself to say what is wrong with the job.
func (e *execution) keepPlan(ctx context.Context) {
	command := machine.Local(ctx, e.bundle.Folder, slices.Concat([]string{e.files.Sluice, "plan", "--json"}, bundle.Fill(e.Command, e.values)))
	if e.run.Workers+e.run.Slots > 0 {
		command.Env = append(command.Env, e.parallelism())
	}
	if plan, err := command.Output(); err == nil {
		_ = os.WriteFile(e.path("plan.json"), plan, 0o666) // or the record cannot be written either
	}
}
