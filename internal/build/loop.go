package build

import (
	"github.com/sluice-engine/sluice/internal/exchange"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// Loop is an iteration while its body is being built.
type Loop struct {
	head *Node
	loop graph.Loop
}

// NewLoop makes a node the head of a loop. Its inputs so far feed the first round.
func NewLoop(head *Node, rounds int) *Loop {
	for i := range head.Env.edges {
		if edge := &head.Env.edges[i]; edge.To == head.Number {
			edge.Role = graph.Initial
		}
	}
	return &Loop{head, graph.Loop{Head: head.Number, While: graph.None, Rounds: rounds}}
}

// While ends the loop after a round in which a flow is empty.
func While[T any](l *Loop, unsettled Flow[T]) {
	// The scheduler goes by how many records this node is given.
	while, _ := Step(unsettled.Untimed(), Config{Name: "While"}, graph.ReadOnly, func(*task.Context, *task.Output[struct{}]) (task.Operator[T], error) {
		return task.Operator[T]{Push: func(task.Batch[T]) error { return nil }}, nil
	})
	l.loop.While = while.Number
}

// FeedBack makes a flow an input of the head in each round but the first, by a
// Routing or else subtask to subtask.
func FeedBack[T any](l *Loop, next Flow[T], input int, by *exchange.Routing[T]) {
	// One node ends the body, so that there is one result to feed back.
	_, next = PassOn(next.Untimed(), Config{Name: l.head.Name + " (next)", Parallelism: l.head.Parallelism})
	l.loop.Feedback = len(l.head.Env.edges)
	if by == nil {
		next.parts.connect(l.head, input, graph.Feedback, graph.NoKey, exchange.NewEdge(next.codec, nil))
	} else {
		route(next, l.head, input, graph.Feedback, *by)
	}
}

// Exit ends the loop. It adds a node whose input is what the last round gave the latest FeedBack.
func (l *Loop) Exit(traits graph.Traits) *Node {
	env := l.head.Env
	exit := NewNode(env, Config{Name: l.head.Name + " (result)", Parallelism: l.head.Parallelism}, traits|graph.NeedsEnd)
	if env.err == nil {
		edge := env.edges[l.loop.Feedback]
		edge.To, edge.Input, edge.Role = exit.Number, 0, graph.Exit
		env.edges, env.code, env.loops = append(env.edges, edge), append(env.code, env.code[l.loop.Feedback]), append(env.loops, l.loop)
	}
	return exit
}

// PassOn adds a node that gives its input as it is.
func PassOn[T any](in Flow[T], config Config) (*Node, Flow[T]) {
	n := NewNode(in.env, config, graph.PerRecord|graph.KeepsKeys)
	in.Into(n, 0)
	return n, Relay[T](n, in.Timed())
}

// Relay has a node give its one input as it is.
func Relay[T any](n *Node, timed bool) Flow[T] {
	out := OutputOf[T](n, 0, timed)
	n.Open = func(c *task.Context) (task.Instance, error) {
		return task.Operator[T]{Push: out.Output(c).Push}.Instance(), nil
	}
	return out
}
