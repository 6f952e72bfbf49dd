package build

import (
	"reflect"
	"slices"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/exchange"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// Flow is the records of one or more outputs. Its fields are hidden because
// dataflow.Flow is the same type.
type Flow[T any] struct {
	env   *Env
	codec *codec.Codec[T]
	parts []part
}

type part struct {
	node         *Node
	output       int
	partitioning graph.Partitioning
	timed        bool
}

// CodecOf returns a type's codec, or fails the job. What leads the type's name in the message.
func CodecOf[T any](env *Env, what string) *codec.Codec[T] {
	c, err := codec.For[T]()
	if err != nil {
		env.Failf("%s %v cannot be sent between processes or stored: %w", what, reflect.TypeFor[T](), err)
	}
	return c
}

// OutputOf returns an output of a node. Timed says whether its records have event time.
func OutputOf[T any](n *Node, output int, timed bool) Flow[T] {
	return Flow[T]{n.Env, CodecOf[T](n.Env, "records of type"), []part{{n, output, graph.Forward, timed}}}
}

// Env is the job that the flow belongs to.
func (f Flow[T]) Env() *Env { return f.env }

// Codec is nil if the job has failed to build for want of it.
func (f Flow[T]) Codec() *codec.Codec[T] { return f.codec }

// Timed reports whether all the records have event time.
func (f Flow[T]) Timed() bool {
	return !slices.ContainsFunc(f.parts, func(p part) bool { return !p.timed })
}

// Output returns one subtask's end of a flow that came from OutputOf.
func (f Flow[T]) Output(c *task.Context) *task.Output[T] {
	return task.NewOutput(c, f.parts[0].output, f.codec)
}

// Parts returns the flows that this one is the union of.
func (f Flow[T]) Parts() []Flow[T] {
	flows := make([]Flow[T], len(f.parts))
	for i := range flows {
		flows[i] = Flow[T]{f.env, f.codec, f.parts[i : i+1]}
	}
	return flows
}

// Union returns the records of both flows.
func (f Flow[T]) Union(other Flow[T]) Flow[T] {
	f.parts = slices.Concat(f.parts, other.parts)
	return f
}

// Partitioned returns the flow as it will reach an operator that does not
// partition its input itself.
func (f Flow[T]) Partitioned(partitioning graph.Partitioning) Flow[T] {
	return f.withParts(func(p *part) { p.partitioning = partitioning })
}

// Untimed returns the flow for an operator that has no use for its times.
func (f Flow[T]) Untimed() Flow[T] { return f.withParts(func(p *part) { p.timed = false }) }

func (f Flow[T]) withParts(change func(*part)) Flow[T] {
	f.parts = slices.Clone(f.parts)
	for i := range f.parts {
		change(&f.parts[i])
	}
	return f
}

// Into makes the flow an input of a node. A node with no parallelism of its own
// takes that of its first input, if that comes subtask to subtask.
func (f Flow[T]) Into(n *Node, input int) {
	if !n.fixedParallelism && !slices.ContainsFunc(f.parts, func(p part) bool { return p.partitioning != graph.Forward }) {
		widest := slices.MaxFunc(f.parts, func(a, b part) int { return a.node.Parallelism - b.node.Parallelism })
		n.Parallelism = widest.node.Parallelism
	}
	f.connect(n, input, graph.Main, nil)
}

// HashInto makes the flow an input of a node, with each record sent where newRoute's result says.
func (f Flow[T]) HashInto(n *Node, input int, newRoute func(consumers int) exchange.Route[T]) {
	f.Partitioned(graph.Hash).connect(n, input, graph.Main, newRoute)
}

// SideInto makes all of the flow a side input of each of a node's subtasks, and
// returns its number in task.Context.Sides.
func (f Flow[T]) SideInto(n *Node) int {
	n.sides++
	f.Partitioned(graph.Broadcast).Untimed().connect(n, -n.sides, graph.Side, nil)
	return -n.sides
}

func (f Flow[T]) connect(n *Node, input int, role graph.Role, newRoute func(int) exchange.Route[T]) {
	if role != graph.Side {
		n.fixedParallelism = true
	}
	for _, p := range f.parts {
		if p.node.Env != n.Env {
			n.Env.Failf("%s is given a flow of another job", n.Name)
			return
		}
		if p.partitioning == graph.Forward && p.node.Parallelism != n.Parallelism {
			p.partitioning = graph.Rebalance
		}
		n.Env.edges = append(n.Env.edges, graph.Edge{
			From: p.node.Number, Output: p.output, To: n.Number, Input: input, Role: role, Partitioning: p.partitioning, Timed: f.Timed(),
		})
		n.Env.code = append(n.Env.code, exchange.NewEdge(f.codec, newRoute))
	}
}

// Step adds a node with one input and one output.
func Step[T, U any](in Flow[T], config Config, traits graph.Traits, open func(*task.Context, *task.Output[U]) (task.Operator[T], error)) (*Node, Flow[U]) {
	n := NewNode(in.env, config, traits)
	in.Into(n, 0)
	out := OutputOf[U](n, 0, in.Timed() || n.Is(graph.AssignsTime))
	n.Open = func(c *task.Context) (task.Instance, error) {
		operator, err := open(c, out.Output(c))
		return operator.Instance(), err
	}
	return n, out
}
