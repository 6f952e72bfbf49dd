package jobmanager

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/dispatcher"
	"github.com/sluice-engine/sluice/internal/savepoints"
)

// running waits until the job has been launched, and refuses one that has ended or has no TaskManager.
func (j *job) running(ctx context.Context) (l *launch, err error) {
	var waiting string
	if err := j.await(ctx, func() bool { l, waiting = j.current, j.Job.Waiting; return l != nil || waiting != "" }); err != nil {
		return nil, err
	} else if l == nil && waiting != "" {
		return nil, fmt.Errorf("the job has not started (%s), and can only be cancelled", waiting)
	} else if j.hasEnded() || l == nil {
		return nil, fmt.Errorf("the job has ended already: it is %s", j.describe(false).Status)
	}
	return l, nil
}

func (j *job) awaitEnd(ctx context.Context) error { return j.await(ctx, func() bool { return false }) }

func (j *job) cancel(ctx context.Context) error {
	if j.hasEnded() {
		return fmt.Errorf("the job has ended already: it is %s", j.describe(false).Status)
	}
	j.abort(errCancelled)
	return j.awaitEnd(ctx)
}

// savepoint writes the next savepoint in a folder, and ends the job if asked.
// A stop needs no folder.
func (j *job) savepoint(ctx context.Context, how api.Stop, stop bool) (written api.Savepoint, err error) {
	err = j.ask(ctx, func(l *launch) (request dispatcher.Request, err error) {
		written.Location, err = savepoints.For(ctx, how, stop, l.rules.Savepoint, l.rules.CheckpointDir, j.resolve)
		return dispatcher.Request{Savepoint: written.Location, Stop: stop, Drain: how.Drain}, err
	})
	return written, err
}

// ask has the job take a checkpoint, and waits for its end if that stops it.
func (j *job) ask(ctx context.Context, prepare func(*launch) (dispatcher.Request, error)) error {
	j.asking.Lock()
	defer j.asking.Unlock()
	l, err := j.running(ctx)
	if err != nil {
		return err
	} else if !l.plan.Streaming {
		return errors.New("a batch job takes no checkpoints while it runs, and can only be cancelled")
	}
	request, err := prepare(l)
	if err != nil {
		return err
	}
	// It is noted first, since a stop may end the job before this goroutine runs again.
	earlier := j.noteSavepoint(request.Savepoint)
	if err := l.submitted.Checkpoint(context.WithoutCancel(ctx), request); err != nil {
		j.noteSavepoint(earlier)
		return err
	}
	if request.Savepoint != "" {
		j.logger.Info("a savepoint was written", "savepoint", request.Savepoint)
	}
	if request.Stop {
		return j.awaitEnd(ctx)
	}
	return nil
}

func (j *job) noteSavepoint(location string) (earlier string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	earlier, j.Job.Savepoint = j.Job.Savepoint, location
	return earlier
}

// resolve makes a relative path mean the client's folder.
func (j *job) resolve(uri string) string {
	if strings.Contains(uri, "://") {
		return uri
	} else if filepath.IsAbs(uri) {
		return filepath.Clean(uri)
	}
	return filepath.Join(j.Program.Folder, uri)
}

// rescale stops the job with a checkpoint, and launches it again from that.
func (j *job) rescale(ctx context.Context, parallelism int) error {
	j.asking.Lock()
	defer j.asking.Unlock()
	l, err := j.running(ctx)
	if err != nil {
		return err
	}
	if !l.plan.Streaming || l.rules.CheckpointDir == "" {
		return errors.New("only a streaming job with a --checkpoint-dir can be rescaled")
	}
	free, _ := j.server.room(j.platforms())
	has, needs := free+l.status(false).Slots, l.slotsAt(parallelism)
	if needs > has {
		return fmt.Errorf("at a parallelism of %d the job needs %s, has %d, so it goes on as it was", parallelism, english.Plural(needs, "slot", ""), has)
	}
	j.setRescale(parallelism)
	if err := l.submitted.Checkpoint(context.WithoutCancel(ctx), dispatcher.Request{Stop: true}); err != nil {
		j.setRescale(0)
		return err
	}
	// Even if the client has gone, the next request must find the new launch.
	if err := j.await(j.server.closing, func() bool { return j.current != l }); err != nil {
		return err
	}
	if now := j.describe(false); now.Status.Ended() && now.Parallelism != parallelism {
		return fmt.Errorf("the job ended before it was rescaled: it is %s %s", now.Status, now.Error)
	}
	return nil
}

// slotsAt is about how many slots the job would need, if the operators that have its parallelism had another.
func (l *launch) slotsAt(parallelism int) (slots int) {
	widths := map[string]int{}
	for _, node := range l.plan.Nodes {
		if width := node.Parallelism; node.Streaming {
			if width == l.parallelism {
				width = parallelism
			}
			widths[node.Group] = max(widths[node.Group], width)
		}
	}
	for _, width := range widths {
		slots += width
	}
	return slots
}

func (j *job) setRescale(parallelism int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.rescaleTo = parallelism
}
