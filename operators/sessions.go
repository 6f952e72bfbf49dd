package operators

import (
	"math"
	"slices"
	"sort"

	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/codec"
)

// sessions is a key's open sessions, in order. Those that have fired come first.
type sessions[A any] struct {
	Open []session[A]
	// Timer is the key's earliest timer. It is not moved when a session grows:
	// it fires early and is set again.
	Timer int64
	// ClosedUntil is the end of the last session that closed, if Closed is set.
	// A record before it belongs to that session, and is late.
	ClosedUntil int64
	Closed      bool
}

type session[A any] struct {
	Start, End  int64
	Accumulator A
	Fired       bool
	// Replaces are the fired sessions that it has absorbed since it last fired.
	Replaces []Interval
}

func (w windowing[K, T, A, R]) bySession(in keyed[K, T]) build.Flow[Windowed[K, R]] {
	p := newProcess[K, T, Windowed[K, R]]("window", w.config, false, in)
	p.node.Parameters = w.parameters()
	all := NewValueState[sessions[A]]("sessions")
	p.use(all)
	drops := dropsOf[T](p.node, w.targets, lateCounter, lateAdvice)
	w.targets.Check(p.node, build.Drops[T])
	accumulators := build.CodecOf[A](p.node.Env, "accumulators of type")
	return p.run(func(c *Context[K, Windowed[K, R]]) (Processor[K, T, Windowed[K, R]], error) {
		s := &sessionWindows[K, T, A, R]{w, all.of(c), accumulators, drops.open(c.state.c)}
		c.state.flushers = append(c.state.flushers, s.dropper.flush)
		return Processor[K, T, Windowed[K, R]]{OnRecord: s.onRecord, OnTimer: s.onTimer}, nil
	})
}

type sessionWindows[K, T, A, R any] struct {
	windowing[K, T, A, R]
	cells        *cells[sessions[A]]
	accumulators *codec.Codec[A]
	dropper      *dropper[T]
}

func (w *sessionWindows[K, T, A, R]) onRecord(c *Context[K, Windowed[K, R]], record T) error {
	at, watermark := c.state.now, c.state.watermark
	if at <= watermark && w.isLate(w.cells.find(), at, watermark) {
		w.dropper.drop(record, at, watermark)
		return nil
	}
	all := w.cells.edit()
	if len(all.Open) == 0 && !all.Closed {
		all.Timer = math.MaxInt64
	}
	merged := w.merge(all, at)
	w.aggregator.Add(&merged.Accumulator, record)
	deadline := merged.End - 1
	if deadline <= watermark {
		w.fire(c, merged, true)
		deadline += w.lateness
	}
	w.wakeBy(all, deadline)
	return nil
}

func (w *sessionWindows[K, T, A, R]) isLate(all *sessions[A], at, watermark int64) bool {
	if all != nil && all.Closed && at < all.ClosedUntil {
		return true
	}
	inOpenSession := all != nil && slices.ContainsFunc(all.Open, func(s session[A]) bool { return s.Start <= at && at < s.End })
	return at+w.size-1+w.lateness <= watermark && !inOpenSession
}

// merge returns the one session that a record at a time makes of those it touches.
func (w *sessionWindows[K, T, A, R]) merge(all *sessions[A], at int64) *session[A] {
	first := sort.Search(len(all.Open), func(i int) bool { return all.Open[i].End > at })
	if first == len(all.Open) || all.Open[first].Start >= at+w.size {
		all.Open = slices.Insert(all.Open, first, session[A]{Start: at, End: at + w.size})
		return &all.Open[first]
	}
	merged := &all.Open[first]
	merged.reopen()
	merged.Start, merged.End = min(merged.Start, at), max(merged.End, at+w.size)
	if first+1 < len(all.Open) && all.Open[first+1].Start < merged.End {
		next := &all.Open[first+1]
		next.reopen()
		w.aggregator.Merge(&merged.Accumulator, next.Accumulator)
		merged.End, merged.Replaces = next.End, append(merged.Replaces, next.Replaces...)
		all.Open = slices.Delete(all.Open, first+1, first+2)
	}
	return merged
}

func (s *session[A]) reopen() {
	if s.Fired {
		s.Fired, s.Replaces = false, []Interval{{timeOf(s.Start), timeOf(s.End)}}
	}
}

func (w *sessionWindows[K, T, A, R]) wakeBy(all *sessions[A], deadline int64) {
	if deadline < all.Timer {
		all.Timer = deadline
		w.cells.set(w.cells.ownTimers(), deadline)
	}
}

func (w *sessionWindows[K, T, A, R]) fire(c *Context[K, Windowed[K, R]], s *session[A], late bool) {
	accumulator := s.Accumulator
	if w.lateness > 0 {
		accumulator = copyOf(w.accumulators, accumulator)
	}
	c.state.now = s.End - 1
	c.Emit(Windowed[K, R]{c.key, timeOf(s.Start), timeOf(s.End), w.aggregator.Result(accumulator), late, s.Replaces})
	s.Fired, s.Replaces = true, nil
}

func (w *sessionWindows[K, T, A, R]) onTimer(c *Context[K, Windowed[K, R]], _ Timer) error {
	all := w.cells.find()
	if all == nil {
		return nil
	}
	passed := c.state.watermark
	if w.processing && !c.state.ended() {
		passed = c.state.now - 1
	}
	fired, closed := 0, 0
	for ; fired < len(all.Open) && all.Open[fired].End-1 <= passed; fired++ {
		s := &all.Open[fired]
		if !s.Fired {
			w.fire(c, s, false)
		}
		if s.End-1+w.lateness <= passed {
			closed, all.ClosedUntil, all.Closed = fired+1, s.End, true
		}
	}
	clear(all.Open[:closed])
	all.Open, all.Timer = all.Open[closed:], math.MaxInt64
	// Until then, a record of the closed session would pass for the start of a new one.
	forgetAt := all.ClosedUntil + w.size + w.lateness
	switch {
	case len(all.Open) == 0 && (forgetAt <= passed || w.processing):
		w.cells.clear()
	case len(all.Open) == 0:
		w.wakeBy(all, forgetAt)
	default:
		if fired > closed {
			w.wakeBy(all, all.Open[0].End-1+w.lateness)
		}
		if fired-closed < len(all.Open) {
			w.wakeBy(all, all.Open[fired-closed].End-1)
		}
	}
	return nil
}
