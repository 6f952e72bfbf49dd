package operators

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/codec"
)

// IntervalJoin joins each record of first with those of second that have its key
// and are from lower to upper after it, both bounds included. Either may be
// negative. A result has the later of the two times. A record at or before the
// watermark is late, and is dropped as Window drops one.
func IntervalJoin[E dataflow.Extent, K, A, B, O any](first Keyed[E, K, A], second Keyed[E, K, B], lower, upper time.Duration, join func(A, B) O, options ...dataflow.Option) dataflow.Flow[E, O] {
	env := first.flow.Env()
	var targets build.DropTargets
	config := build.Configure(env, "IntervalJoin", build.Apply(&targets, options))
	if !first.flow.Timed() || !second.flow.Timed() {
		env.Failf("%s needs event time on both flows: add op.EventTime before it", config.Name)
	}
	if lower > upper {
		env.Failf("%s's lower bound, %v, is above its upper bound, %v", config.Name, lower, upper)
	}
	from, to := ceilMillis(lower), floorMillis(upper)
	a, b := tag(first, second)
	p := newProcess[K, either[A, B], O]("interval-join", config, false, a, b)
	p.node.Parameters = fmt.Sprintf("bounds of %dms and %dms", from, to)
	left := joinSide[A]{NewValueState[[]timed[A]]("first"), first.flow.Codec(), from, to, dropsOf[A](p.node, targets, lateCounter, lateAdvice)}
	right := joinSide[B]{NewValueState[[]timed[B]]("second"), second.flow.Codec(), -to, -from, dropsOf[B](p.node, targets, lateCounter, lateAdvice)}
	targets.Check(p.node, build.Drops[A], build.Drops[B])
	p.use(left.kept, right.kept)

	return dataflow.Flow[E, O](p.run(func(c *Context[K, O]) (Processor[K, either[A, B], O], error) {
		lateFirst, lateSecond := left.drops.open(c.state.c), right.drops.open(c.state.c)
		c.state.flushers = append(c.state.flushers, lateFirst.flush, lateSecond.flush)
		return CoProcessor[K, A, B, O]{
			OnFirst: func(c *Context[K, O], a A) error {
				meet(c, left, right, lateFirst, a, join)
				return nil
			},
			OnSecond: func(c *Context[K, O], b B) error {
				meet(c, right, left, lateSecond, b, func(b B, a A) O { return join(a, b) })
				return nil
			},
			OnTimer: func(c *Context[K, O], _ Timer) error {
				left.prune(c)
				right.prune(c)
				return nil
			},
		}.joined(), nil
	}))
}

type timed[T any] struct {
	At     int64
	Record T
}

// joinSide is one input's records that may still find a partner, in time order.
// A record's partners are from lower to upper after it.
type joinSide[T any] struct {
	kept         *ValueState[[]timed[T]]
	codec        *codec.Codec[T]
	lower, upper int64
	drops        dropping[T]
}

// firstAfter is the index of the first record later than a time.
func firstAfter[T any](records []timed[T], at int64) int {
	return sort.Search(len(records), func(i int) bool { return records[i].At > at })
}

// meet joins a record with its partners so far, and keeps it for those to come.
func meet[K, T, U, O any](c *Context[K, O], mine joinSide[T], theirs joinSide[U], late *dropper[T], record T, join func(T, U) O) {
	s := &c.state
	at := s.now
	if at <= s.watermark {
		late.drop(record, at, s.watermark)
		return
	}
	partners, _ := theirs.kept.Get(c)
	for _, partner := range partners[firstAfter(partners, at+mine.lower-1):] {
		if partner.At > at+mine.upper {
			break
		}
		s.now = max(at, partner.At)
		c.Emit(join(copyOf(mine.codec, record), copyOf(theirs.codec, partner.Record)))
	}
	if at+mine.upper > s.watermark {
		kept := mine.kept.of(c).edit()
		place := firstAfter(*kept, at)
		if *kept = slices.Insert(*kept, place, timed[T]{at, record}); place == 0 {
			s.set(s.eventTimers, at+mine.upper)
		}
	}
}

// prune drops the records whose partners would all be late now.
func (side joinSide[T]) prune(in Scope) {
	s, cells := in.scope(), side.kept.of(in)
	kept := cells.find()
	if kept == nil {
		return
	}
	gone := sort.Search(len(*kept), func(i int) bool { return (*kept)[i].At+side.upper > s.watermark })
	if gone == len(*kept) {
		cells.clear()
		return
	}
	clear((*kept)[:gone])
	*kept = (*kept)[gone:]
	s.set(s.eventTimers, (*kept)[0].At+side.upper)
}
