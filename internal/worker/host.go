package worker

import (
	"context"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/mailbox"
)

// HostConfig describes a Host.
type HostConfig struct {
	// Job is called when a run of a job first has tasks here.
	Job func(control.JobID) Config
	// Report sends a report to the JobManager, and must not wait.
	Report func(control.Report)
}

// Host runs the tasks that a JobManager places in this process, with one worker for each run of a job.
type Host struct {
	commands *mailbox.Box[control.Command]
	stop     chan struct{}
	stopped  chan struct{}
}

// StartHost starts a Host. Tasks get the values of ctx, and are cancelled
// only by the JobManager or by Close.
func StartHost(ctx context.Context, config HostConfig) *Host {
	h := &Host{mailbox.New[control.Command](), make(chan struct{}), make(chan struct{})}
	go h.serve(context.WithoutCancel(ctx), config)
	return h
}

// Send gives the Host a command, without waiting.
func (h *Host) Send(command control.Command) { h.commands.Put(command) }

// Close stops all tasks and waits for them.
func (h *Host) Close() {
	close(h.stop)
	<-h.stopped
}

func (h *Host) serve(ctx context.Context, config HostConfig) {
	defer close(h.stopped)
	workers := map[control.JobID]*Worker{}
	h.commands.Serve(h.stop, func(command control.Command) {
		w := workers[command.Job]
		if _, deploys := command.Action.(control.Deploy); deploys && w == nil {
			w = New(ctx, command.Worker, config.Job(command.Job), config.Report)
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
