package task

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/eventtime"
)

// Counters reads the task's totals. Any goroutine may call it.
func (t *Task) Counters() control.Counters {
	counters := control.Counters{Time: t.sourceTime.Load(), Spilled: t.spilled.Add(t.Disk.Written())}
	counters.LocalBytes, counters.RemoteBytes = t.LocalBytes.Load(), t.RemoteBytes.Load()
	if watermark := t.watermark.Load(); watermark != eventtime.None {
		counters.Watermark = &control.Moment{At: watermark}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.stalls) > 0 {
		counters.Stall = *t.stalls[0]
	}
	for _, c := range t.operators {
		op := control.OperatorCounters{Node: c.ID, RecordsIn: c.in.Load(), Taken: c.taken.Load(), Progress: c.Progress.Load(), Backlog: c.backlog.Load(), Lags: c.lags.Load()}
		for _, out := range c.outs {
			op.Outputs = append(op.Outputs, out.Load())
		}
		c.metrics.readInto(&op)
		counters.Operators = append(counters.Operators, op)
	}
	for _, sampler := range t.samplers {
		counters.Keys = append(counters.Keys, sampler.commonest())
	}
	t.readTimes(&counters)
	return counters
}

func (t *Task) readTimes(counters *control.Counters) {
	t.watch.mu.Lock()
	defer t.watch.mu.Unlock()
	now := time.Since(t.watch.started)
	counters.Idle, _ = t.watch.read(&t.idle, now)
	counters.BackPressured, _ = t.watch.read(&t.blocked, now)
	counters.Busy = now - counters.Idle - counters.BackPressured
	for i, c := range t.operators {
		counters.Operators[i].Own, counters.Operators[i].Holding = t.watch.read(&c.own, now)
	}
}

// countOf returns the counter of the records of one of the operator's outputs.
func (c *Context) countOf(output int) *atomic.Int64 {
	c.Task.mu.Lock()
	defer c.Task.mu.Unlock()
	for len(c.outs) <= output {
		c.outs = append(c.outs, new(atomic.Int64))
	}
	return c.outs[output]
}

// Backlog changes the number of records that a source has yet to read. Any goroutine may call it.
func (c *Context) Backlog(change int64) {
	c.backlog.Add(change)
	c.lags.Store(true)
}

// NoteStored counts the bytes that the task has put on a blocking edge.
func (t *Task) NoteStored(edge int, bytes int64) {
	if t.stored == nil {
		t.stored = map[int]int64{}
	}
	t.stored[edge] = bytes
}

// NoteFetching adds the time since then to what it took to get a side input.
func (t *Task) NoteFetching(edge int, since time.Time) {
	if t.fetched == nil {
		t.fetched = map[int]time.Duration{}
	}
	t.fetched[edge] += time.Since(since)
}

// ShowTime puts a source's time among the counters.
func (t *Task) ShowTime(now control.SourceTime) { t.sourceTime.Store(&now) }

// Accumulator is a value that user code adds to, and that leaves with the task's last counters.
type Accumulator struct {
	Value  any
	Encode func() ([]byte, error)
}

// Accumulator returns the task's accumulator of that name, which create makes if there is none.
func (t *Task) Accumulator(name string, create func() Accumulator) Accumulator {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, made := t.accumulators[name]; !made {
		t.accumulators[name] = create()
	}
	return t.accumulators[name]
}

func (t *Task) addAccumulators(counters *control.Counters) error {
	return Guard(func() error {
		for name, accumulator := range t.accumulators {
			encoded, err := accumulator.Encode()
			if err != nil {
				return err
			}
			counters.Accumulated = append(counters.Accumulated, control.Accumulated{Name: name, Value: encoded})
		}
		return nil
	})
}

// Stall puts a reason among the counters until over is called. Any goroutine may call either.
func (c *Context) Stall(reason string) (over func()) {
	t, said := c.Task, new(c.Node.Name+": "+reason)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stalls = append(t.stalls, said)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.stalls = slices.DeleteFunc(t.stalls, func(other *string) bool { return other == said })
	}
}
