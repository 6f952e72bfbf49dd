package operators

import (
	"errors"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
)

// CoProcessor is a Processor of two inputs, which share each key's state and timers.
type CoProcessor[K, A, B, O any] struct {
	OnFirst  func(c *Context[K, O], record A) error
	OnSecond func(c *Context[K, O], record B) error
	OnTimer  func(c *Context[K, O], timer Timer) error
}

// Connect is Process over two flows. The watermark is the lower of theirs; a flow
// with no event time does not hold it back.
func Connect[E dataflow.Extent, K, A, B, O any](first Keyed[E, K, A], second Keyed[E, K, B], processor CoProcessor[K, A, B, O], options ...dataflow.Option) dataflow.Flow[E, O] {
	return ConnectWith(first, second, same(processor), options...)
}

// ConnectWith is Connect with a CoProcessor made for each subtask.
func ConnectWith[E dataflow.Extent, K, A, B, O any](first Keyed[E, K, A], second Keyed[E, K, B], open func(*dataflow.Subtask) (CoProcessor[K, A, B, O], error), options ...dataflow.Option) dataflow.Flow[E, O] {
	a, b := tag(first, second)
	return dataflow.Flow[E, O](userProcess("Connect", options, func(s *dataflow.Subtask) (Processor[K, either[A, B], O], error) {
		co, err := open(s)
		if err == nil && (co.OnFirst == nil || co.OnSecond == nil) {
			err = errors.New("the CoProcessor needs both OnFirst and OnSecond")
		}
		return co.joined(), err
	}, a, b))
}

// either is a record of one of two flows, so that one operator can take both.
type either[A, B any] struct {
	First    A
	Second   B
	IsSecond bool
}

func (co CoProcessor[K, A, B, O]) joined() Processor[K, either[A, B], O] {
	return Processor[K, either[A, B], O]{OnTimer: co.OnTimer, OnRecord: func(c *Context[K, O], record either[A, B]) error {
		if record.IsSecond {
			return co.OnSecond(c, record.Second)
		}
		return co.OnFirst(c, record.First)
	}}
}

// tag gives two keyed flows one record type.
func tag[E dataflow.Extent, K, A, B any](first Keyed[E, K, A], second Keyed[E, K, B]) (a, b keyed[K, either[A, B]]) {
	key := func(record either[A, B]) K {
		if record.IsSecond {
			return second.key(record.Second)
		}
		return first.key(record.First)
	}
	firsts := Map(dataflow.Flow[E, A](first.flow), func(a A) either[A, B] { return either[A, B]{First: a} }, dataflow.Name("First input"))
	seconds := Map(dataflow.Flow[E, B](second.flow), func(b B) either[A, B] { return either[A, B]{Second: b, IsSecond: true} }, dataflow.Name("Second input"))
	return keyed[K, either[A, B]]{build.Flow[either[A, B]](firsts), key, first.encoding, first.id},
		keyed[K, either[A, B]]{build.Flow[either[A, B]](seconds), key, first.encoding, second.id}
}
