package scheduler

import (
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
)

const (
	// minStraggling is the least that a task runs before it gets a copy.
	minStraggling = time.Second
	lookEvery     = 250 * time.Millisecond
)

// mayStraggle reports whether three quarters of a stage have finished, and the rest can have copies.
func (j *job) mayStraggle(stage *stageRound) bool {
	all := len(stage.regions)
	return j.settings.Speculation > 0 && j.recomputes() && j.traits[stage.id].copyable &&
		stage.left > 0 && all-stage.left >= max(1, all*3/4)
}

func (j *job) watchForStragglers(done *region) {
	if j.run.speculateAt.IsZero() && j.mayStraggle(done.stage) {
		j.run.speculateAt = j.now.Add(lookEvery)
	}
}

// speculate starts a copy, on another TaskManager and in a slot that nothing else
// wants, of each region that has run some times longer than its stage's median.
func (j *job) speculate(slotsToSpare bool) {
	j.run.speculateAt = time.Time{}
	for _, stage := range j.run.stages {
		if !j.mayStraggle(stage) {
			continue
		}
		if j.run.speculateAt = j.now.Add(lookEvery); !slotsToSpare || j.pool.free == 0 || j.run.draining {
			return
		}
		last := stage.lastQuarter()
		limit := max(minStraggling, time.Duration(j.settings.Speculation*float64(last.median)))
		for _, r := range last.regions {
			if len(r.copies) != 1 || j.now.Sub(r.latest.began) < limit || !j.canCopy(r) {
				continue
			}
			where, bound := j.boundTo(r)
			if !bound {
				where = spot{level: control.Anywhere}
			}
			if n := j.pool.best(where, func(n *node) bool { return n != r.holder().node && j.usable(n) && j.suits(n, r.Stage) }); n != nil {
				j.pool.change(n, -1)
				j.history.Speculated++
				j.deploy(r, []*node{n})
			}
		}
	}
}

func (j *job) canCopy(r *region) bool {
	stillTaking := slices.ContainsFunc(r.shares, func(own *share) bool { return own.from.left > 0 })
	return !r.latest.speculative && r.failures == 0 && !stillTaking && j.obstacle(r.latest) == ""
}

// tail is the regions of a stage that may yet straggle, and the median time of
// those that had finished when it was first looked at.
type tail struct {
	regions []*region
	median  time.Duration
}

func (s *stageRound) lastQuarter() *tail {
	if s.tail == nil {
		times := make([]time.Duration, 0, len(s.regions))
		for _, r := range s.regions {
			if r.state == finished {
				times = append(times, r.latest.took)
			}
		}
		slices.Sort(times)
		s.tail = &tail{slices.Clone(s.regions), times[len(times)/2]}
	}
	s.tail.regions = slices.DeleteFunc(s.tail.regions, func(r *region) bool { return r.state == finished })
	return s.tail
}
