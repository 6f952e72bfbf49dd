package operators

import (
	"bytes"
	"fmt"
	"iter"
	"reflect"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// GroupReduce calls f once for each key with all its records, in no particular
// order unless SortedBy gives one. A group may be larger than memory. It can be
// read any number of times until f returns, and a record that it has changed or
// emitted may then come with or without the changes to what it points to.
func GroupReduce[K, T, O any](in Keyed[dataflow.Bounded, K, T], f func(key K, group iter.Seq[T], emit func(O)), options ...dataflow.Option) dataflow.DataSet[O] {
	return GroupReduceWith(in, same(func(key K, group iter.Seq[T], emit func(O)) error {
		f(key, group, emit)
		return nil
	}), options...)
}

// GroupReduceWith is GroupReduce with a function made for each subtask, whose error fails the job.
func GroupReduceWith[K, T, O any](in Keyed[dataflow.Bounded, K, T], open func(*dataflow.Subtask) (func(key K, group iter.Seq[T], emit func(O)) error, error), options ...dataflow.Option) dataflow.DataSet[O] {
	var within Order[T]
	node, used := newGrouping(in.flow.Env(), "GroupReduce", takeOrder(in.flow.Env(), &within, options))
	in.flow = in.flow.Untimed()
	routeInto(in.keyed, node, 0)
	used.attach(host{node: node})
	results := build.OutputOf[O](node, 0, false)
	node.Open = func(c *task.Context) (task.Instance, error) {
		f, err := open(subtaskOf(c))
		g, emitter := newGroups(c, in.keyed, within, 1), task.NewEmitter(results.Output(c))
		return task.Operator[T]{Push: g.push, Handle: atEnd(c, func() error {
			for canonical := []byte(nil); ; {
				first, err := g.peek()
				if err != nil {
					return err
				} else if first == nil {
					return emitter.Flush()
				}
				key := in.key(*first)
				canonical = in.encoding.Append(canonical[:0], &key)
				if err := g.takePeeked(canonical); err != nil {
					return err
				}
				if err := f(key, g.all, emitter.Emit); err != nil {
					return err
				}
			}
		})}.Instance(), err
	}
	return dataflow.DataSet[O](results)
}

// CoGroup is GroupReduce over two DataSets: it calls f for each key that either has.
func CoGroup[K, L, R, O any](left Keyed[dataflow.Bounded, K, L], right Keyed[dataflow.Bounded, K, R], f func(key K, left iter.Seq[L], right iter.Seq[R], emit func(O)), options ...dataflow.Option) dataflow.DataSet[O] {
	return CoGroupWith(left, right, same(func(key K, left iter.Seq[L], right iter.Seq[R], emit func(O)) error {
		f(key, left, right, emit)
		return nil
	}), options...)
}

// CoGroupWith is CoGroup with a function made for each subtask, whose error fails the job.
func CoGroupWith[K, L, R, O any](left Keyed[dataflow.Bounded, K, L], right Keyed[dataflow.Bounded, K, R], open func(*dataflow.Subtask) (func(key K, left iter.Seq[L], right iter.Seq[R], emit func(O)) error, error), options ...dataflow.Option) dataflow.DataSet[O] {
	env := left.flow.Env()
	var leftOrder Order[L]
	var rightOrder Order[R]
	takeOrder(env, &leftOrder, options)
	node, used := newGrouping(env, "CoGroup", takeOrder(env, new(Order[L]), takeOrder(env, &rightOrder, options)))
	left.flow, right.flow = left.flow.Untimed(), right.flow.Untimed()
	routeInto(left.keyed, node, 0)
	routeInto(right.keyed, node, node.NextInput())
	used.attach(host{node: node})
	results := build.OutputOf[O](node, 0, false)
	node.Open = func(c *task.Context) (task.Instance, error) {
		f, err := open(subtaskOf(c))
		l, r, emitter := newGroups(c, left.keyed, leftOrder, 2), newGroups(c, right.keyed, rightOrder, 2), task.NewEmitter(results.Output(c))
		return task.Instance{Inputs: []any{l.push, r.push}, Handle: atEnd(c, func() error {
			if err := eachKeyOfEither(l, r, func(key K) error { return f(key, l.all, r.all, emitter.Emit) }); err != nil {
				return err
			}
			return emitter.Flush()
		})}, err
	}
	return dataflow.DataSet[O](results)
}

func eachKeyOfEither[K, L, R any](left *groups[K, L], right *groups[K, R], visit func(K) error) error {
	for canonical := []byte(nil); ; {
		l, err := left.peek()
		if err != nil {
			return err
		}
		r, err := right.peek()
		if err != nil || l == nil && r == nil {
			return err
		}
		var key K
		takeLeft, takeRight := left.take, right.take
		if r == nil || l != nil && bytes.Compare(left.peeked(), right.peeked()) < 0 {
			key, takeLeft = left.key(*l), left.takePeeked
		} else {
			key, takeRight = right.key(*r), right.takePeeked
		}
		canonical = left.encoding.Append(canonical[:0], &key)
		if err := takeLeft(canonical); err != nil {
			return err
		}
		if err := takeRight(canonical); err != nil {
			return err
		}
		if err := visit(key); err != nil {
			return err
		}
	}
}

// SortedBy gives GroupReduce or CoGroup each group of records of that type in an order.
func SortedBy[T any](order Order[T]) dataflow.Option {
	return dataflow.NewOption(fmt.Sprintf("SortedBy, for records of type %v,", reflect.TypeFor[T]()), func(o *Order[T]) { *o = order })
}

func takeOrder[T any](env *build.Env, order *Order[T], options []dataflow.Option) (rest []dataflow.Option) {
	rest = build.Apply(order, options)
	env.Fail(order.invalid)
	return rest
}

// newGrouping adds a node that only encodes the records that it is sent.
func newGrouping(env *build.Env, name string, options []dataflow.Option) (*build.Node, handles) {
	config, used := configure(env, name, options)
	return build.NewNode(env, config, graph.NeedsEnd|graph.Spills|graph.ReadOnly), used
}
