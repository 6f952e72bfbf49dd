package scheduler

import "slices"

// A critical task claims its node when its turn has come. From then on the slots
// there that come free are kept for it, whichever job had them, so it cannot be starved.

func (r *region) isCritical() bool { return r.stage.step != nil && r.stage.step.Critical }

// bars reports whether a critical task would wait in vain, for a streaming job's slot.
func (l *lane) bars(r *region) bool { return l.streaming > 0 && r.isCritical() }

func (j *job) claim(l *lane, r *region) {
	l.dequeue(r)
	r.lane, l.claimant, l.claimedAt, j.run.lanes.claims = l, r, j.now, append(j.run.lanes.claims, l)
	j.pool.claim(l.node)
	j.startClaimants()
}

// startClaimants starts the critical tasks that have all their slots.
func (j *job) startClaimants() {
	for _, l := range slices.Clone(j.run.lanes.claims) {
		if r := l.claimant; *l.claimed == l.Slots && !j.run.draining {
			*l.claimed = 0
			j.withdraw(r)
			j.deploy(r, slices.Repeat([]*node{l.node}, l.Slots))
		}
	}
}

// dropClaim frees the slots that it has kept.
func (j *job) dropClaim(l *lane) {
	l.claimant.lane, l.claimant = nil, nil
	j.run.lanes.claims = slices.DeleteFunc(j.run.lanes.claims, func(other *lane) bool { return other == l })
	kept := *l.claimed
	l.claimed = nil
	j.free(l.node, kept)
}

// barred finds critical tasks that every node bars.
func (j *job) barred() *backlog {
	for _, b := range j.run.lanes.backlogs {
		if r := b.head(); r != nil && len(b.eligible) > 0 && !slices.ContainsFunc(b.eligible, func(l *lane) bool { return !l.bars(r) }) {
			return b
		}
	}
	return nil
}

// unqueueBarred follows the start of a streaming region, behind which queued critical tasks would wait.
func (s *Scheduler) unqueueBarred() {
	for _, j := range s.jobs {
		if j.phase == running {
			j.unqueue()
		}
	}
}
