package watch

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/console"
	"github.com/sluice-engine/sluice/internal/control"
)

// The exit statuses.
const (
	exitDone = iota
	exitFailed
	exitUsage
)

const signalEcho = 100 * time.Millisecond

// Conclude says why a job has failed, if it has, and returns the exit status.
func Conclude(out *console.Console, job string, err error) int {
	switch {
	case err == nil:
		return exitDone
	case control.IsMisuse(err):
		out.Print("%s: %v", job, err)
		return exitUsage
	case errors.Is(err, console.ErrClosed):
		return 128 + int(syscall.SIGPIPE)
	}
	out.Print("%s failed: %v", job, err)
	return exitFailed
}

// Signals catches those that ask a job to end, until release is called.
func Signals() (caught <-chan os.Signal, release func()) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A closed standard output then fails the job, which cleans up, rather than kill it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signals, func() {
		signal.Stop(signals)
		close(signals)
	}
}

// Obey stops a job at the first signal if that loses nothing, then cancels it, and
// then exits. It returns when the signals are released.
func Obey(signals <-chan os.Signal, job api.Job, stop func() error, cancel func(error), out *console.Console) {
	// One signal can come twice: to the process, and then to its group.
	ignoreEcho := func() {
		time.Sleep(signalEcho)
		for len(signals) > 0 {
			<-signals
		}
	}
	received := <-signals
	if received != nil && job.Streaming && (job.CheckpointDir != "" || job.Unbounded) {
		go func() {
			// Had it got as far as a checkpoint, the job would be ending by itself.
			if err := stop(); err != nil {
				cancel(err)
			}
		}()
		ignoreEcho()
		out.Print("stopping; a second signal cancels at once")
		received = <-signals
	}
	if received == nil {
		return
	}
	go cancel(fmt.Errorf("cancelled by a signal (%v)", received))
	if ignoreEcho(); <-signals != nil {
		os.Exit(exitFailed)
	}
}
