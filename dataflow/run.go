package dataflow

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"slices"

	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/coordinator"
	"github.com/sluice-engine/sluice/internal/dashboard"
	"github.com/sluice-engine/sluice/internal/dispatcher"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/settings"
	"github.com/sluice-engine/sluice/internal/task"
	"github.com/sluice-engine/sluice/internal/worker"
)

// Run builds a job, runs it in this process and returns when nothing of it is
// left running. Cancelling ctx cancels the job. The result is nil only if the
// job could not be built. Run reads no flags or variables and keeps no global state.
func Run(ctx context.Context, define func(*Env) error, options ...RunOption) (*Result, error) {
	job, err := Start(ctx, define, options...)
	if err != nil {
		return nil, err
	}
	return job.Wait()
}

// Start is Run without the wait.
func Start(ctx context.Context, define func(*Env) error, options ...RunOption) (*Job, error) {
	s := settings.Default()
	for _, option := range options {
		option.set(&s)
	}
	if err := s.Complete(); err != nil {
		return nil, err
	}
	s.Override(ctx)
	s.LoadSecrets()
	program, err := compile(define, s, nil)
	if err != nil {
		return nil, err
	}
	return launch(ctx, program, s)
}

func compile(define func(*Env) error, s settings.Settings, relay build.SharedStdout) (*build.Program, error) {
	env := build.NewEnv(build.Defaults{
		Parallelism: s.Parallelism, Mode: s.Mode, CheckpointDir: s.CheckpointDir, CheckpointInterval: s.CheckpointInterval,
		Stdin: s.Stdin, Stdout: s.Stdout, Shipped: s.Ship, Secrets: s.Found, Relay: relay, Detached: s.Detach,
	})
	if err := task.Guard(func() error { return define((*Env)(env)) }); err != nil {
		return nil, s.Found.HideIn(err)
	}
	program, err := env.Finish(graph.Settings{Job: s.Name, Mode: s.Mode, Chaining: s.Chaining})
	return program, s.Found.HideIn(err)
}

// channelSize is about what a channel takes while it is empty.
const channelSize = 1 << 10

// launch joins a JobManager and a TaskManager in memory, and submits the job.
func launch(ctx context.Context, program *build.Program, s settings.Settings) (*Job, error) {
	plan := program.Plan
	if err := cmp.Or(checkCheckpoints(plan, &s), checkSpillDir(&s), s.Found.Check()); err != nil {
		return nil, err
	}
	host, _ := os.Hostname() // only a hint for placement
	own := s.Labels.Of(dashboard.Node, host, "", runtime.GOOS+"/"+runtime.GOARCH)
	if err := plan.CheckLabels(own); err != nil {
		return nil, err
	}
	if channels := plan.Channels(); channels*channelSize > s.Memory {
		return nil, Usagef("this parallelism takes %d channels between subtasks, which --memory %s has no room for: lower it, or raise --memory", channels, memory.Size(s.Memory))
	}
	s.Slots = cmp.Or(s.Slots, plan.Width())
	job := &Job{plan: plan, ended: make(chan struct{})}
	if err := job.openUI(&s); err != nil {
		return nil, err
	}

	jobs := dispatcher.Start()
	tasks := worker.StartHost(ctx, workerOf(program, &s), hidingReports(s.Found, jobs.Report))
	jobs.Join(dispatcher.TaskManager{Name: dashboard.Node, Host: host, Slots: s.Slots, Labels: own}, tasks.Send)
	job.submitted = jobs.Submit(ctx, dispatcher.JobConfig{Plan: plan, Settings: &s, Coordinator: coordinatorOf(program, &s, s.CheckpointDir, nil)})
	forget := context.AfterFunc(ctx, func() { job.submitted.Cancel(context.Cause(ctx)) })
	if job.ui != nil {
		job.serveUI(&s)
	}
	go func() {
		defer close(job.ended)
		job.err = job.submitted.Wait()
		forget()
		tasks.Close()
		job.result = job.describe()
		if jobs.Close(); job.ui != nil {
			job.ui.Close()
		}
	}()
	return job, nil
}

func workerOf(program *build.Program, s *settings.Settings) worker.Config {
	return worker.Config{
		Program: program, Memory: memory.NewBudget(s.Memory), SpillFolder: s.SpillDir, Slots: s.Slots,
		BatchSize: s.BatchSize, Wire: s.Wire, MaxRate: s.MaxRate,
		CheckpointFolder: s.CheckpointDir, Badger: s.State == settings.Badger, ProgressEvery: s.ProgressEvery, Logger: s.Logger,
	}
}

func coordinatorOf(program *build.Program, s *settings.Settings, folder string, cluster coordinator.Cluster) control.Caller {
	caller := control.Calling(coordinator.New(coordinator.Config{
		Program: program, Logger: s.Logger, Folder: folder, Keep: s.CheckpointsKept, Restore: s.Restore, Drop: s.DropState, Profile: s.Profile, Cluster: cluster,
	}))
	return func(ctx context.Context, call control.Call) control.Return {
		returned := caller(ctx, call)
		returned.Err = s.Found.HideIn(returned.Err)
		return returned
	}
}

// checkCheckpoints refuses a job that needs checkpoints and has none, and warns of one that takes none.
func checkCheckpoints(plan *graph.Plan, s *settings.Settings) error {
	switch sink := slices.IndexFunc(plan.Nodes, func(n graph.Node) bool { return n.Is(graph.Commits) }); {
	case s.CheckpointDir == "" && sink != graph.None && plan.Unbounded():
		return Usagef("%s commits its output at checkpoints, and this job's input never ends: give --checkpoint-dir", &plan.Nodes[sink])
	case s.Savepoint != "" && !plan.Streaming:
		return Usagef("a batch job takes no savepoint: run with --mode streaming")
	case s.CheckpointDir != "" && !plan.Streaming:
		s.Logger.Warn("a batch job records only that it finished; for checkpoints on the way, run with --mode streaming")
	}
	return nil
}

func checkSpillDir(s *settings.Settings) error {
	if info, err := os.Stat(s.SpillDir); s.SpillDir != os.TempDir() && (err != nil || !info.IsDir()) {
		return Usagef("--spill-dir %s is not a folder", s.SpillDir)
	}
	return nil
}
