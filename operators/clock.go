package operators

import (
	"math"
	"time"

	"github.com/sluice-engine/sluice/internal/task"
)

// clock is processing time for one subtask: it stamps records, and moves on
// whatever waits for a time once the wall clock is past it. A nil clock does nothing.
type clock struct {
	alarm   *task.Alarm
	soonest func() int64
	// setFor is the time that the alarm waits for.
	setFor, latest int64
	times          []int64
}

// newClock calls advance with the last whole millisecond whenever that has
// reached soonest(). In a batch job it never does: everything waits for the end.
func newClock(c *task.Context, soonest func() int64, advance func(upTo int64) error) *clock {
	k := &clock{soonest: soonest, setFor: math.MaxInt64}
	if !c.Node.Streaming {
		return k
	}
	k.alarm = c.NewAlarm(func() error {
		k.setFor = math.MaxInt64
		defer k.set()
		return advance(k.now() - 1)
	})
	k.set()
	return k
}

// now never goes back, even if the wall clock does.
func (k *clock) now() int64 {
	k.latest = max(k.latest, time.Now().UnixMilli())
	return k.latest
}

// stamp returns the time now, n times over.
func (k *clock) stamp(n int) []int64 {
	k.times = task.Resize(k.times, n)
	now := k.now()
	for i := range k.times {
		k.times[i] = now
	}
	return k.times
}

// set moves the alarm forward if something now waits for an earlier time.
func (k *clock) set() {
	if k == nil || k.alarm == nil {
		return
	}
	if soonest := k.soonest(); soonest < k.setFor {
		k.setFor = soonest
		k.alarm.In(time.Until(time.UnixMilli(soonest + 1)))
	}
}
