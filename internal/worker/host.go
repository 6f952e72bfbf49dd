package worker

import (
	"context"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/mailbox"
)

// Host runs the tasks that a JobManager places in this process, with a new worker for each run of the job.
type Host struct {
	commands *mailbox.Box[control.Command]
	stop     chan struct{}
	stopped  chan struct{}
}

// StartHost starts a Host. Tasks get the values of ctx, and are cancelled
// only by the JobManager or by Close. Report sends to the JobManager, and must not wait.
func StartHost(ctx context.Context, config Config, report func(control.Report)) *Host {
	h := &Host{mailbox.New[control.Command](), make(chan struct{}), make(chan struct{})}
	go h.serve(context.WithoutCancel(ctx), config, report)
	return h
}

// Send gives the Host a command, without waiting.
func (h *Host) Send(command control.Command) { h.commands.Put(command) }

// Close stops all tasks and waits for them.
func (h *Host) Close() {
	close(h.stop)
	<-h.stopped
}

func (h *Host) serve(ctx context.Context, config Config, report func(control.Report)) {
	defer close(h.stopped)
	var w *worker
	h.commands.Serve(h.stop, func(command control.Command) {
		if _, deploys := command.Action.(control.Deploy); deploys && w == nil {
			w = newWorker(ctx, command.Worker, config, report)
		}
		if _, releases := command.Action.(control.ReleaseJob); releases && w != nil {
			w.close()
			w = nil
		} else if w != nil {
			w.obey(command.Action)
		}
	})
	if w != nil {
		w.close()
	}
}
