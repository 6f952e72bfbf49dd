package scheduler

import (
	"maps"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/timings"
)

// crowd is how many tasks a node has, and that number summed over time.
type crowd struct {
	tasks   int
	seconds float64
	at      time.Time
}

// change adds to the tasks, and returns the sum so far.
func (c *crowd) change(now time.Time, tasks int) float64 {
	if c.tasks > 0 {
		c.seconds += float64(c.tasks) * now.Sub(c.at).Seconds()
	}
	c.tasks, c.at = c.tasks+tasks, now
	return c.seconds
}

func (j *job) noteStart(a *attempt) {
	w := a.workers[0]
	if a.region.stage.isPlaced() {
		l := j.run.lanes.laneOn[w.node]
		a.expected, l.running = j.timeOn(w.node, a.region, w.node.crowd.tasks), append(l.running, a)
	}
	a.crowded, a.first = w.node.crowd.change(j.now, 1), !w.warm
}

// observe learns from a batch attempt that has succeeded.
func (j *job) observe(a *attempt) {
	w, name, counters := a.workers[0], j.traits[a.region.Stage].name, &a.tasks[0].counters
	took, others := a.took, 0.0
	if a.took > 0 {
		others = max(0, a.crowded/a.took.Seconds()-1)
	}
	// A worker's first tasks wait for its process to start, which says nothing of them.
	if a.first {
		took = 0
		for _, t := range a.tasks {
			took = max(took, t.counters.Age())
		}
	}
	for _, in := range a.region.reads {
		if fetching := counters.Fetched[in.edge]; in.holder != w.node && fetching > 0 {
			took -= fetching
			j.model.ObserveTransfer(in.holder.Name, w.node.Name, float64(in.bytes), fetching.Seconds())
		}
	}
	known := j.model.Knows(name)
	if j.model.Observe(name, w.node.Name, max(0, took.Seconds()), others); !known && j.policy.timed {
		j.reprioritize()
	}
}

// profile is what the job has learnt of the TaskManagers that it can use now.
func (j *job) profile() *timings.Profile {
	p := &timings.Profile{Version: timings.Version, Job: j.plan.Job, Operators: map[string]timings.Operator{}}
	for _, intake := range j.intakes {
		p.Records = append(p.Records, len(j.run.records[intake]))
	}
	for id, stage := range j.run.stages {
		var o timings.Operator
		if stage.step != nil && len(stage.regions) > 0 {
			for _, r := range stage.regions {
				for _, bytes := range r.latest.tasks[0].counters.Stored {
					o.Bytes += bytes
				}
			}
			o.Bytes /= int64(len(stage.regions))
		} else if len(stage.regions) > 0 && stage.regions[0].Round > 0 {
			o.Rounds = stage.regions[0].Round + 1
		}
		p.Operators[j.traits[id].name] = o
	}
	for _, id := range slices.Sorted(maps.Keys(j.pool.nodes)) {
		if n := j.pool.nodes[id]; j.fits(n) {
			p.Nodes = append(p.Nodes, timings.Node{Name: n.Name, Slots: n.Slots, Labels: n.Labels})
		}
	}
	j.model.Fill(p)
	return p
}
