package graph

import (
	"fmt"
	"slices"
)

// findSplitPaths marks the nodes that must know which split a batch is from.
func (p *Plan) findSplitPaths() {
	for id := len(p.Nodes) - 1; id >= 0; id-- {
		node := &p.Nodes[id]
		node.SeesSplits = node.Streaming && node.Is(AssignsTime)
		if !node.Is(Source | PerRecord) {
			continue
		}
		for _, output := range p.Outputs(id) {
			if p.canChain(output) && p.Nodes[p.Edges[output].To].SeesSplits {
				node.SeesSplits = true
			}
		}
	}
}

func (p *Plan) leadsOnlyToTime(id int) bool {
	node, outputs := &p.Nodes[id], p.Outputs(id)
	return node.SeesSplits && (node.Is(AssignsTime) || len(outputs) == 1 && p.leadsOnlyToTime(p.Edges[outputs[0]].To))
}

// formTimeGroups finds the streaming chains that are connected, since a source
// with nothing to read follows the time of the others that it is joined with.
func (p *Plan) formTimeGroups() error {
	for id := range p.Chains {
		p.Chains[id].TimeGroup = id
	}
	chainOf := func(node int) *Chain { return &p.Chains[p.Nodes[node].Chain] }
	for _, edge := range p.Edges {
		old, group := chainOf(edge.To).TimeGroup, chainOf(edge.From).TimeGroup
		for id := range p.Chains {
			if edge.Transport == Pipelined && p.Chains[id].TimeGroup == old {
				p.Chains[id].TimeGroup = group
			}
		}
	}
	for id, node := range p.Nodes {
		head := &p.Nodes[chainOf(id).Nodes[0]]
		if !node.Streaming || !node.Is(AssignsTime) {
			continue
		}
		if node.Is(PacesSplits) && (!head.Is(Source) || !node.SeesSplits) {
			return fmt.Errorf("%s cannot align splits or let them idle after an exchange or a keyed operator: assign event time straight after the source", &node)
		}
		for other := range p.Chains {
			if p.Chains[other].TimeGroup == chainOf(id).TimeGroup && (node.Is(PacesSplits) || head.ListEvery > 0 || head.After != nil) {
				p.Chains[other].SharesTime = true
			}
		}
	}
	return nil
}

// checkSequences refuses history whose records would arrive well after its sources have ended.
func (p *Plan) checkSequences() error {
	for _, node := range p.Nodes {
		if node.Streaming && node.After != nil && !slices.ContainsFunc(node.After, func(id int) bool { return p.Nodes[id].Streaming }) {
			return fmt.Errorf("%s cannot be read after %s, whose records go through an operator that needs all of them: use op.Union", &node, &p.Nodes[node.After[0]])
		}
	}
	return nil
}

// IsAwaited reports whether another source is read after this one.
func (p *Plan) IsAwaited(source int) bool {
	return slices.ContainsFunc(p.Nodes, func(n Node) bool { return slices.Contains(n.After, source) })
}
