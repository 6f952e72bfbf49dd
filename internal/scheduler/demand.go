package scheduler

import (
	"slices"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
)

// Demand is what a cluster that can grow and shrink goes by.
type Demand struct {
	// Lacking is how many more slots the jobs could use now.
	Lacking int
	// Unread has, by host, the size of the splits that those jobs have yet to read there.
	Unread map[string]int64
	// Stranded has the hosts of splits that hard placement lets no TaskManager read. One of each list is needed.
	Stranded [][]string
	// Idle are the TaskManagers that no job needs, by number.
	Idle []int
}

// Demand looks at every region and split, so it is for a caller that asks a few times a second.
func (s *Scheduler) Demand() Demand {
	d, wanted := Demand{Unread: map[string]int64{}}, s.keptSlots()
	for _, j := range s.jobs {
		if j.lacksHosts() {
			d.Stranded = append(d.Stranded, j.unplaced.stranded...)
		}
		if j.phase != running || j.run.gang == nil && j.run.offers.count == 0 {
			continue
		}
		if wanted += j.run.offers.count; j.run.gang != nil && !j.seated {
			wanted += j.run.gang.stage.Slots
		}
		for _, source := range j.run.sources {
			source.addUnread(d.Unread)
		}
	}
	d.Lacking = max(0, wanted-s.pool.free)
	needed := s.neededNodes()
	for id, n := range s.pool.nodes {
		if !needed[n] && wanted == 0 {
			d.Idle = append(d.Idle, id)
		}
	}
	slices.Sort(d.Idle)
	return d
}

func (s *source) addUnread(byHost map[string]int64) {
	for number, split := range s.splits {
		for _, host := range split.Hosts {
			if !s.taken[number] {
				byHost[host] += max(1, split.Size)
			}
		}
	}
}

// dismiss takes out a TaskManager that no job needs. Unlike a loss, that is held against nothing.
func (s *Scheduler) dismiss(id int) {
	n := s.pool.nodes[id]
	if n == nil || s.neededNodes()[n] {
		return
	}
	s.pool.leave(n)
	for _, j := range s.jobs {
		if j.run != nil && j.run.workerOn[n] != nil {
			j.run.workerOn[n].lost = true
			delete(j.run.workerOn, n)
		}
	}
}

// neededNodes run a task, hold something that a task will read, or are where hard placement wants one.
func (s *Scheduler) neededNodes() map[*node]bool {
	needed := map[*node]bool{}
	for _, n := range s.pool.nodes {
		needed[n] = n.free < n.Slots
	}
	keep := func(hosts ...string) {
		for _, host := range hosts {
			for _, n := range s.pool.at[spot{control.NodeLocal, host}] {
				needed[n] = true
			}
		}
	}
	for _, j := range s.jobs {
		if j.lacksHosts() {
			keep(slices.Concat(j.unplaced.choices...)...)
		}
		if j.phase != running {
			continue
		}
		j.run.forEachHolder(func(w *worker) { needed[w.node] = needed[w.node] || !w.lost })
		for _, host := range j.run.bindings {
			keep(host)
		}
		for _, b := range j.run.lanes.backlogs {
			keep(b.host)
		}
		for _, l := range j.run.lanes.pins {
			needed[l.node] = true
		}
	}
	return needed
}

// forEachHolder visits the workers that have a loop's cache, or a result that is still to be read.
func (r *run) forEachHolder(visit func(*worker)) {
	for _, l := range r.loops {
		for w := range l.workers {
			if !l.released {
				visit(w)
			}
		}
	}
	for _, w := range r.homes {
		visit(w)
	}
	for _, stage := range r.stages {
		readsAgain := stage.Loop != graph.None && r.loops[stage.Loop].stagesLeft > 0
		if stage.left == 0 && !readsAgain {
			continue
		}
		for _, in := range stage.inputs {
			if in.from == nil || in.partitioning == graph.Dealt {
				continue
			}
			for slice, producer := range in.from.regions {
				read := in.forward && !readsAgain && (slice >= len(stage.regions) || stage.regions[slice].state == finished)
				if producer.state == finished && !read {
					visit(producer.holder())
				}
			}
		}
	}
}
