package jobmanager

import (
	"slices"
	"sync"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
)

// A running job's record gets its failures within historyEvery, and its checkpoints within countsEvery.
const historyEvery, countsEvery = time.Second, 30 * time.Second

// lasting is what outlives a launch, and a JobManager.
func lasting(p api.Progress) api.Progress {
	return api.Progress{
		Share: -1, Read: p.Read, Written: p.Written, Restarts: p.Restarts, Failures: p.Failures, Checkpoints: p.Checkpoints, FailedCheckpoints: p.FailedCheckpoints,
		CheckpointHistory: slices.DeleteFunc(slices.Clone(p.CheckpointHistory), func(c api.Checkpoint) bool { return c.Status == api.Running }),
	}
}

// keepHistory stores that of a launch that has been submitted, until stop is called.
func (l *launch) keepHistory() (stop func()) {
	var keeper sync.WaitGroup
	stopped := make(chan struct{})
	keeper.Go(func() {
		ticker := time.NewTicker(historyEvery)
		defer ticker.Stop()
		for stored, storedAt := (api.Progress{}), time.Now(); ; {
			select {
			case <-stopped:
				return
			case <-ticker.C:
			}
			now := lasting(l.status(false).Progress)
			if slices.Equal(now.Failures, stored.Failures) && now.Restarts == stored.Restarts && time.Since(storedAt) < countsEvery {
				continue
			}
			// The job does not depend on it, and the next tick tries again.
			if l.job.update(func(r *record) { r.Job.Progress = now }) == nil {
				stored, storedAt = now, time.Now()
			}
		}
	})
	return func() {
		close(stopped)
		keeper.Wait()
	}
}
