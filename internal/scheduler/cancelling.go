package scheduler

import (
	"time"

	"github.com/sluice-engine/sluice/internal/control"
)

// outrunPatience is how long a job waits for a slow task to end once its copy has succeeded.
const outrunPatience = time.Second

// cancellations is a run's attempts that have been told to end, and have not.
type cancellations struct {
	count int
	// outrun has those that lost to a copy, and others the rest.
	outrun, others cancelled
}

// cancelled is attempts, oldest first. Those that have ended leave as they reach the front.
type cancelled []*attempt

func (c *cancellations) add(a *attempt, now time.Time) {
	if a.cancelledAt, c.count = now, c.count+1; a.outrun {
		c.outrun = append(c.outrun, a)
	} else {
		c.others = append(c.others, a)
	}
}

func (c *cancelled) oldest() *attempt {
	for ; len(*c) > 0; *c = (*c)[1:] {
		if a := (*c)[0]; a.running > 0 {
			return a
		}
	}
	return nil
}

// nextToKill is the cancelled attempt that will first have held the job up for too long, if any will.
func (j *job) nextToKill() (next *attempt, at time.Time) {
	if j.settings.CancelTimeout == 0 {
		return nil, at
	}
	r := j.run
	if next = r.cancelled.others.oldest(); next != nil {
		at = next.cancelledAt.Add(j.settings.CancelTimeout)
	}
	holdsUpJob := j.phase != running || r.draining || r.unfinished == 0
	if a := r.cancelled.outrun.oldest(); a != nil && (holdsUpJob || len(r.lanes.claims) > 0) {
		since := a.cancelledAt
		if !holdsUpJob && r.lanes.claims[0].claimedAt.After(since) {
			since = r.lanes.claims[0].claimedAt
		}
		if limit := since.Add(outrunPatience); next == nil || limit.Before(at) {
			return a, limit
		}
	}
	return next, at
}

func (j *job) killStubborn() {
	for a, at := j.nextToKill(); j.due(at); a, at = j.nextToKill() {
		for _, t := range a.tasks {
			if t.outcome == nil {
				j.kill(t.worker, control.Lostf("subtask %d of the chain %s did not end when it was cancelled, so its worker on %s was killed",
					t.id.Subtask, j.plan.ChainName(t.id.Chain), t.worker.node.Name))
			}
		}
	}
}
