package graph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// assignIDs names each operator that has state after its kind and the nearest
// such operators before it. Adding a step with no state thus changes no id, and
// adding one with state cannot hand it another's.
func (p *Plan) assignIDs() error {
	ancestors := make([][]string, len(p.Nodes))
	owners, err := p.chosenIDs()
	if err != nil {
		return err
	}
	for id := range p.Nodes {
		node := &p.Nodes[id]
		for _, input := range p.Inputs(id) {
			if edge := p.Edges[input]; edge.Role != Feedback && edge.Role != Side {
				ancestors[id] = append(ancestors[id], ancestors[edge.From]...)
			}
		}
		slices.Sort(ancestors[id])
		ancestors[id] = slices.Compact(ancestors[id])
		node.Lineage = strings.Join(ancestors[id], "+")
		if node.Kind == "" {
			node.ID = ""
			continue
		}
		family := node.Kind
		if node.Lineage != "" {
			family += fmt.Sprintf("-%06x", xxh3.HashString(node.Lineage)>>40)
		}
		if node.ID == "" {
			node.ID = family
			for sibling := 2; owners[node.ID] != nil; sibling++ {
				node.ID = fmt.Sprintf("%s-%d", family, sibling)
			}
		}
		owners[node.ID], node.Lineage, ancestors[id] = node, node.ID, []string{node.ID}
	}
	return nil
}

// chosenIDs finds the ids that the user gave, which default ones keep clear of.
func (p *Plan) chosenIDs() (map[string]*Node, error) {
	owners := map[string]*Node{}
	for id := range p.Nodes {
		node := &p.Nodes[id]
		if node.Kind == "" || node.ID == "" {
			continue
		}
		if other := owners[node.ID]; other != nil {
			return nil, fmt.Errorf("%s and %s both have the id %q", other, node, node.ID)
		}
		owners[node.ID] = node
	}
	return owners, nil
}
