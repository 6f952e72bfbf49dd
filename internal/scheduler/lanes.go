package scheduler

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"
)

// maxQueued is how many tasks wait on a node for each of its slots, at most.
const maxQueued = 64

// lanes is where a run's workflow tasks wait. One that is ready joins a backlog.
// From there it goes, in the policy's order, to the queue of the node where it
// would finish first, but only while that can fill a free slot: the later a
// choice is made, the more is known.
type lanes struct {
	all      []*lane
	laneOn   map[*node]*lane
	backlogs []*backlog
	byKind   map[taskKind]*backlog
	// stranded are the backlogs that no node can take.
	stranded []*backlog
	pins     map[string]*lane
	// claims are the critical tasks that wait for the rest of their nodes.
	claims []*lane
	// changed is set if anything might start or move now, and giveAt is when to look again anyway.
	changed bool
	giveAt  time.Time
}

// lane is a run's workflow tasks on one node.
type lane struct {
	*node
	// queued is in the policy's order.
	queued  []*region
	running []*attempt
	// claimant is the critical task that has the node's claim.
	claimant  *region
	claimedAt time.Time
}

type taskKind struct {
	stage int
	host  string
}

// backlog is ready tasks that may run on the same nodes.
type backlog struct {
	taskKind
	line[entry]
	eligible []*lane
}

func (b *backlog) head() *region {
	for b.Len() > 0 && b.first().isStale() {
		b.removeFirst()
	}
	if b.Len() == 0 {
		return nil
	}
	return b.first().region
}

func (j *job) backlogOf(r *region) *backlog {
	ls, kind := &j.run.lanes, taskKind{r.Stage, r.host}
	if ls.byKind[kind] == nil {
		b := &backlog{taskKind: kind, line: newLine(before)}
		made(&ls.byKind)[kind], ls.backlogs = b, append(ls.backlogs, b)
		j.findEligible(b)
	}
	return ls.byKind[kind]
}

// layLanes follows a change in the TaskManagers that the job can use. What was queued is placed anew.
func (j *job) layLanes() {
	if len(j.intakes) == 0 {
		return
	}
	ls := &j.run.lanes
	j.unqueue()
	ls.all, ls.stranded = nil, nil
	maps.DeleteFunc(ls.laneOn, func(n *node, _ *lane) bool { return !j.pool.alive(n) })
	maps.DeleteFunc(ls.pins, func(_ string, l *lane) bool { return !j.pool.alive(l.node) })
	for _, id := range slices.Sorted(maps.Keys(j.pool.nodes)) {
		n := j.pool.nodes[id]
		made(&ls.laneOn)[n] = cmp.Or(ls.laneOn[n], &lane{node: n})
		ls.all = append(ls.all, ls.laneOn[n])
	}
	for _, l := range slices.Clone(ls.claims) {
		if r := l.claimant; !j.pool.alive(l.node) {
			j.dropClaim(l)
			j.backlogOf(r).add(r.entry())
		}
	}
	for _, b := range ls.backlogs {
		j.findEligible(b)
	}
	j.sizeByHosts()
}

// unqueue puts every queued task back in its backlog.
func (j *job) unqueue() {
	for _, l := range j.run.lanes.all {
		for _, r := range l.queued {
			r.lane = nil
			j.backlogOf(r).add(r.entry())
		}
		l.queued = nil
	}
	j.run.lanes.changed = true
}

// reprioritize follows the first measurement of an operator, before which priorities by time were guesses.
func (j *job) reprioritize() {
	j.unqueue()
	for _, b := range j.run.lanes.backlogs {
		waiting := slices.DeleteFunc(slices.Concat(b.inOrder, b.others.items), entry.isStale)
		b.line = newLine(before)
		for _, e := range waiting {
			j.prioritize(e.region)
			b.add(e)
		}
	}
}

func (j *job) findEligible(b *backlog) {
	ls := &j.run.lanes
	b.eligible = slices.DeleteFunc(slices.Clone(ls.all), func(l *lane) bool { return !j.suits(l.node, b.stage) || b.host != "" && l.Host != b.host })
	if slices.ContainsFunc(b.eligible, func(l *lane) bool { return j.usable(l.node) }) {
		b.eligible = slices.DeleteFunc(b.eligible, func(l *lane) bool { return !j.usable(l.node) })
	}
	if step := j.run.stages[b.stage].step; len(b.eligible) == 0 {
		ls.stranded = append(ls.stranded, b)
	} else if step != nil && step.Pin != "" {
		if ls.pins[step.Pin] == nil {
			made(&ls.pins)[step.Pin] = j.fastestFor(step.Pin, b.eligible)
		}
		b.eligible = []*lane{ls.pins[step.Pin]}
	}
}

// fastestFor is where the steps with a pin take least time together, or else the node with most slots.
func (j *job) fastestFor(pin string, among []*lane) *lane {
	seconds := func(l *lane) (sum float64) {
		for _, stage := range j.run.stages {
			if stage.step != nil && stage.step.Pin == pin {
				sum += j.model.Seconds(j.traits[stage.id].name, l.Name, 0)
			}
		}
		return sum
	}
	return slices.MinFunc(among, func(a, b *lane) int { return cmp.Or(cmp.Compare(seconds(a), seconds(b)), b.Slots-a.Slots) })
}

// nextPlaced finds a queued task whose node has a free slot.
func (j *job) nextPlaced() *region {
	ls := &j.run.lanes
	for ls.changed {
		j.fillQueues()
		for _, l := range ls.all {
			if l.free > 0 && len(l.queued) > 0 {
				return l.queued[0]
			}
		}
		ls.changed = j.giveWork()
	}
	return nil
}

// fillQueues places tasks for as long as the first of some backlog would be the next to start in a slot that is free.
func (j *job) fillQueues() {
	var full []*backlog
	for {
		var first *backlog
		for _, b := range j.run.lanes.backlogs {
			if r := b.head(); r != nil && (first == nil || before(r.entry(), first.first())) && !slices.Contains(full, b) &&
				slices.ContainsFunc(b.eligible, func(l *lane) bool { return l.free > 0 && l.placeOf(r) == 0 && !l.bars(r) }) {
				first = b
			}
		}
		if first == nil {
			return
		}
		r, best, earliest := first.head(), (*lane)(nil), math.Inf(1)
		for _, l := range first.eligible {
			if _, finish := j.forecast(l, r); finish < earliest && l.placeOf(r) < maxQueued*l.Slots {
				best, earliest = l, finish
			}
		}
		if best == nil {
			full = append(full, first)
			continue
		}
		first.removeFirst()
		best.enqueue(r)
	}
}

// placeOf is how many of the queued tasks go before one.
func (l *lane) placeOf(r *region) int {
	place, _ := slices.BinarySearchFunc(l.queued, r, func(a, b *region) int { return compareEntries(a.entry(), b.entry()) })
	return place
}

func (l *lane) enqueue(r *region) { r.lane, l.queued = l, slices.Insert(l.queued, l.placeOf(r), r) }

func (l *lane) dequeue(r *region) {
	r.lane, l.queued = nil, slices.DeleteFunc(l.queued, func(other *region) bool { return other == r })
}

// startPlaced starts a task that nextPlaced has found, or has it claim its node.
func (j *job) startPlaced(r *region) {
	l := r.lane
	if r.isCritical() {
		j.claim(l, r)
		return
	}
	j.pool.change(l.node, -1)
	j.withdraw(r)
	j.deploy(r, []*node{l.node})
}
