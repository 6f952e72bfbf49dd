// Package taskmanager offers slots to a JobManager and runs the tasks that it
// places there, with one worker for each job. Jobs use it through package dataflow.
// On a cluster it runs in each worker's process, which package daemon starts.
package taskmanager

import (
	"context"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/mailbox"
	"github.com/sluice-engine/sluice/taskmanager/internal/worker"
)

// JobConfig is a job's code and its settings for one process.
type JobConfig = worker.Config

// Config describes a TaskManager.
type Config struct {
	// Job is called when a run of a job first has tasks here.
	Job func(control.JobID) JobConfig
	// Report sends a report to the JobManager, and must not wait.
	Report func(control.Report)
}

// TaskManager is a running TaskManager.
type TaskManager struct {
	commands *mailbox.Box[control.Command]
	stop     chan struct{}
	stopped  chan struct{}
}

// Start starts a TaskManager. Tasks get the values of ctx, and are cancelled
// only by the JobManager or by Close.
func Start(ctx context.Context, config Config) *TaskManager {
	m := &TaskManager{mailbox.New[control.Command](), make(chan struct{}), make(chan struct{})}
	go m.serve(context.WithoutCancel(ctx), config)
	return m
}

// Send gives the TaskManager a command, without waiting.
func (m *TaskManager) Send(command control.Command) { m.commands.Put(command) }

// Close stops all tasks and waits for them.
func (m *TaskManager) Close() {
	close(m.stop)
	<-m.stopped
}

func (m *TaskManager) serve(ctx context.Context, config Config) {
	defer close(m.stopped)
	workers := map[control.JobID]*worker.Worker{}
	m.commands.Serve(m.stop, func(command control.Command) {
		w := workers[command.Job]
		if _, deploys := command.Action.(control.Deploy); deploys && w == nil {
			w = worker.New(ctx, command.Worker, config.Job(command.Job), config.Report)
			workers[command.Job] = w
		}
		if _, releases := command.Action.(control.ReleaseJob); releases && w != nil {
			w.Close()
			delete(workers, command.Job)
		} else if w != nil {
			w.Obey(command.Action)
		}
	})
	for _, w := range workers {
		w.Close()
	}
}
