package task

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
)

// Counters reads the task's totals. Any goroutine may call it.
func (t *Task) Counters() control.Counters {
	counters := control.Counters{Idle: time.Duration(t.idle.Load()), BackPressured: time.Duration(t.blocked.Load())}
	counters.Time, counters.Spilled = t.sourceTime.Load(), t.spilled.Add(t.Disk.Written())
	counters.LocalBytes, counters.RemoteBytes = t.LocalBytes.Load(), t.RemoteBytes.Load()
	counters.Busy = max(0, time.Since(t.started)-counters.Idle-counters.BackPressured)
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.stalls) > 0 {
		counters.Stall = *t.stalls[0]
	}
	for _, c := range t.operators {
		op := control.OperatorCounters{Node: c.ID, RecordsIn: c.in.Load(), RecordsOut: c.out.Load(), Progress: c.Progress.Load()}
		if len(c.named) > 0 {
			op.Named = make(map[string]int64, len(c.named))
		}
		for name, counter := range c.named {
			op.Named[name] = counter.Load()
		}
		counters.Operators = append(counters.Operators, op)
	}
	return counters
}

// NoteStored counts the bytes that the task has put on a blocking edge.
func (t *Task) NoteStored(edge int, bytes int64) {
	if t.stored == nil {
		t.stored = map[int]int64{}
	}
	t.stored[edge] = bytes
}

// ShowTime puts a source's time among the counters.
func (t *Task) ShowTime(now control.SourceTime) { t.sourceTime.Store(&now) }

// BackPressuredSince counts the time from start until now as spent waiting for a consumer.
func (t *Task) BackPressuredSince(start time.Time) { addTimeSince(&t.blocked, start) }

// Counter returns the operator's counter of that name. Any goroutine may call it.
func (c *Context) Counter(name string) *atomic.Int64 {
	c.Task.mu.Lock()
	defer c.Task.mu.Unlock()
	if c.named[name] == nil {
		c.named[name] = new(atomic.Int64)
	}
	return c.named[name]
}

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

func addTimeSince(total *atomic.Int64, start time.Time) { total.Add(int64(time.Since(start))) }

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
