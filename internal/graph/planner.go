package graph

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Mode is how a job is run.
type Mode string

// The modes. Auto is Streaming if any source is unbounded, and else Batch.
const (
	Auto      Mode = "auto"
	Batch     Mode = "batch"
	Streaming Mode = "streaming"
)

// Settings steer the planner.
type Settings struct {
	Job      string
	Mode     Mode
	Chaining bool
}

// NewPlan checks a graph and plans it.
func NewPlan(g Graph, settings Settings) (*Plan, error) {
	p := &Plan{Job: settings.Job, Graph: Graph{slices.Clone(g.Nodes), slices.Clone(g.Edges), slices.Clone(g.Loops)}}
	if !slices.ContainsFunc(p.Nodes, func(n Node) bool { return n.Is(Sink) }) {
		return nil, errors.New("the job has no sink, so it would do nothing: write or collect a result")
	}
	if err := p.chooseMode(settings.Mode); err != nil {
		return nil, err
	}
	if err := p.findLoopBodies(); err != nil {
		return nil, err
	}
	if err := cmp.Or(p.checkWorkflows(), p.assignIDs()); err != nil {
		return nil, err
	}
	if err := p.findStreamingNodes(); err != nil {
		return nil, err
	}
	if err := p.checkSequences(); err != nil {
		return nil, err
	}
	p.dropShuffles()
	p.findSplitPaths()
	p.inheritGroups()
	stageOf := p.chooseTransports()
	p.shareShuffles()
	p.formChains(settings.Chaining)
	p.formStages(stageOf)
	p.numberSlots()
	p.findConstraints()
	return p, p.formTimeGroups()
}

func (p *Plan) chooseMode(mode Mode) error {
	endless := slices.IndexFunc(p.Nodes, func(n Node) bool { return n.Is(Unbounded) })
	if mode == Batch && endless != None {
		return fmt.Errorf("%s never ends, so it cannot run with --mode batch", &p.Nodes[endless])
	}
	p.Streaming = mode == Streaming || endless != None
	return nil
}

func (p *Plan) findLoopBodies() error {
	for id := range p.Nodes {
		node := &p.Nodes[id]
		node.Loop = slices.IndexFunc(p.Loops, func(l Loop) bool { return l.Head == id })
		for _, input := range p.Inputs(id) {
			edge := p.Edges[input]
			loop := p.Nodes[edge.From].Loop
			if edge.Role == Feedback || edge.Role == Exit || loop == None {
				continue
			}
			if node.Loop != None && node.Loop != loop {
				return fmt.Errorf("%s is inside two iterations, and iterations do not nest", node)
			}
			node.Loop = loop
		}
	}
	if err := p.checkLoopEnds(); err != nil {
		return err
	}
	if sink := slices.IndexFunc(p.Nodes, func(n Node) bool { return n.Is(Sink) && n.Loop != None }); sink != None {
		return fmt.Errorf("%s writes from inside an iteration: write the iteration's result instead", &p.Nodes[sink])
	}
	return nil
}

func (p *Plan) checkLoopEnds() error {
	for id, loop := range p.Loops {
		head := &p.Nodes[loop.Head]
		if p.Nodes[p.Edges[loop.Feedback].From].Loop != id || loop.While != None && p.Nodes[loop.While].Loop != id {
			return fmt.Errorf("the step of %s returns a flow that does not depend on the step's argument", head)
		}
		exit := slices.IndexFunc(p.Edges, func(e Edge) bool { return e.Role == Exit && p.Nodes[e.From].Loop == id })
		for _, node := range p.Nodes[p.Edges[exit].To:] {
			if node.Loop == id {
				return fmt.Errorf("%s uses a flow from inside %s after its step has returned", &node, head)
			}
		}
	}
	return nil
}

// findStreamingNodes leaves out whatever must have ended before another node
// can start or finish.
func (p *Plan) findStreamingNodes() error {
	for id := range p.Nodes {
		node := &p.Nodes[id]
		node.Streaming = p.Streaming && !node.Is(NeedsEnd) && node.Loop == None
	}
	p.leaveOutProducers()
	// Batch results come in no order, so watermarks made from them would make them late.
	flowing := make([]bool, len(p.Nodes))
	for id := range p.Nodes {
		node := &p.Nodes[id]
		flowing[id] = node.Streaming && (node.Is(Source) || slices.ContainsFunc(p.Inputs(id), func(edge int) bool { return flowing[p.Edges[edge].From] }))
		if node.Is(AssignsTime) && !flowing[id] {
			node.Streaming = false
		}
		if node.Is(Unbounded) && !node.Streaming {
			return fmt.Errorf("%s never ends, but feeds an operator that needs its input to end", node)
		}
	}
	p.leaveOutProducers()
	return nil
}

// leaveOutProducers leaves out of the streaming part all that feeds a side input
// or a node that is left out.
func (p *Plan) leaveOutProducers() {
	for id := len(p.Nodes) - 1; id >= 0; id-- {
		for _, edge := range p.Edges {
			if edge.From == id && (edge.Role != Main || !p.Nodes[edge.To].Streaming) {
				p.Nodes[id].Streaming = false
			}
		}
	}
}

// canChain reports whether an edge is its consumer's one main input, subtask to subtask.
func (p *Plan) canChain(edge int) bool {
	e := p.Edges[edge]
	pushed := p.edgesWhere(func(other *Edge) bool { return other.To == e.To && !other.Pulled() })
	return len(pushed) == 1 && p.canPipeline(edge) && e.Partitioning == Forward
}

func (p *Plan) canPipeline(edge int) bool {
	e := p.Edges[edge]
	from, to := &p.Nodes[e.From], &p.Nodes[e.To]
	return e.Role == Main && from.Loop == to.Loop && from.Streaming == to.Streaming &&
		(to.Streaming || e.Partitioning == Forward && from.sharesSlotsWith(to))
}

func (p *Plan) formChains(chaining bool) {
	for id := range p.Nodes {
		node := &p.Nodes[id]
		node.Chain = len(p.Chains)
		for _, input := range p.Inputs(id) {
			edge := &p.Edges[input]
			from := &p.Nodes[edge.From]
			// An exchange forgets splits, which would make records late.
			passesSplits := from.SeesSplits && !from.Is(AssignsTime)
			wanted := chaining && !node.Is(StartsChain) && from.sharesSlotsWith(node) || passesSplits && node.SeesSplits
			if wanted && edge.Transport == Pipelined && p.canChain(input) {
				edge.Transport, node.Chain = Chained, from.Chain
				node.SeesSplits = node.SeesSplits && passesSplits
			}
		}
		if node.Chain == len(p.Chains) {
			p.Chains = append(p.Chains, Chain{Parallelism: node.Parallelism, Peeks: p.leadsOnlyToTime(id)})
		}
		p.Chains[node.Chain].Nodes = append(p.Chains[node.Chain].Nodes, id)
	}
}
