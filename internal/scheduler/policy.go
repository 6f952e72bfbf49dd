package scheduler

import (
	"math"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
)

// policy gives a ready region its priority. The highest starts first, and of equals the one that has been ready longest.
type policy struct {
	priority func(*job, *region) float64
	// timed is set if it goes by how long tasks take.
	timed bool
}

var policies = map[control.Policy]policy{
	control.FIFO:         {priority: func(*job, *region) float64 { return 0 }},
	control.LNS:          {priority: (*job).successors},
	control.LNSNL:        {priority: (*job).directSuccessors},
	control.SPT:          {func(j *job, r *region) float64 { return -j.leastTime(r) }, true},
	control.LPT:          {(*job).leastTime, true},
	control.CriticalPath: {func(j *job, r *region) float64 { return j.longestPath(r.stage, r.record(), map[taskOf]float64{}) }, true},
}

// prioritize works out one priority for all the regions of a stage that is not a workflow's step.
func (j *job) prioritize(r *region) {
	if stage := r.stage; stage.step != nil {
		r.priority = j.policy.priority(j, r)
	} else {
		if stage.priority == nil {
			stage.priority = new(j.policy.priority(j, stage.regions[0]))
		}
		r.priority = *stage.priority
	}
}

func (j *job) directSuccessors(r *region) float64 {
	readers := map[*stageRound]int{}
	for _, edge := range j.run.outOf[r.Stage] {
		if consumer := j.run.consumerOf(edge); j.plan.Edges[edge].Role != graph.Feedback {
			readers[consumer] = max(readers[consumer], len(j.run.readersOf(edge, r)))
		}
	}
	all := 0
	for _, count := range readers {
		all += count
	}
	return float64(all)
}

// reach is which of a stage's regions wait, in the end, for one region of another.
type reach struct {
	// same is that of its own slice or record, and all is every one.
	same, all bool
	// scan, unless it is nil, is a step through which those of later records do.
	scan *graph.Step
}

func (j *job) successors(r *region) float64 {
	traits, count := &j.traits[r.Stage], 0
	if traits.reaches == nil {
		traits.reaches = make([]reach, len(j.plan.Stages))
		j.follow(r.Stage, reach{same: true}, traits.reaches)
	}
	for id, reached := range traits.reaches {
		stage := j.run.stages[id]
		if reached.all {
			count += len(stage.regions)
			continue
		}
		if reached.same && (stage.step == nil || stage.step.Takes(r.record())) {
			count++
		}
		if scan := reached.scan; scan != nil && scan.Takes(r.record()) {
			records := len(j.run.records[scan.Intake])
			count += min(stage.after(r.record()), scan.Among(records)-scan.Among(r.record()+1))
		}
	}
	return float64(count)
}

// follow marks what waits for those regions of a stage that have been reached.
func (j *job) follow(stage int, reached reach, found []reach) {
	for _, id := range j.run.outOf[stage] {
		edge, next := &j.plan.Edges[id], reached
		switch {
		case edge.Role == graph.Feedback:
			continue
		case edge.Partitioning == graph.Previous:
			next = reach{all: reached.all, scan: j.plan.Nodes[edge.To].Step}
		case edge.Partitioning != graph.SameRecord && !j.run.isForward(edge):
			next = reach{all: true}
		}
		to := j.plan.StageOf(edge.To)
		was := found[to]
		if was.scan != nil && (next.scan == nil || was.scan.Stride <= next.scan.Stride) {
			next.scan = was.scan
		}
		if found[to] = (reach{was.same || next.same, was.all || next.all, next.scan}); found[to] != was {
			j.follow(to, found[to], found)
		}
	}
}

// leastTime is what a region would take, with its input's transfer, on the idle node that suits it best.
func (j *job) leastTime(r *region) float64 {
	least := math.Inf(1)
	if r.stage.isPlaced() {
		for _, l := range j.backlogOf(r).eligible {
			least = min(least, j.timeOn(l.node, r, 0))
		}
	}
	if math.IsInf(least, 1) {
		return j.model.Mean(j.traits[r.Stage].name)
	}
	return least
}

type taskOf struct{ stage, record int }

// longestPath is the mean times of a task and of the longest chain of tasks that wait for it.
func (j *job) longestPath(stage *stageRound, record int, known map[taskOf]float64) float64 {
	if length, has := known[taskOf{stage.id, record}]; has {
		return length
	}
	own, rest := j.model.Mean(j.traits[stage.id].name), 0.0
	for _, id := range j.run.outOf[stage.id] {
		switch edge, next := &j.plan.Edges[id], j.run.consumerOf(id); {
		case edge.Role == graph.Feedback:
		case edge.Partitioning == graph.Previous:
			if later := stage.after(record); later > 0 {
				rest = max(rest, float64(later-1)*own+j.longestPath(stage, stage.step.Record(len(stage.regions)-1), known))
			}
		case edge.Partitioning == graph.SameRecord:
			if next.step.Takes(record) {
				rest = max(rest, j.longestPath(next, record, known))
			}
		case next.step != nil:
			rest = max(rest, j.longestPath(next, next.step.Offset, known))
		default:
			rest = max(rest, j.longestPath(next, 0, known))
		}
	}
	known[taskOf{stage.id, record}] = own + rest
	return own + rest
}
