package graph

import "fmt"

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
			if p.Chains[other].TimeGroup == chainOf(id).TimeGroup && (node.Is(PacesSplits) || head.ListEvery > 0) {
				p.Chains[other].SharesTime = true
			}
		}
	}
	return nil
}
