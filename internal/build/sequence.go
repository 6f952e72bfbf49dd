package build

import (
	"slices"

	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// Then is the union with a flow whose sources wait for the end of this one's.
func Then[T any](f Flow[T], next Flow[T]) Flow[T] {
	earlier := f.env.sourcesOf(f.parts)
	for _, id := range f.env.sourcesOf(next.parts) {
		later := f.env.nodes[id]
		if f.env.awaits(earlier, id) {
			f.env.Failf("%s cannot be read after itself", later.Name)
			break
		}
		later.After = append(later.After, earlier...)
	}
	return f.Union(next).apart()
}

func (f Flow[T]) apart() Flow[T] {
	return Flow[T]{f.env, f.codec, f.parts.with(func(p *part) { p.apart = true })}
}

// PerRecord is Step for an operator with no state whose results keep their records' splits.
// After Then there is one for each part, until the records have event time.
func PerRecord[T, U any](in Flow[T], config Config, open func(*task.Context, *task.Output[U]) (task.Operator[T], error)) (nodes []*Node, out Flow[U]) {
	if in.Timed() || !slices.ContainsFunc(in.parts, func(p part) bool { return p.apart }) {
		node, out := Step(in, config, graph.PerRecord, open)
		return []*Node{node}, out
	}
	for _, part := range in.Parts() {
		node, own := Step(part, config, graph.PerRecord, open)
		nodes, out = append(nodes, node), Flow[U]{own.env, own.codec, slices.Concat(out.parts, own.parts)}
	}
	return nodes, out.apart()
}

// sourcesOf leaves out those that only side inputs come from.
func (e *Env) sourcesOf(all parts) (sources []int) {
	feeds := map[int]bool{}
	for _, p := range all {
		feeds[p.node.Number] = true
	}
	for id, node := range slices.Backward(e.nodes) {
		if feeds[id] && node.Is(graph.Source) {
			sources = append(sources, id)
		}
		for _, edge := range e.edges {
			feeds[edge.From] = feeds[edge.From] || edge.To == id && feeds[id] && edge.Role != graph.Side
		}
	}
	return sources
}

// awaits reports whether any of some sources can end only after another has.
func (e *Env) awaits(sources []int, other int) bool {
	return slices.ContainsFunc(sources, func(id int) bool { return id == other || e.awaits(e.nodes[id].After, other) })
}
