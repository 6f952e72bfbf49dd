package coordinator

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/internal/graph"
)

// arrow stands between the two lineages in a delivery's name.
const arrow = " -> "

// deliveries names the batch result that an edge pushes into the streaming part,
// if it does. No barrier passes its consumer until it has all been read, so every
// checkpoint holds the whole of it.
//
// There is a name for each operator with state, and each sink, that the result
// reaches first. Adding a step with no state thus changes none.
func deliveries(plan *graph.Plan, edge graph.Edge) (names []string) {
	if !plan.Nodes[edge.To].Streaming || edge.Transport != graph.Blocking || edge.Role != graph.Main {
		return nil
	}
	reached := map[int]bool{edge.To: true}
	for id, node := range plan.Nodes {
		switch {
		case !reached[id]:
		case node.ID != "" || node.Is(graph.Sink):
			names = append(names, plan.Nodes[edge.From].Lineage+arrow+node.Lineage)
		default:
			for _, output := range plan.Outputs(id) {
				reached[plan.Edges[output].To] = true
			}
		}
	}
	return names
}

// matchDeliveries marks the edges whose records a checkpoint holds, and refuses
// a job that would now stream those records.
func (r *restored) matchDeliveries(plan *graph.Plan, delivered, drop []string) error {
	for id, edge := range plan.Edges {
		r.delivered[id] = slices.ContainsFunc(deliveries(plan, edge), func(name string) bool { return slices.Contains(delivered, name) })
	}
	for _, name := range delivered {
		lineage, _, _ := strings.Cut(name, arrow)
		for _, node := range plan.Nodes {
			if node.Streaming && node.ID != "" && slices.Contains(strings.Split(lineage, "+"), node.ID) && !slices.Contains(drop, node.ID) {
				return fmt.Errorf("%s ran before the streaming part and would now run in it, so its records would be repeated: put back the operator that needed its end, or accept that with --drop-state %s", &node, node.ID)
			}
		}
	}
	return nil
}
