package scheduler

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
)

// offers is a run's ready batch regions, by where they may start now: delay
// scheduling. A region is let further from its data as its own wait goes on, which
// no other region's start renews.
//
// Nothing here looks at every region or every TaskManager. A spot is examined
// only after it has gained a region or a free slot.
type offers struct {
	count  int
	queues map[queueKey]*queue
	// classes lists those that have had a queue.
	classes []int
	// promising lists, by level, the queues that may have both a region and a free slot.
	promising [control.Levels][]*queue
	// later has the regions that wait to be let further.
	later line[opening]
}

// queueKey keeps regions that need other labels apart, so that none waits behind one that cannot start.
type queueKey struct {
	where spot
	class int
}

type queue struct {
	queueKey
	line[entry]
	promising bool
}

// entry stands for a region for as long as that keeps the ticket.
type entry struct {
	*region
	ticket int64
}

func (r *region) entry() entry { return entry{r, r.ticket} }

func (e entry) isStale() bool { return e.state != ready || e.region.ticket != e.ticket }

// opening lets a region start at some spots from a time on.
type opening struct {
	entry
	at    time.Time
	spots []spot
}

func newOffers() offers {
	return offers{queues: map[queueKey]*queue{}, later: newLine(func(a, b opening) bool { return a.at.Before(b.at) })}
}

func (j *job) offer(r *region) {
	r.state, r.readyAt, r.ticket = ready, j.now, j.nextSerial()
	if r.stage.Streaming {
		j.run.gang = r
		return
	}
	if j.run.offers.count++; r.stage.isPlaced() {
		r.reads, j.run.lanes.changed = readsOf(r), true
		j.prioritize(r)
		j.backlogOf(r).add(r.entry())
		return
	}
	j.prioritize(r)
	j.list(r)
}

// list puts a ready region in the queues of the spots that it may start at.
func (j *job) list(r *region) {
	r.wishes = j.wishesOf(r)
	only, bound := j.boundTo(r)
	if bound {
		j.enqueue(r.entry(), only)
		return
	}
	j.open(opening{r.entry(), r.readyAt, j.reachable(r.wishes, r.Stage)})
}

// open carries out an opening as far as it is due.
func (j *job) open(o opening) {
	for len(o.spots) > 0 && j.due(o.at) {
		level := o.spots[0].level
		for ; len(o.spots) > 0 && o.spots[0].level == level; o.spots = o.spots[1:] {
			j.enqueue(o.entry, o.spots[0])
		}
		o.at = o.at.Add(j.settings.Waits[level])
	}
	if len(o.spots) > 0 {
		j.run.offers.later.add(o)
	}
}

func (j *job) enqueue(e entry, where spot) {
	o, key := &j.run.offers, queueKey{where, j.traits[e.Stage].class}
	q := o.queues[key]
	if q == nil {
		q = &queue{queueKey: key, line: newLine(before)}
		if o.queues[key] = q; !slices.Contains(o.classes, key.class) {
			o.classes = append(o.classes, key.class)
		}
	}
	q.add(e)
	o.promise(q)
}

func compareEntries(a, b entry) int {
	if a.priority != b.priority {
		return cmp.Compare(b.priority, a.priority)
	}
	return cmp.Compare(a.ticket, b.ticket)
}

func before(a, b entry) bool { return compareEntries(a, b) < 0 }

func (o *offers) promise(q *queue) {
	if q != nil && !q.promising && q.Len() > 0 {
		q.promising, o.promising[q.where.level] = true, append(o.promising[q.where.level], q)
	}
}

// noteFree learns that a TaskManager has a slot free.
func (o *offers) noteFree(n *node) {
	for _, class := range o.classes {
		for _, where := range n.spots {
			o.promise(o.queues[queueKey{where, class}])
		}
	}
}

// widen lets regions further from their data whose wait is over.
func (j *job) widen() {
	for later := &j.run.offers.later; later.Len() > 0; {
		next := later.first()
		if !next.isStale() && !j.due(next.at) {
			return
		}
		if later.removeFirst(); !next.isStale() {
			j.open(next)
		}
	}
}

func (o *offers) wakeAt() time.Time {
	if o.later.Len() == 0 {
		return time.Time{}
	}
	return o.later.first().at
}

// match finds a ready region and a free slot that it may start in, the nearest pair first.
func (j *job) match() (*region, *node) {
	o := &j.run.offers
	for level := range o.promising {
		for ; len(o.promising[level]) > 0; o.promising[level] = o.promising[level][1:] {
			q := o.promising[level][0]
			for q.Len() > 0 && q.first().isStale() {
				q.removeFirst()
			}
			if q.Len() > 0 {
				usable := j.usable
				if _, bound := j.boundTo(q.first().region); bound {
					usable = j.fits
				}
				if n := j.pool.best(q.where, meeting(j.traits[q.class].labels, usable)); n != nil {
					return q.first().region, n
				}
			}
			q.promising = false
		}
	}
	return nil, nil
}

// withdraw takes a ready region out of the offers.
func (j *job) withdraw(r *region) {
	o := &j.run.offers
	if l := r.lane; l != nil && l.claimant == r {
		j.dropClaim(l)
	} else if l != nil {
		l.dequeue(r)
	}
	if r.stage.Streaming {
		j.run.gang = nil
	} else if o.count--; o.count == 0 {
		*o = newOffers()
	}
}
