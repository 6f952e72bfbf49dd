package graph

// dropShuffles makes a hash edge between batch operators a forward one if its
// records are already with the owners of its key.
func (p *Plan) dropShuffles() {
	for id := range p.Edges {
		edge := &p.Edges[id]
		from, to := &p.Nodes[edge.From], &p.Nodes[edge.To]
		if edge.Key != NoKey && edge.Role != Exit && edge.Role != Feedback && !from.Streaming && !to.Streaming &&
			from.Parallelism == to.Parallelism && edge.Output == 0 && p.isKeyedBy(edge.From, edge.Key, map[int]bool{}) {
			edge.Partitioning, edge.ShuffleDropped = Forward, true
		}
	}
}

// isKeyedBy reports whether a node's results are with the owners of a key. Round
// a loop that is assumed, and holds if it does for all that enters the loop.
func (p *Plan) isKeyedBy(id int, key Key, assumed map[int]bool) bool {
	if node := &p.Nodes[id]; !node.Is(KeepsKeys) || assumed[id] {
		return node.KeyedBy == key || assumed[id]
	}
	assumed[id] = true
	for _, input := range p.Inputs(id) {
		switch edge := &p.Edges[input]; {
		case edge.Role == Side, edge.Key == key:
		case edge.Partitioning != Forward || edge.Output != 0 || !p.isKeyedBy(edge.From, key, assumed):
			return false
		}
	}
	return true
}

// shareShuffles has blocking edges that would store the same records in the
// same places read one result.
func (p *Plan) shareShuffles() {
	type shuffle struct {
		from, output, consumers int
		key                     Key
		timed, readOnly         bool
	}
	first := map[shuffle]int{}
	for id := range p.Edges {
		edge := &p.Edges[id]
		edge.Result = id
		s := shuffle{edge.From, edge.Output, p.Nodes[edge.To].Parallelism, edge.Key, edge.Timed, p.ReadOnly(id)}
		if edge.FromStep() {
			s = shuffle{from: edge.From}
		} else if edge.Key == NoKey || edge.ShuffleDropped || edge.Transport != Blocking || edge.Role != Main && edge.Role != Stored {
			continue
		}
		if earlier, made := first[s]; made {
			edge.Result = earlier
		} else {
			first[s] = id
		}
	}
}
