package build

import (
	"slices"

	"github.com/sluice-engine/sluice/internal/exchange"
	"github.com/sluice-engine/sluice/internal/graph"
)

// parts is the outputs that a Flow is the union of.
type parts []part

type part struct {
	node         *Node
	output       int
	partitioning graph.Partitioning
	timed        bool
	// unordered is set where nothing that follows need keep the node's order.
	unordered bool
	// apart is set for history and live data, whose steps are kept apart so that each knows its splits.
	apart bool
}

//go:noinline
func (all parts) timed() bool {
	return !slices.ContainsFunc(all, func(p part) bool { return !p.timed })
}

//go:noinline
func (all parts) broadcast() bool {
	return slices.ContainsFunc(all, func(p part) bool { return p.partitioning == graph.Broadcast })
}

//go:noinline
func (all parts) partitioned(partitioning graph.Partitioning) parts {
	return all.with(func(p *part) { p.partitioning = partitioning })
}

//go:noinline
func (all parts) untimed() parts { return all.with(func(p *part) { p.timed = false }) }

//go:noinline
func (all parts) with(change func(*part)) parts {
	all = slices.Clone(all)
	for i := range all {
		change(&all[i])
	}
	return all
}

func (all parts) passParallelism(n *Node) {
	if !n.fixedParallelism && !slices.ContainsFunc(all, func(p part) bool { return p.partitioning != graph.Forward }) {
		n.Parallelism = slices.MaxFunc(all, func(a, b part) int { return a.node.Parallelism - b.node.Parallelism }).node.Parallelism
	}
}

func (all parts) connect(n *Node, input int, role graph.Role, key graph.Key, code exchange.Edge) {
	if role != graph.Side {
		n.fixedParallelism = true
	}
	for _, p := range all {
		if p.node.Env != n.Env {
			n.Env.Failf("%s is given a flow of another job", n.Name)
			return
		}
		if p.partitioning == graph.Forward && p.node.Parallelism != n.Parallelism {
			p.partitioning = graph.Rebalance
		}
		n.Env.edges = append(n.Env.edges, graph.Edge{
			From: p.node.Number, Output: p.output, To: n.Number, Input: input, Role: role, Partitioning: p.partitioning, Timed: all.timed(), Key: key,
		})
		n.Env.code = append(n.Env.code, code)
	}
}
