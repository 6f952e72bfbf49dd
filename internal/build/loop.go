package build

import (
	"github.com/sluice-engine/sluice/internal/exchange"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// Loop adds a bulk iteration. Step builds its body, and returns the next
// round's records and the node that decides whether there is one, or nil.
func Loop[T any](initial Flow[T], config Config, rounds int, step func(Flow[T]) (Flow[T], *Node)) Flow[T] {
	env, name := initial.env, config.Name
	head, current := passOn(initial.Untimed(), config)
	for i := len(env.edges) - 1; i >= 0 && env.edges[i].To == head.Number; i-- {
		env.edges[i].Role = graph.Initial
	}
	next, while := step(current)

	// One node ends the body, so that there is one result to feed back.
	_, next = passOn(next.Untimed(), Config{Name: name + " (next)", Parallelism: head.Parallelism})
	loop := graph.Loop{Head: head.Number, Feedback: len(env.edges), While: graph.None, Rounds: rounds}
	if while != nil {
		loop.While = while.Number
	}
	next.parts.connect(head, 0, graph.Feedback, exchange.NewEdge(next.codec, nil))
	env.loops = append(env.loops, loop)

	exit, result := passOn(next, Config{Name: name + " (result)"})
	exit.Traits |= graph.NeedsEnd
	env.edges[len(env.edges)-1].Role = graph.Exit
	return result
}

func passOn[T any](in Flow[T], config Config) (*Node, Flow[T]) {
	return Step(in, config, graph.PerRecord, func(_ *task.Context, out *task.Output[T]) (task.Operator[T], error) {
		return task.Operator[T]{Push: out.Push}, nil
	})
}
