package build

import (
	"reflect"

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
	parts parts
}

// CodecOf returns a type's codec, or fails the job. What leads the type's name in the message.
func CodecOf[T any](env *Env, what string) *codec.Codec[T] {
	c, err := codec.For[T]()
	if err != nil {
		env.refuse(what, reflect.TypeFor[T](), err)
	}
	return c
}

// OutputOf returns an output of a node. Timed says whether its records have event time.
func OutputOf[T any](n *Node, output int, timed bool) Flow[T] {
	return Flow[T]{n.Env, CodecOf[T](n.Env, "records of type"), parts{{n, output, graph.Forward, timed}}}
}

// Env is the job that the flow belongs to.
func (f Flow[T]) Env() *Env { return f.env }

// Codec is nil if the job has failed to build for want of it.
func (f Flow[T]) Codec() *codec.Codec[T] { return f.codec }

// Timed reports whether all the records have event time.
func (f Flow[T]) Timed() bool { return f.parts.timed() }

// Broadcasts reports whether any of the records go to every subtask of the next operator.
func (f Flow[T]) Broadcasts() bool { return f.parts.broadcast() }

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
	f.parts = append(f.parts[:len(f.parts):len(f.parts)], other.parts...)
	return f
}

// Partitioned returns the flow as it will reach an operator that does not
// partition its input itself.
func (f Flow[T]) Partitioned(partitioning graph.Partitioning) Flow[T] {
	return Flow[T]{f.env, f.codec, f.parts.partitioned(partitioning)}
}

// Untimed returns the flow for an operator that has no use for its times.
func (f Flow[T]) Untimed() Flow[T] { return Flow[T]{f.env, f.codec, f.parts.untimed()} }

// Into makes the flow an input of a node. A node with no parallelism of its own
// takes that of its first input, if that comes subtask to subtask.
func (f Flow[T]) Into(n *Node, input int) {
	f.parts.passParallelism(n)
	f.parts.connect(n, input, graph.Main, exchange.NewEdge(f.codec, nil))
}

// HashInto makes the flow an input of a node, with each record sent where newRoute's result says.
func (f Flow[T]) HashInto(n *Node, input int, newRoute func(consumers int) exchange.Route[T]) {
	f.parts.partitioned(graph.Hash).connect(n, input, graph.Main, exchange.NewEdge(f.codec, newRoute))
}

// SideInto makes all of the flow a side input of each of a node's subtasks, and
// returns its number in task.Context.Sides.
func (f Flow[T]) SideInto(n *Node) int {
	n.sides++
	f.parts.partitioned(graph.Broadcast).untimed().connect(n, -n.sides, graph.Side, exchange.NewEdge(f.codec, nil))
	return -n.sides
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
