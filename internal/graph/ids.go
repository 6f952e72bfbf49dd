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
	siblings := map[string]int{}
	owners := map[string]*Node{}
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
			if siblings[family]++; siblings[family] > 1 {
				family += fmt.Sprintf("-%d", siblings[family])
			}
			node.ID = family
		}
		if other := owners[node.ID]; other != nil {
			return fmt.Errorf("%s and %s both have the id %q", other, node, node.ID)
		}
		owners[node.ID], node.Lineage, ancestors[id] = node, node.ID, []string{node.ID}
	}
	return nil
}
