package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/sluice-engine/sluice/internal/control"
)

// TooFewSlots ends a job that needs more slots than there are.
type TooFewSlots struct{ Needs, Has int }

func (e *TooFewSlots) Error() string {
	return fmt.Sprintf("the job needs %s, has %d: lower its parallelism or add slots", english.Plural(e.Needs, "slot", ""), e.Has)
}

// shareSlots gives each free slot to the job that holds fewest, or has gone
// longest without. A streaming region takes all its slots or none. While it waits
// for slots that batch regions will free, no job behind it takes them.
func (s *Scheduler) shareSlots() {
	var hungry []*job
	for _, j := range s.jobs {
		if j.phase == running && !j.run.draining && j.plan.Slots <= j.capacity && (j.run.gang != nil || j.run.offers.count > 0) {
			hungry = append(hungry, j)
		}
	}
	reserved := false
	for len(hungry) > 0 && s.pool.free > 0 && !reserved {
		j := slices.MinFunc(hungry, func(a, b *job) int { return cmp.Or(a.held-b.held, cmp.Compare(a.served, b.served)) })
		yields := j.wouldUnseat()
		if !yields && j.deployNext() {
			j.served = s.nextSerial()
			continue
		}
		reserved = !yields && j.run.gang != nil && s.pool.free < j.plan.Slots && j.plan.Slots <= j.capacity-s.pool.streaming
		hungry = slices.DeleteFunc(hungry, func(other *job) bool { return other == j })
	}
	for _, j := range s.jobs {
		if j.phase == running && j.due(j.run.speculateAt) {
			j.speculate(!reserved)
		}
	}
}

func (j *job) deployNext() bool {
	r, n := j.match()
	nodes := []*node{n}
	if r == nil {
		if placed := j.nextPlaced(); placed != nil {
			j.startPlaced(placed)
			return true
		}
		if r, nodes = j.run.gang, j.placeGang(); nodes == nil {
			return false
		}
	} else {
		j.pool.change(n, -1)
	}
	j.withdraw(r)
	j.deploy(r, nodes)
	return true
}

// placeGang takes every slot of the streaming region, or else none. Those with least choice go first.
func (j *job) placeGang() []*node {
	r := j.run.gang
	if r == nil || r.stage.Slots > j.pool.free {
		return nil
	}
	nodes := make([]*node, r.stage.Slots)
	order, choices := make([]int, len(nodes)), make([]int, len(nodes))
	for slot := range order {
		if order[slot] = slot; j.run.bindings[seat{r.Stage, slot}] == "" {
			choices[slot] = math.MaxInt
		}
	}
	for _, c := range j.plan.Constraints {
		for slot, has := c.FirstSlot, j.countSlots(meeting(c.Labels, j.usable)); c.Stage == r.Stage && slot < c.FirstSlot+c.Slots; slot++ {
			choices[slot] = min(choices[slot], has)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(choices[a], choices[b]) })
	for _, slot := range order {
		where, usable := spot{level: control.Anywhere}, j.usable
		if host := j.run.bindings[seat{r.Stage, slot}]; host != "" {
			where, usable = spot{control.NodeLocal, host}, j.fits
		}
		if nodes[slot] = j.pool.best(where, meeting(j.plan.LabelsOf(r.Stage, slot), usable)); nodes[slot] == nil {
			for _, n := range slices.DeleteFunc(nodes, func(n *node) bool { return n == nil }) {
				j.pool.change(n, 1)
			}
			return nil
		}
		j.pool.change(nodes[slot], -1)
	}
	return nodes
}

// vacate frees the slots of an attempt whose tasks have all ended.
func (j *job) vacate(a *attempt) {
	for _, w := range a.workers {
		w.held, j.held = w.held-1, j.held-1
		if a.region.stage.Streaming {
			j.pool.streaming, w.node.streaming = j.pool.streaming-1, w.node.streaming-1
			w.node.crowd.change(j.now, -1)
		}
		j.free(w.node, 1)
	}
	if w := a.workers[0]; !a.region.stage.Streaming {
		a.crowded, w.warm = w.node.crowd.change(j.now, -1)-a.crowded, true
		if l := j.run.lanes.laneOn[w.node]; l != nil {
			l.running = slices.DeleteFunc(l.running, func(other *attempt) bool { return other == a })
		}
	}
}

// free gives slots back, and tells every job.
func (s *Scheduler) free(n *node, slots int) {
	s.pool.change(n, slots)
	for _, j := range s.jobs {
		if j.phase == running {
			j.run.offers.noteFree(n)
			j.run.lanes.changed = true
		}
	}
}

// watchSlots ends a job that has waited too long for slots that do not exist.
func (j *job) watchSlots() {
	r, patience := j.run, j.settings.SlotTimeout
	if j.settings.Shrinks && j.capacity > 0 && j.plan.Slots > j.capacity {
		patience = min(patience, shrinkAfter)
	}
	enough := j.plan.Slots <= j.capacity || r.gang == nil && r.offers.count == 0
	switch missing := j.missing(); {
	case enough && missing == "":
		r.slotDeadline = time.Time{}
	case r.slotDeadline.IsZero() || j.now.Add(patience).Before(r.slotDeadline):
		r.slotDeadline = j.now.Add(patience)
	case j.due(r.slotDeadline) && missing != "":
		j.end(errors.New("the job " + missing))
	case j.due(r.slotDeadline):
		j.end(&TooFewSlots{j.plan.Slots, j.capacity})
	}
}

// shrinkAfter is how long a job that can do with fewer slots waits for more.
const shrinkAfter = time.Second

// waiting says what keeps a job that runs no task from starting one.
func (j *job) waiting() string {
	r, wanted, free := j.run, 1, 0
	if r.gang != nil || j.plan.Slots > j.capacity {
		wanted = j.plan.Slots
	}
	if missing := j.missing(); missing != "" {
		return missing
	} else if len(r.tasks) > 0 || r.gang == nil && r.offers.count == 0 {
		return ""
	}
	for _, n := range j.pool.nodes {
		if j.usable(n) {
			free += n.free
		}
	}
	if len(r.lanes.claims) > 0 {
		return fmt.Sprintf("waits for other jobs' tasks to end on %s, which %s needs to itself", r.lanes.claims[0].Name, j.plan.Head(r.lanes.claims[0].claimant.Stage))
	} else if b := j.barred(); b != nil {
		return fmt.Sprintf("needs a TaskManager that no streaming job uses, for %s", j.plan.Head(b.stage))
	} else if wanted <= free && len(j.plan.Constraints) > 0 {
		return "waits for slots on the TaskManagers that have the labels it needs"
	} else if wanted <= free {
		return "waits for a slot near its data, or for its turn"
	}
	if wanted > j.capacity {
		free = j.capacity
	}
	return fmt.Sprintf("needs %s, has %d", english.Plural(wanted, "slot", ""), free)
}
