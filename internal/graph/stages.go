package graph

import "slices"

// chooseTransports pipelines every edge that it can without making a stage
// wait for itself, and returns a label for each node that is equal within a
// stage. The label of a batch stage is one of its nodes.
func (p *Plan) chooseTransports() []int {
	const streamingStage = -2
	stageOf := make([]int, len(p.Nodes))
	for id := range p.Nodes {
		stageOf[id] = id
		if p.Nodes[id].Streaming {
			stageOf[id] = streamingStage
		}
	}
	for id := range p.Nodes {
		inputs := p.Inputs(id)
		var joined []int
		for _, input := range inputs {
			edge := &p.Edges[input]
			edge.Transport = Blocking
			if p.canPipeline(input) && (p.Nodes[id].Streaming || !p.endsBeforeAny(stageOf, stageOf[edge.From], inputs)) {
				edge.Transport = Pipelined
				joined = append(joined, stageOf[edge.From])
			}
		}
		for other := range id {
			if slices.Contains(joined, stageOf[other]) {
				stageOf[other] = stageOf[id]
			}
		}
	}
	return stageOf
}

// endsBeforeAny reports whether a stage must have ended before one of the
// edges, which share a consumer, can be read.
func (p *Plan) endsBeforeAny(stageOf []int, stage int, edges []int) bool {
	consumer := p.Edges[edges[0]].To
	later := p.stagesAfter(stageOf, stage, consumer)
	return slices.ContainsFunc(edges, func(edge int) bool {
		from := stageOf[p.Edges[edge].From]
		return later[from] || from == stage && !p.canPipeline(edge)
	})
}

// stagesAfter finds the stages that wait for a stage, among the nodes before
// end. Whatever waits for a loop waits for all of its body.
func (p *Plan) stagesAfter(stageOf []int, stage, end int) map[int]bool {
	later := map[int]bool{}
	for queue := []int{stage}; len(queue) > 0; queue = queue[1:] {
		for _, e := range p.Edges {
			if e.To >= end || e.Transport != Blocking || e.Role == Feedback || p.Nodes[e.To].Streaming || later[stageOf[e.To]] {
				continue
			}
			if stageOf[e.From] == queue[0] || e.Role == Exit && p.Nodes[e.From].Loop == p.Nodes[queue[0]].Loop {
				later[stageOf[e.To]] = true
				queue = append(queue, stageOf[e.To])
			}
		}
	}
	return later
}

func (p *Plan) formStages(stageOf []int) {
	numbers := map[int]int{}
	for id := range p.Chains {
		chain := &p.Chains[id]
		head := chain.Nodes[0]
		number, known := numbers[stageOf[head]]
		if !known {
			number = len(p.Stages)
			numbers[stageOf[head]] = number
			p.Stages = append(p.Stages, Stage{Slots: 1, Loop: p.Nodes[head].Loop, Streaming: p.Nodes[head].Streaming})
		}
		stage := &p.Stages[number]
		chain.Stage = number
		stage.Chains = append(stage.Chains, id)
		stage.Parallelism = max(stage.Parallelism, chain.Parallelism)
	}
}

// StageOf is the stage that a node runs in.
func (p *Plan) StageOf(node int) int { return p.Chains[p.Nodes[node].Chain].Stage }
