package graph

import (
	"fmt"
	"slices"
)

// DefaultGroup is the slot-sharing group of an operator that neither has nor inherits another.
const DefaultGroup = "default"

// inheritGroups puts a node with no group in that of its inputs, if they all have the same.
func (p *Plan) inheritGroups() {
	for id := range p.Nodes {
		var groups []string
		for _, input := range p.Inputs(id) {
			if edge := p.Edges[input]; edge.Role != Feedback && edge.Role != Side {
				groups = append(groups, p.Nodes[edge.From].Group)
			}
		}
		switch node, groups := &p.Nodes[id], slices.Compact(groups); {
		case node.Group == DefaultGroup:
			node.Group = ""
		case node.Group == "" && len(groups) == 1:
			node.Group = groups[0]
		}
	}
}

func (n *Node) sharesSlotsWith(other *Node) bool {
	return n.Group == other.Group && slices.Equal(n.Labels, other.Labels)
}

// numberSlots gives each group of the streaming stage, for each set of constraints, as many slots as its widest chain has subtasks.
func (p *Plan) numberSlots() {
	p.Slots = 1
	id := slices.IndexFunc(p.Stages, func(s Stage) bool { return s.Streaming })
	if id == None {
		return
	}
	stage, widths, firsts := &p.Stages[id], map[string]int{}, map[string]int{}
	groupOf := func(chain int) string {
		return fmt.Sprintf("%q %q", p.Nodes[p.Chains[chain].Nodes[0]].Group, p.labelsOf(p.Chains[chain]))
	}
	for _, chain := range stage.Chains {
		widths[groupOf(chain)] = max(widths[groupOf(chain)], p.Chains[chain].Parallelism)
	}
	stage.Slots = 0
	for _, chain := range stage.Chains {
		group := groupOf(chain)
		if _, numbered := firsts[group]; !numbered {
			firsts[group], stage.Slots = stage.Slots, stage.Slots+widths[group]
		}
		p.Chains[chain].FirstSlot = firsts[group]
	}
	p.Slots = stage.Slots
}

// Width is the most slots that any one stage can use.
func (p *Plan) Width() (slots int) {
	for _, stage := range p.Stages {
		slots = max(slots, stage.Slots, stage.Parallelism)
	}
	return slots
}

// StageHas reports whether any operator of a stage matches.
func (p *Plan) StageHas(stage int, match func(*Node) bool) bool {
	return slices.ContainsFunc(p.Stages[stage].Chains, func(chain int) bool {
		return slices.ContainsFunc(p.Chains[chain].Nodes, func(node int) bool { return match(&p.Nodes[node]) })
	})
}

// WritesAtOnce reports whether the node is a sink whose output cannot be taken back.
func (n *Node) WritesAtOnce() bool { return n.Is(Sink) && !n.Is(Commits) }
