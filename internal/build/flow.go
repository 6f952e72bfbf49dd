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
//
// Every method of a generic type is compiled for every type of a job, so what few flows need is a function.
// Inlining would copy each closure again, which go:noinline is there to prevent, here and in the operators.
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
	return Flow[T]{n.Env, CodecOf[T](n.Env, "records of type"), parts{{n, output, graph.Forward, timed, false, false}}}
}

// Env is the job that the flow belongs to.
func (f Flow[T]) Env() *Env { return f.env }

// Codec is nil if the job has failed to build for want of it.
func (f Flow[T]) Codec() *codec.Codec[T] { return f.codec }

// Timed reports whether all the records have event time.
func (f Flow[T]) Timed() bool { return f.parts.timed() }

// Broadcasts reports whether any of the records go to every subtask of the next operator.
func (f Flow[T]) Broadcasts() bool { return f.parts.broadcast() }

// Sorted reports whether the records are in order across their subtasks.
func (f Flow[T]) Sorted() bool {
	first := f.parts[0]
	return len(f.parts) == 1 && first.node.Sorted && !first.unordered && first.output == 0 && first.partitioning == graph.Forward
}

// Unordered returns the flow for operators that need not keep its order.
func (f Flow[T]) Unordered() Flow[T] {
	return Flow[T]{f.env, f.codec, f.parts.with(func(p *part) { p.unordered = true })}
}

// Output returns one subtask's end of a flow that came from OutputOf.
func (f Flow[T]) Output(c *task.Context) *task.Output[T] {
	return task.NewOutput(c, f.parts[0].output, f.codec)
}

// Parts returns the flows that this one is the union of.
//
//go:noinline
func (f Flow[T]) Parts() []Flow[T] {
	flows := make([]Flow[T], len(f.parts))
	for i := range flows {
		flows[i] = Flow[T]{f.env, f.codec, f.parts[i : i+1]}
	}
	return flows
}

// Union returns the records of both flows.
//
//go:noinline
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
//
//go:noinline
func (f Flow[T]) Into(n *Node, input int) {
	f.parts.passParallelism(n)
	f.parts.connect(n, input, graph.Main, graph.NoKey, exchange.NewEdge(f.codec, nil))
}

// RouteInto makes the flow an input of a node, with each record sent where a Routing says.
func RouteInto[T any](f Flow[T], n *Node, input int, by exchange.Routing[T]) {
	route(f, n, input, graph.Main, by)
}

func route[T any](f Flow[T], n *Node, input int, role graph.Role, by exchange.Routing[T]) {
	partitioning := graph.Hash
	if by.Key == graph.NoKey {
		partitioning = graph.Custom
	}
	f.parts.partitioned(partitioning).connect(n, input, role, by.Key, exchange.NewEdge(f.codec, &by))
}

// SideInto makes all of the flow a side input of each of a node's subtasks, and
// returns its number in task.Context.Sides.
func SideInto[T any](f Flow[T], n *Node) int { return broadcastInto(f, n, graph.Side) }

// WholeInto is SideInto for an input that the node's results are made of.
func WholeInto[T any](f Flow[T], n *Node) int { return broadcastInto(f, n, graph.Stored) }

func broadcastInto[T any](f Flow[T], n *Node, role graph.Role) int {
	input := n.nextSide()
	f.parts.partitioned(graph.Broadcast).untimed().connect(n, input, role, graph.NoKey, exchange.NewEdge(f.codec, nil))
	return input
}

// StoreInto is RouteInto for an input that is complete before the node starts.
// It returns the input's number in task.Context.Sides.
func StoreInto[T any](f Flow[T], n *Node, by exchange.Routing[T]) int {
	input := n.nextSide()
	route(f.Untimed(), n, input, graph.Stored, by)
	return input
}

// RunsInto gives each of a node's subtasks all the sorted runs of a flow, and
// returns the number in task.Context.Sides of their runs.
func RunsInto(runs Flow[exchange.RunBlock], n *Node) int {
	input := n.nextSide()
	runs.parts.partitioned(graph.Range).connect(n, input, graph.Stored, graph.NoKey, exchange.RunEdge{})
	return input
}

// After makes each subtask of a node wait until that of the flow's has ended.
func After[T any](f Flow[T], n *Node) {
	f.parts.connect(n, n.nextSide(), graph.Side, graph.NoKey, exchange.NewEdge(f.codec, nil))
}

// Step adds a node with one input and one output.
//
//go:noinline
func Step[T, U any](in Flow[T], config Config, traits graph.Traits, open func(*task.Context, *task.Output[U]) (task.Operator[T], error)) (*Node, Flow[U]) {
	n := NewNode(in.env, config, traits)
	in.Into(n, 0)
	// Batch results are read in order of their producers, and streams are not.
	if n.Sorted = in.Sorted() && (n.Parallelism == 1 || n.Parallelism == in.parts[0].node.Parallelism); n.Sorted {
		n.Traits |= graph.NeedsEnd
	}
	out := OutputOf[U](n, 0, in.Timed() || n.Is(graph.AssignsTime))
	n.Open = func(c *task.Context) (task.Instance, error) {
		operator, err := open(c, out.Output(c))
		return operator.Instance(), err
	}
	return n, out
}
