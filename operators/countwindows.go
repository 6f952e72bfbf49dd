package operators

import (
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/eventtime"
)

// counted is a key's window that is filling.
type counted[A any] struct {
	Accumulator A
	Records     int64
	First, Last int64
}

func (w windowing[K, T, A, R]) byCount(in keyed[K, T]) build.Flow[Windowed[K, R]] {
	p := newProcess[K, T, Windowed[K, R]]("window", w.config, w.order != byArrival, in)
	p.node.Parameters = w.parameters()
	filling := NewValueState[counted[A]]("window")
	p.use(filling)
	return p.run(func(c *Context[K, Windowed[K, R]]) (Processor[K, T, Windowed[K, R]], error) {
		s, cells := &c.state, filling.of(c)
		fire := func(window *counted[A]) {
			result := Windowed[K, R]{Key: c.key, Value: w.aggregator.Result(window.Accumulator)}
			if s.timed {
				result.Start, result.End, s.now = timeOf(window.First), timeOf(window.Last+1), window.Last
			}
			c.Emit(result)
			cells.clear()
		}
		return Processor[K, T, Windowed[K, R]]{
			OnRecord: func(_ *Context[K, Windowed[K, R]], record T) error {
				window := cells.edit()
				if window.Records++; window.Records == 1 {
					window.First, window.Last = s.now, s.now
					s.set(s.eventTimers, eventtime.End)
				}
				window.First, window.Last = min(window.First, s.now), max(window.Last, s.now)
				if w.aggregator.Add(&window.Accumulator, record); window.Records == w.size {
					s.unset(s.eventTimers, eventtime.End)
					fire(window)
				}
				return nil
			},
			OnTimer: func(*Context[K, Windowed[K, R]], Timer) error {
				fire(cells.find())
				return nil
			},
		}, nil
	})
}
