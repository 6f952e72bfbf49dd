package scheduler

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// worthMoving is the share of its time to finish that a task must get down to.
	worthMoving = 0.9
	// lookedAt is how many of a queue's last tasks are considered.
	lookedAt = 8
)

// giveWork moves one queued task from a node that has more to do than was foreseen,
// and reports whether it did. If it did not, it sets when to look again.
func (j *job) giveWork() bool {
	ls, soonest := &j.run.lanes, math.Inf(1)
	for _, from := range ls.all {
		if r := from.claimant; r != nil && len(j.backlogOf(r).eligible) > 1 {
			wait := j.strangersLeaveIn(from, r)
			for _, a := range from.running {
				wait = max(wait, j.remaining(a))
			}
			if soonest = min(soonest, wait); j.giveClaimant(from, wait) {
				return true
			}
		}
		looked := 0
		for _, r := range slices.Backward(from.queued) {
			if eligible := j.backlogOf(r).eligible; len(eligible) == 1 {
				continue
			} else if looked++; looked > lookedAt {
				break
			} else if to := j.taker(from, r, eligible); to != nil {
				from.dequeue(r)
				to.enqueue(r)
				j.history.Given++
				return true
			}
		}
		for i := 0; looked > 0 && i < len(from.running); i++ {
			soonest = min(soonest, j.remaining(from.running[i]))
		}
	}
	if ls.giveAt = (time.Time{}); !math.IsInf(soonest, 1) {
		ls.giveAt = j.now.Add(max(time.Millisecond, time.Duration(soonest*float64(time.Second))))
	}
	return false
}

// giveClaimant moves a critical task that has to wait for its node only to one where it starts at once, so that it keeps its turn.
func (j *job) giveClaimant(from *lane, wait float64) bool {
	r := from.claimant
	for _, to := range j.backlogOf(r).eligible {
		if to.free == to.Slots && j.timeOn(to.node, r, 0) < worthMoving*(wait+j.timeOn(from.node, r, 0)) {
			j.dropClaim(from)
			to.enqueue(r)
			j.history.Given++
			return true
		}
	}
	return false
}

// taker is the node that holds most of a task's input, among those where it would start and finish sooner.
func (j *job) taker(from *lane, r *region, eligible []*lane) (best *lane) {
	startHere, finishHere := j.forecast(from, r)
	var earliest float64
	for _, to := range eligible {
		if start, finish := j.forecast(to, r); start < startHere && finish < worthMoving*finishHere &&
			(best == nil || cmp.Or(cmp.Compare(best.holds(r), to.holds(r)), cmp.Compare(finish, earliest)) < 0) {
			best, earliest = to, finish
		}
	}
	return best
}

func (l *lane) holds(r *region) int64 { return r.bytesOn(l.node) }
