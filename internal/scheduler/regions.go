package scheduler

import (
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
)

// regions is a run's graph of regions. It grows as loops go round.
//
// A region waits for whole stages, over all-to-all edges, or for the region of
// its own slice, over forward ones, so the graph has no more links than stages
// have edges.
type regions struct {
	plan *graph.Plan
	// stages has the latest round of each stage.
	stages []*stageRound
	// into and outOf are each stage's blocking edges.
	into, outOf [][]int
	loops       []loop
	unfinished  int
	// readers counts the stages and loops that will still read each result.
	readers map[control.ResultID]int
	// keeps is set if results from outside loops stay until the job ends, to recompute others from.
	keeps bool
	// offer is given each region as it becomes ready.
	offer func(*region)
}

type stageRound struct {
	*graph.Stage
	id int
	// step is set for a workflow's. Such a stage, and one that is onEachHost, is unsized at first.
	step                *graph.Step
	onEachHost, unsized bool
	// firstAttempt is above that of every task of the regions that it has had before.
	firstAttempt int
	// priority is that of all its regions, once it is known, unless it is a step.
	priority *float64
	regions  []*region
	left     int
	inputs   []input
	// holders has the worker of each region, and heavy the hosts with much of each
	// result, while the stage is finished and once they have been asked for.
	holders []control.Peer
	heavy   map[int][]hostBytes
	// tail is set once it has been searched for stragglers, until a finished region is undone.
	tail *tail
	// done sums a step's finished regions once a status has asked for that, until one is undone.
	done *totals
}

// input is a blocking edge into a stage, in one round.
type input struct {
	edge   int
	result control.ResultID
	// from is nil for the exit of a loop that has not ended.
	from      *stageRound
	producers int
	// forward is set if a region reads only what its own slice wrote.
	forward      bool
	partitioning graph.Partitioning
	// step is the consumer's, if it is one.
	step *graph.Step
}

type regionState uint8

const (
	blocked regionState = iota
	ready
	deployed
	finished
)

type region struct {
	// Slice is the subtask that the region runs, unless it runs them all.
	Stage, Round, Slice int
	stage               *stageRound
	state               regionState
	readyAt             time.Time
	// ticket is the serial of its place among the offers.
	ticket   int64
	priority float64
	// These are for a placed region: the one host that it can run on, if any, its input, and where it is queued.
	host  string
	reads []read
	lane  *lane
	// wishes is where its data is, nearest first.
	wishes []spot
	// before is the worker that ran it in the round before.
	before *worker
	// shares are the splits that it has taken, which every attempt reads.
	shares []*share

	// copies are the attempts that may yet succeed.
	copies []*attempt
	// latest is the attempt whose counters show: the one that succeeded, if any has.
	latest             *attempt
	attempts, failures int
	firstCause         error
}

type loop struct {
	round, stagesLeft int
	unsettled         bool
	// exit is the edge that reads the last round's result.
	exit int
	// cached lists the results from outside that every round reads.
	cached []control.ResultID
	// totals has the counters of the rounds before this.
	totals totals
	// workers have run any of it. It is released once they have dropped what they kept.
	workers  map[*worker]bool
	released bool
	restarts int
	// Its tasks' attempts start at firstAttempt, above all before it began anew, and are below nextAttempt.
	firstAttempt, nextAttempt int
}

func newRegions(plan *graph.Plan, keeps bool, offer func(*region)) *regions {
	stages := len(plan.Stages)
	g := &regions{
		plan: plan, stages: make([]*stageRound, stages), into: make([][]int, stages), outOf: make([][]int, stages),
		loops: make([]loop, len(plan.Loops)), readers: map[control.ResultID]int{}, keeps: keeps, offer: offer,
	}
	for id, edge := range plan.Edges {
		if from, to := plan.StageOf(edge.From), plan.StageOf(edge.To); edge.Transport == graph.Blocking {
			g.outOf[from], g.into[to] = append(g.outOf[from], id), append(g.into[to], id)
		}
	}
	return g
}

// addStages adds the current round of some stages.
func (g *regions) addStages(wanted func(*graph.Stage) bool) {
	earlier := slices.Clone(g.stages)
	var added []int
	for id := range g.plan.Stages {
		if wanted(&g.plan.Stages[id]) {
			g.stages[id], added = g.newStage(id), append(added, id)
		}
	}
	for _, id := range added {
		for _, edge := range g.into[id] {
			g.link(g.stages[id], edge, earlier)
		}
	}
	for _, id := range added {
		if earlier[id] != nil {
			earlier[id].inputs = nil // or every round would keep all before it
		}
		g.consider(g.stages[id].regions...)
	}
}

func (g *regions) newStage(id int) *stageRound {
	head := g.plan.Head(id)
	s := &stageRound{Stage: &g.plan.Stages[id], id: id, step: head.Step, onEachHost: head.Is(graph.OnEachHost)}
	if s.Loop != graph.None {
		g.loops[s.Loop].stagesLeft++
		s.firstAttempt = g.loops[s.Loop].firstAttempt
	}
	switch {
	case s.isPlaced():
		s.left, s.unsized, g.unfinished = 1, true, g.unfinished+1
	case s.Streaming:
		g.size(s, 1)
	default:
		g.size(s, s.Parallelism)
	}
	return s
}

// size gives a stage its regions.
func (g *regions) size(s *stageRound, count int) {
	for slice := range count {
		r := &region{Stage: s.id, Round: g.roundOf(s.Loop), Slice: slice, stage: s, attempts: s.firstAttempt}
		if r.Round > 0 {
			r.before = g.stages[s.id].regions[slice].holder()
		}
		s.regions = append(s.regions, r)
	}
	s.left, s.unsized, g.unfinished = count, false, g.unfinished+count-s.left
}

// holder is the worker that has what a finished batch region wrote.
func (r *region) holder() *worker { return r.latest.workers[0] }

func (g *regions) roundOf(loop int) int {
	if loop == graph.None {
		return 0
	}
	return g.loops[loop].round
}

// link gives a stage the result that it reads on a blocking edge this round.
func (g *regions) link(consumer *stageRound, id int, earlier []*stageRound) {
	edge := &g.plan.Edges[id]
	from, to := &g.plan.Nodes[edge.From], &g.plan.Nodes[edge.To]
	round := g.roundOf(to.Loop)
	in := input{
		edge: id, result: control.ResultID{Edge: edge.Result, Round: g.roundOf(from.Loop)}, from: g.stages[g.plan.StageOf(edge.From)],
		producers: from.Parallelism, forward: g.isForward(edge), partitioning: edge.Partitioning, step: to.Step,
	}
	switch {
	case edge.Partitioning == graph.Dealt:
		consumer.inputs = append(consumer.inputs, in)
		return
	case edge.Role == graph.Exit:
		g.loops[from.Loop].exit, in.from = id, nil
		consumer.inputs = append(consumer.inputs, in)
		return
	case edge.Role == graph.Initial && round > 0, edge.Role == graph.Feedback && round == 0:
		return
	case edge.Role == graph.Feedback:
		in.result.Round--
		in.from = earlier[g.plan.StageOf(edge.From)]
	}
	consumer.inputs = append(consumer.inputs, in)
	if g.keeps && from.Loop == graph.None {
		return
	}
	if from.Loop != to.Loop && edge.Role != graph.Initial && round == 0 {
		g.loops[to.Loop].cached = append(g.loops[to.Loop].cached, in.result)
		g.readers[in.result]++
	}
	g.readers[in.result]++
}

// isForward reports whether a region reads only what its own slice wrote to an edge.
func (g *regions) isForward(edge *graph.Edge) bool {
	return edge.Partitioning == graph.Forward && !g.plan.Nodes[edge.To].Streaming && edge.Role != graph.Stored
}

// readersOf are the regions that read what one has written to an edge.
func (g *regions) readersOf(id int, producer *region) []*region {
	edge, consumer, slice := &g.plan.Edges[id], g.consumerOf(id), producer.Slice
	switch {
	case edge.Partitioning == graph.SameRecord:
		return consumer.regionFor(producer.record())
	case edge.Partitioning == graph.Previous:
		slice++
	case !g.isForward(edge):
		return consumer.regions
	}
	return consumer.regions[min(slice, len(consumer.regions)):min(slice+1, len(consumer.regions))]
}

// isPaired reports whether each region reads from at most one, and so need not wait for the others.
func (in *input) isPaired() bool {
	return in.forward || in.partitioning == graph.SameRecord || in.partitioning == graph.Previous
}

// sources are the regions whose output a slice reads on an input.
func (in *input) sources(slice int) []*region {
	switch {
	case in.partitioning == graph.Dealt:
		return nil
	case in.partitioning == graph.SameRecord:
		return in.from.regionFor(in.step.Record(slice))
	case in.partitioning == graph.Previous:
		return in.from.regions[max(0, slice-1):slice]
	case in.partitioning == graph.Gather:
		return in.from.regions
	case !in.forward:
		return in.from.regions[:in.producers]
	case slice < in.producers:
		return in.from.regions[slice : slice+1]
	}
	return nil
}

func (in *input) isComplete(slice int) bool {
	if in.from == nil || !in.isPaired() {
		return in.from != nil && in.from.left == 0
	}
	producer := in.sources(slice)
	return len(producer) == 0 || producer[0].state == finished
}

// spec says where a slice finds the input.
func (in *input) spec(slice int) control.Input {
	if in.isPaired() {
		spec := control.Input{Result: in.result}
		for _, producer := range in.sources(slice) {
			spec.First, spec.Holders = producer.Slice, []control.Peer{producer.holder().Peer}
		}
		return spec
	}
	if in.from.holders == nil {
		for _, r := range in.from.regions {
			in.from.holders = append(in.from.holders, r.holder().Peer)
		}
	}
	return control.Input{Result: in.result, Holders: in.from.holders}
}

// consider offers those of some regions that wait for nothing any more.
func (g *regions) consider(regions ...*region) {
	for _, r := range regions {
		if r.state == blocked && !slices.ContainsFunc(r.stage.inputs, func(in input) bool { return !in.isComplete(r.Slice) }) {
			g.offer(r)
		}
	}
}

func (g *regions) consumerOf(edge int) *stageRound {
	return g.stages[g.plan.StageOf(g.plan.Edges[edge].To)]
}

// finish readies what waited for a region, and returns the results that nothing will read again.
func (g *regions) finish(done *region) []control.ResultID {
	stage := done.stage
	done.state, stage.left, g.unfinished = finished, stage.left-1, g.unfinished-1
	if stage.done != nil {
		stage.done.addRegion(done)
	}
	for _, edge := range g.outOf[done.Stage] {
		if readers := g.readersOf(edge, done); len(readers) == 1 && stage.left > 0 {
			g.consider(readers...)
		}
	}
	if stage.left > 0 {
		return nil
	}
	return g.finishStage(stage)
}

func (g *regions) finishStage(stage *stageRound) []control.ResultID {
	for _, edge := range g.outOf[stage.id] {
		g.consider(g.consumerOf(edge).regions...)
	}
	var read []control.ResultID
	for _, in := range stage.inputs {
		if g.readers[in.result] > 0 {
			read = append(read, in.result)
		}
	}
	if stage.Loop != graph.None {
		read = append(read, g.finishLoopStage(stage.Loop)...)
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
		for _, stage := range g.stages {
			if stage.Loop == id {
				l.totals.addStage(stage)
			}
		}
		l.round, l.unsettled = l.round+1, false
		g.addStages(func(stage *graph.Stage) bool { return stage.Loop == id })
		return nil
	}
	exit := g.exitOf(id)
	exit.result = control.ResultID{Edge: planned.Feedback, Round: l.round}
	exit.from = g.stages[g.plan.StageOf(g.plan.Edges[l.exit].From)]
	g.readers[exit.result]++
	g.consider(g.consumerOf(l.exit).regions...)
	return l.cached
}

func (g *regions) exitOf(loop int) *input {
	edge := g.loops[loop].exit
	inputs := g.consumerOf(edge).inputs
	return &inputs[slices.IndexFunc(inputs, func(in input) bool { return in.edge == edge })]
}

// noteInput learns how many records a subtask of a node has received.
func (g *regions) noteInput(node int, records int64) {
	if id := g.plan.Nodes[node].Loop; id != graph.None && g.plan.Loops[id].While == node && records > 0 {
		g.loops[id].unsettled = true
	}
}
