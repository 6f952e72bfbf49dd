package scheduler

import "time"

// A job with a backlog of so many regions and splits lists them anew only so often.
const (
	longBacklog = 1000
	relistEvery = time.Second
)

// planRelisting follows a change in the TaskManagers that the job can use. A long
// backlog waits, since a whole rack may be joining or leaving. Its old lists still
// lead to every free slot, though perhaps not by the nearest way.
func (j *job) planRelisting() {
	r := j.run
	backlog := r.offers.count
	for _, s := range r.sources {
		backlog += s.left
	}
	if backlog < longBacklog {
		r.relistAt = j.now
		return
	}
	r.relistAt = sooner(r.relistAt, j.now.Add(relistEvery))
	for _, n := range j.pool.ranked.items {
		if n.free > 0 {
			r.offers.noteFree(n)
		}
	}
}

func (j *job) relistIfDue() {
	if j.due(j.run.relistAt) {
		j.run.relistAt = time.Time{}
		j.relist()
		for _, s := range j.run.sources {
			j.index(s)
		}
	}
}

// relist makes the queues of ready regions anew.
func (j *job) relist() {
	count := j.run.offers.count
	j.run.offers = newOffers()
	j.run.offers.count = count
	for _, stage := range j.run.stages {
		for _, r := range stage.regions {
			if r.state == ready && !stage.Streaming && !stage.isPlaced() {
				j.list(r)
			}
		}
	}
}
