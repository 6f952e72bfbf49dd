package dataflow

import (
	"math"
	"sync/atomic"

	"github.com/sluice-engine/sluice/internal/task"
)

// Counter returns the counter of that name. Its total over all operators and
// subtasks is in the job's Result and closing summary. Counters, gauges and
// histograms are all on the dashboard and in /metrics, up to 200 of each for a subtask.
func (s *Subtask) Counter(name string) *Counter { return &Counter{total: s.operator().Counter(name)} }

// Gauge returns the gauge of that name. Each subtask's is shown apart. That of
// an operator with one subtask is also in the job's Result and closing summary.
func (s *Subtask) Gauge(name string) *Gauge { return &Gauge{bits: s.operator().Gauge(name)} }

// Histogram returns the histogram of that name, which is summed over the operator's
// subtasks. The first call gives the upper bounds of its buckets, of which the lowest
// 100 count. The default suits durations in seconds, from a millisecond to ten seconds.
func (s *Subtask) Histogram(name string, bounds ...float64) *Histogram {
	if len(bounds) == 0 {
		bounds = []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10}
	}
	return &Histogram{buckets: s.operator().Histogram(name, bounds)}
}

// Counter is a named total. One that is not from a Subtask keeps nothing, and so it is with a Gauge or a Histogram.
type Counter struct {
	_     [0]func() // not comparable, so that it can gain any field
	total *atomic.Int64
}

// Add adds to the total.
func (c *Counter) Add(n int64) {
	if c.total != nil {
		c.total.Add(n)
	}
}

// Gauge is a named value that goes up and down, from 0.
type Gauge struct {
	_    [0]func()
	bits *task.Gauge
}

// Set sets the value, unless it is infinite or NaN.
func (g *Gauge) Set(value float64) {
	if g.bits != nil && task.IsFinite(value) {
		g.bits.Store(math.Float64bits(value))
	}
}

// Histogram counts values by their size.
type Histogram struct {
	_       [0]func()
	buckets *task.Histogram
}

// Observe counts a value, unless it is infinite or NaN.
func (h *Histogram) Observe(value float64) {
	if h.buckets != nil {
		h.buckets.Observe(value)
	}
}
