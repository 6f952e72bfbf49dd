package graph

import "fmt"

// Match says where another process's graph of the same job differs, parallelism aside.
func (g *Graph) Match(other *Graph) error {
	for id := range min(len(g.Nodes), len(other.Nodes)) {
		mine, theirs := &g.Nodes[id], &other.Nodes[id]
		if mine.Name != theirs.Name || mine.Site != theirs.Site || mine.Kind != theirs.Kind || mine.ID != theirs.ID {
			return fmt.Errorf("operator %d is %s in one and %s in the other", id+1, mine, theirs)
		}
	}
	if len(g.Nodes) < len(other.Nodes) {
		g, other = other, g
	}
	if len(g.Nodes) > len(other.Nodes) {
		return fmt.Errorf("only one has %s", &g.Nodes[len(other.Nodes)])
	}
	if len(g.Edges) < len(other.Edges) {
		g, other = other, g
	}
	for id, mine := range g.Edges {
		if id >= len(other.Edges) || mine.ends() != other.Edges[id].ends() || mine.Role != other.Edges[id].Role || mine.asked() != other.Edges[id].asked() {
			return fmt.Errorf("%s has other inputs", &g.Nodes[mine.To])
		}
	}
	return nil
}

// asked is the edge's partitioning, less what parallelism has made of it.
func (e *Edge) asked() Partitioning {
	switch {
	case e.ShuffleDropped:
		return Hash
	case e.Partitioning == Rebalance:
		return Forward
	}
	return e.Partitioning
}

func (e *Edge) ends() [4]int { return [4]int{e.From, e.Output, e.To, e.Input} }
