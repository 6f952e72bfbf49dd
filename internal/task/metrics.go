package task

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sluice-engine/sluice/internal/control"
)

const (
	// maxMetrics is how many of each kind one subtask of an operator shows.
	maxMetrics = 200
	// maxBounds is the most that a histogram has.
	maxBounds = 100
)

// metrics are those that an operator's code has named. The task's lock guards the maps.
type metrics struct {
	counters   map[string]*atomic.Int64
	gauges     map[string]*Gauge
	histograms map[string]*Histogram
	overflow   sync.Once
}

// Gauge is the bits of a float.
type Gauge = atomic.Uint64

// Histogram is for any goroutine.
type Histogram struct {
	mu     sync.Mutex
	values control.Histogram
}

// Observe counts a value, if it is finite.
func (h *Histogram) Observe(value float64) {
	if IsFinite(value) {
		h.mu.Lock()
		h.values.Observe(value)
		h.mu.Unlock()
	}
}

// IsFinite reports whether a metric can show a value.
func IsFinite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

// Counter returns the operator's counter of that name. Any goroutine may call it, and the next two.
func (c *Context) Counter(name string) *atomic.Int64 {
	return named(c, &c.metrics.counters, name, func() *atomic.Int64 { return new(atomic.Int64) })
}

// Gauge returns its gauge of that name.
func (c *Context) Gauge(name string) *Gauge {
	return named(c, &c.metrics.gauges, name, func() *Gauge { return new(Gauge) })
}

// Histogram returns its histogram of that name, which gets the bounds if it is new.
func (c *Context) Histogram(name string, bounds []float64) *Histogram {
	return named(c, &c.metrics.histograms, name, func() *Histogram {
		rising := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(bounds))), func(bound float64) bool { return !IsFinite(bound) })
		return &Histogram{values: control.NewHistogram(append([]float64{}, rising[:min(len(rising), maxBounds)]...))}
	})
}

func named[Metric any](c *Context, all *map[string]*Metric, name string, create func() *Metric) *Metric {
	c.Task.mu.Lock()
	found, full := (*all)[name], len(*all) == maxMetrics
	if found == nil && !full {
		if found = create(); *all == nil {
			*all = map[string]*Metric{}
		}
		(*all)[name] = found
	}
	c.Task.mu.Unlock()
	if found != nil {
		return found
	}
	c.metrics.overflow.Do(func() {
		c.Logger().Warn("a subtask has too many metrics of one kind, and further ones are not shown", "limit", maxMetrics, "name", name)
	})
	return create()
}

func (m *metrics) readInto(to *control.OperatorCounters) {
	to.Named = readAll(m.counters, (*atomic.Int64).Load)
	to.Gauges = readAll(m.gauges, func(g *Gauge) float64 { return math.Float64frombits(g.Load()) })
	to.Histograms = readAll(m.histograms, func(h *Histogram) control.Histogram {
		h.mu.Lock()
		defer h.mu.Unlock()
		read := h.values
		read.Counts = slices.Clone(read.Counts)
		return read
	})
}

func readAll[Metric, Value any](all map[string]*Metric, read func(*Metric) Value) map[string]Value {
	if len(all) == 0 {
		return nil
	}
	values := make(map[string]Value, len(all))
	for name, metric := range all {
		values[name] = read(metric)
	}
	return values
}
