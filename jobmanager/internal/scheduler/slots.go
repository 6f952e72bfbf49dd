package scheduler

import (
	"cmp"
	"fmt"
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

// placeGang takes every slot of the streaming region, first those that are bound
// to a host, or else takes none.
func (j *job) placeGang() []*node {
	r := j.run.gang
	if r == nil || r.stage.Slots > j.pool.free {
		return nil
	}
	nodes := make([]*node, r.stage.Slots)
	for _, bound := range []bool{true, false} {
		for slot := range nodes {
			switch host := j.run.bindings[seat{r.Stage, slot}]; {
			case (host != "") != bound:
				continue
			case bound:
				nodes[slot] = j.pool.best(spot{control.NodeLocal, host}, j.fits)
			default:
				nodes[slot] = j.pool.best(spot{level: control.Anywhere}, j.usable)
			}
			if nodes[slot] == nil {
				for _, n := range slices.DeleteFunc(nodes, func(n *node) bool { return n == nil }) {
					j.pool.change(n, 1)
				}
				return nil
			}
			j.pool.change(nodes[slot], -1)
		}
	}
	return nodes
}

// vacate frees the slots of an attempt whose tasks have all ended.
func (j *job) vacate(a *attempt) {
	for _, w := range a.workers {
		w.held, j.held = w.held-1, j.held-1
		if a.region.stage.Streaming {
			j.pool.streaming--
		}
		j.pool.change(w.node, 1)
		for _, other := range j.jobs {
			if other.phase == running {
				other.run.offers.noteFree(w.node)
			}
		}
	}
}

// watchSlots ends a job that has waited too long for slots that do not exist.
func (j *job) watchSlots() {
	r, patience := j.run, j.settings.SlotTimeout
	if j.settings.Shrinks && j.capacity > 0 {
		patience = min(patience, shrinkAfter)
	}
	switch {
	case j.plan.Slots <= j.capacity || r.gang == nil && r.offers.count == 0:
		r.slotDeadline = time.Time{}
	case r.slotDeadline.IsZero() || j.now.Add(patience).Before(r.slotDeadline):
		r.slotDeadline = j.now.Add(patience)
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
	if len(r.tasks) > 0 || r.gang == nil && r.offers.count == 0 {
		return ""
	}
	for _, n := range j.pool.nodes {
		if j.usable(n) {
			free += n.free
		}
	}
	if wanted <= free {
		return "waits for a slot near its data, or for its turn"
	}
	if wanted > j.capacity {
		free = j.capacity
	}
	return fmt.Sprintf("needs %s, has %d", english.Plural(wanted, "slot", ""), free)
}
