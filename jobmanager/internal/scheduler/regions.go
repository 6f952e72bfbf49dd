package scheduler

import (
	"maps"
	"slices"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
)

// regions is a run's graph of regions. It grows as loops go round.
//
// A region waits for whole stages, over all-to-all edges, or for the region of
// its own slice, over forward ones, so the graph has no more links than regions
// times edges.
type regions struct {
	plan *graph.Plan
	// stages has the latest round of each stage.
	stages []*stageRound
	loops  []loop
	// ready and offers are the same regions.
	ready  []*region
	offers []Region
	// unfinished counts the regions not yet finished.
	unfinished int
	// readers counts the stages and loops that will still read each result.
	readers map[control.ResultID]int
}

type stageRound struct {
	regions []*region
	left    int
	// waiters wait for all of the stage.
	waiters []*stageRound
	// reads is the result that each blocking edge into the stage gives.
	reads map[int]control.ResultID
}

type region struct {
	Region
	stage *stageRound
	// blockers counts what the region still waits for.
	blockers int
	waiters  []*region

	slots   []int
	running int
	attempts
}

type loop struct {
	round, stagesLeft int
	unsettled         bool
	// exit is the edge that reads the last round's result.
	exit int
	// cached lists the results from outside that every round reads.
	cached []control.ResultID
}

func newRegions(plan *graph.Plan) *regions {
	g := &regions{plan: plan, stages: make([]*stageRound, len(plan.Stages)), loops: make([]loop, len(plan.Loops)), readers: map[control.ResultID]int{}}
	g.addStages(func(graph.Stage) bool { return true })
	return g
}

// addStages adds the current round of some stages.
func (g *regions) addStages(wanted func(graph.Stage) bool) {
	var added []int
	for id, stage := range g.plan.Stages {
		if wanted(stage) {
			g.stages[id], added = g.newStage(id), append(added, id)
		}
	}
	for id, edge := range g.plan.Edges {
		if edge.Transport == graph.Blocking && slices.Contains(added, g.plan.StageOf(edge.To)) {
			g.link(id)
		}
	}
	for _, id := range added {
		g.unblockAll(g.stages[id])
	}
}

func (g *regions) newStage(id int) *stageRound {
	stage := g.plan.Stages[id]
	s := &stageRound{reads: map[int]control.ResultID{}}
	shape, count := Region{Stage: id, Round: g.roundOf(stage.Loop), Slots: 1}, stage.Parallelism
	if stage.Streaming {
		shape.Slots, count = stage.Parallelism, 1
	}
	for shape.Slice = range count {
		s.regions = append(s.regions, &region{Region: shape, stage: s, blockers: 1})
	}
	if stage.Loop != graph.None {
		g.loops[stage.Loop].stagesLeft++
	}
	s.left, g.unfinished = count, g.unfinished+count
	return s
}

func (g *regions) roundOf(loop int) int {
	if loop == graph.None {
		return 0
	}
	return g.loops[loop].round
}

// link makes the consumer of a blocking edge wait for the result that it reads this round.
func (g *regions) link(id int) {
	edge := g.plan.Edges[id]
	from, to := &g.plan.Nodes[edge.From], &g.plan.Nodes[edge.To]
	producer, consumer := g.stages[g.plan.StageOf(edge.From)], g.stages[g.plan.StageOf(edge.To)]
	round := g.roundOf(to.Loop)
	result := control.ResultID{Edge: edge.Result, Round: g.roundOf(from.Loop)}
	switch {
	case edge.Role == graph.Exit:
		g.loops[from.Loop].exit = id
		consumer.block()
		return
	case edge.Role == graph.Initial && round > 0, edge.Role == graph.Feedback && round == 0:
		return
	case edge.Role == graph.Feedback:
		result.Round--
	case producer.left == 0:
	case edge.Partitioning == graph.Forward && !to.Streaming && edge.Role != graph.Stored:
		for slice, region := range producer.regions[:from.Parallelism] {
			region.waiters = append(region.waiters, consumer.regions[slice])
			consumer.regions[slice].blockers++
		}
	default:
		producer.waiters = append(producer.waiters, consumer)
		consumer.block()
	}
	if from.Loop != to.Loop && edge.Role != graph.Initial && round == 0 {
		g.loops[to.Loop].cached = append(g.loops[to.Loop].cached, result)
		g.readers[result]++
	}
	consumer.reads[id] = result
	g.readers[result]++
}

func (s *stageRound) block() {
	for _, region := range s.regions {
		region.blockers++
	}
}

func (g *regions) unblock(region *region) {
	if region.blockers--; region.blockers == 0 {
		g.offer(region)
	}
}

func (g *regions) offer(region *region) {
	g.ready, g.offers = append(g.ready, region), append(g.offers, region.Region)
}

func (g *regions) unblockAll(stages ...*stageRound) {
	for _, stage := range stages {
		for _, region := range stage.regions {
			g.unblock(region)
		}
	}
}

// take removes one of the ready regions.
func (g *regions) take(index int) *region {
	region := g.ready[index]
	copy(g.ready[1:], g.ready[:index])
	copy(g.offers[1:], g.offers[:index])
	g.ready, g.offers = g.ready[1:], g.offers[1:]
	return region
}

// inputs is what a stage's tasks read, leaving out some edges.
func (s *stageRound) inputs(skipped map[int]bool) map[int]control.ResultID {
	if len(skipped) == 0 {
		return s.reads
	}
	reads := maps.Clone(s.reads)
	maps.DeleteFunc(reads, func(edge int, _ control.ResultID) bool { return skipped[edge] })
	return reads
}

// noteInput learns how many records a subtask of a node has received.
func (g *regions) noteInput(node int, records int64) {
	if id := g.plan.Nodes[node].Loop; id != graph.None && g.plan.Loops[id].While == node && records > 0 {
		g.loops[id].unsettled = true
	}
}

// finish readies what waited for a region, and returns the results that nothing will read again.
func (g *regions) finish(done *region) []control.ResultID {
	g.unfinished--
	for _, waiter := range done.waiters {
		g.unblock(waiter)
	}
	stage := done.stage
	if stage.left--; stage.left > 0 {
		return nil
	}
	g.unblockAll(stage.waiters...)
	var read []control.ResultID
	for _, edge := range slices.Sorted(maps.Keys(stage.reads)) {
		read = append(read, stage.reads[edge])
	}
	if id := g.plan.Stages[done.Stage].Loop; id != graph.None {
		read = append(read, g.finishLoopStage(id)...)
	}
	return slices.DeleteFunc(read, func(result control.ResultID) bool {
		if g.readers[result]--; g.readers[result] > 0 {
			return true
		}
		delete(g.readers, result)
		return false
	})
}

// finishLoopStage starts the next round when this one is over, or else ends the
// loop and returns what it had cached.
func (g *regions) finishLoopStage(id int) []control.ResultID {
	l, planned := &g.loops[id], g.plan.Loops[id]
	if l.stagesLeft--; l.stagesLeft > 0 {
		return nil
	}
	if l.round+1 < planned.Rounds && (planned.While == graph.None || l.unsettled) {
		l.round, l.unsettled = l.round+1, false
		g.addStages(func(stage graph.Stage) bool { return stage.Loop == id })
		return nil
	}
	last := control.ResultID{Edge: planned.Feedback, Round: l.round}
	after := g.stages[g.plan.StageOf(g.plan.Edges[l.exit].To)]
	after.reads[l.exit] = last
	g.readers[last]++
	g.unblockAll(after)
	return l.cached
}
