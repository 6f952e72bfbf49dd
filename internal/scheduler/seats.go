package scheduler

import "github.com/sluice-engine/sluice/internal/control"

// A streaming job that has run has a seat. While it restarts or is rescaled, its
// slots are kept from streaming jobs that have none, which might never give them back.

// keptSlots is how many seated jobs need, and do not hold.
func (s *Scheduler) keptSlots() (kept int) {
	for _, slots := range s.lingering {
		kept += slots
	}
	for _, j := range s.jobs {
		if j.seated && (j.phase != running || j.run.streaming == nil) {
			kept += max(0, j.plan.Slots-j.held)
		}
	}
	return kept
}

// wouldUnseat reports whether the job's streaming region needs slots that are kept.
func (j *job) wouldUnseat() bool {
	if j.seated || j.run.gang == nil || j.plan.Slots > j.pool.slots-j.pool.streaming {
		return false
	}
	return j.plan.Slots > j.pool.slots-j.pool.streaming-j.keptSlots()
}

func (j *job) linger() {
	if j.seated && j.settings.Lingers {
		j.lingering[j.id] = j.plan.Slots
	}
}

// unseat forgets a job that lingers, and reports whether there was one.
func (s *Scheduler) unseat(id control.JobID) bool {
	_, seated := s.lingering[id]
	delete(s.lingering, id)
	return seated
}
