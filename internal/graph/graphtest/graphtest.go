// Package graphtest makes graphs without code, for tests of what plans and
// schedules them.
package graphtest

import (
	"fmt"
	"math/rand/v2"

	"github.com/sluice-engine/sluice/internal/graph"
)

// Builder makes a graph as package build does. Nodes are known by number.
type Builder struct{ graph.Graph }

// Add adds a node whose inputs all have one partitioning.
func (b *Builder) Add(name string, parallelism int, traits graph.Traits, partitioning graph.Partitioning, inputs ...int) int {
	id := len(b.Nodes)
	b.Nodes = append(b.Nodes, graph.Node{Name: name, Site: fmt.Sprintf("main.go:%d", id+1), Parallelism: parallelism, Traits: traits})
	for _, input := range inputs {
		b.Join(input, id, partitioning, graph.Main)
	}
	return id
}

// Join adds an edge.
func (b *Builder) Join(from, to int, partitioning graph.Partitioning, role graph.Role) {
	if partitioning == graph.Forward && b.Nodes[from].Parallelism != b.Nodes[to].Parallelism {
		partitioning = graph.Rebalance
	}
	b.Edges = append(b.Edges, graph.Edge{From: from, To: to, Role: role, Partitioning: partitioning})
}

// Source adds a source.
func (b *Builder) Source(parallelism int, traits graph.Traits) int {
	return b.stateful("source", b.Add("Read", parallelism, graph.Source|traits, graph.Forward))
}

// Step adds a node with no state, at the parallelism of its first input.
func (b *Builder) Step(name string, traits graph.Traits, inputs ...int) int {
	return b.Add(name, b.Nodes[inputs[0]].Parallelism, traits, graph.Forward, inputs...)
}

// Keyed adds a node with state, after a shuffle.
func (b *Builder) Keyed(kind string, parallelism int, inputs ...int) int {
	return b.stateful(kind, b.Add(kind, parallelism, 0, graph.Hash, inputs...))
}

// Sink adds a committing sink.
func (b *Builder) Sink(inputs ...int) int {
	return b.stateful("sink", b.Step("Write", graph.Sink|graph.Commits, inputs...))
}

func (b *Builder) stateful(kind string, node int) int {
	b.Nodes[node].Kind = kind
	return node
}

// Loop adds an iteration and returns its result. While may be graph.None.
func (b *Builder) Loop(initial, rounds int, step func(head int) (next, while int)) int {
	head := b.Step("Iterate", graph.PerRecord, initial)
	b.Edges[len(b.Edges)-1].Role = graph.Initial
	next, while := step(head)
	next = b.Add("Iterate (next)", b.Nodes[head].Parallelism, graph.PerRecord, graph.Forward, next)
	b.Loops = append(b.Loops, graph.Loop{Head: head, Feedback: len(b.Edges), While: while, Rounds: rounds})
	b.Join(next, head, graph.Forward, graph.Feedback)
	result := b.Step("Iterate (result)", graph.PerRecord|graph.NeedsEnd, next)
	b.Edges[len(b.Edges)-1].Role = graph.Exit
	return result
}

// Random returns a valid graph with unions, side inputs and loops, at a
// parallelism of at most 3. It has a part that never ends if endless is set.
func Random(chance *rand.Rand, endless bool) graph.Graph {
	g := &generator{chance: chance}
	var ending, streams []int
	for range 1 + chance.IntN(3) {
		ending = append(ending, g.Source(g.width(), 0))
	}
	for range chance.IntN(10) {
		if chance.IntN(5) == 0 {
			ending = append(ending, g.loop(ending))
		} else {
			ending = append(ending, g.operator(ending, ending, ending, true))
		}
	}
	if endless {
		streams = append(streams, g.Source(g.width(), graph.Unbounded))
		for range chance.IntN(4) {
			streams = append(streams, g.operator(streams, ending, ending, false))
		}
		g.Sink(streams[len(streams)-1])
	}
	g.Sink(ending[len(ending)-1], g.pick(ending))
	return g.Graph
}

type generator struct {
	Builder
	chance *rand.Rand
}

func (g *generator) width() int { return 1 + g.chance.IntN(3) }

func (g *generator) pick(nodes []int) int { return nodes[g.chance.IntN(len(nodes))] }

// operator adds a node that reads one of firsts, and perhaps one of others and one of sides.
func (g *generator) operator(firsts, others, sides []int, mayEnd bool) (node int) {
	inputs := []int{g.pick(firsts)}
	for g.chance.IntN(3) == 0 {
		inputs = append(inputs, g.pick(others))
	}
	switch choice := g.chance.IntN(7); {
	case choice == 0 && mayEnd:
		node = g.Add("Count", g.width(), graph.NeedsEnd, graph.Hash, inputs...)
	case choice == 1:
		node = g.Keyed("process", g.width(), inputs...)
	case choice == 2:
		node = g.Add("Map", g.width(), graph.PerRecord, graph.Broadcast, inputs...)
	case choice == 3:
		node = g.Step("Map", graph.PerRecord|graph.StartsChain, inputs...)
	case choice == 4:
		node = g.Step("EventTime", graph.AssignsTime, inputs...)
	default:
		node = g.Step("Map", graph.PerRecord, inputs...)
	}
	if g.chance.IntN(4) == 0 {
		g.Join(g.pick(sides), node, graph.Broadcast, graph.Side)
	}
	return node
}

func (g *generator) loop(outside []int) int {
	return g.Loop(g.pick(outside), 1+g.chance.IntN(3), func(head int) (next, while int) {
		body, all := []int{head}, append([]int{head}, outside...)
		for range g.chance.IntN(5) {
			node := g.operator(body, all, all, true)
			body, all = append(body, node), append(all, node)
		}
		if while = graph.None; g.chance.IntN(2) == 0 {
			while = g.Step("While", 0, g.pick(body))
		}
		return g.pick(body), while
	})
}
