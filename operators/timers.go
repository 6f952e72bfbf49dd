package operators

import (
	"errors"
	"math"

	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/hashtable"
	"github.com/sluice-engine/sluice/internal/state"
	"github.com/sluice-engine/sluice/internal/task"
)

const (
	// dueAtOnce is how many timers are taken from their table together.
	dueAtOnce = 256
	// After the end of input, each timer then set may lead to so many more, and
	// all of them together to a fixed number besides.
	timersPerTimer = 1000
	timersBesides  = 1_000_000
)

// end fires every event timer, and once each the processing timers then set.
func (r *runner[K, T, O]) end() error {
	if err := r.advance(eventtime.End); err != nil {
		return err
	}
	r.state.clockStopped = true
	for timers := r.state.clockTimers; timers.Len() > 0; {
		if _, err := r.fire(timers, math.MaxInt64); err != nil {
			return err
		}
	}
	err := r.advance(eventtime.End)
	r.state.clockStopped = false
	return err
}

// advance moves event time on: waiting records and timers take turns by time,
// a record before a timer of the same time. The watermark that they see stays
// behind the records still waiting.
func (r *runner[K, T, O]) advance(watermark int64) (err error) {
	if r.state.timed {
		r.latest = max(r.latest, r.present())
	}
	timers, allowance := r.state.eventTimers, r.allowance()
	for err == nil {
		timer, waits := timers.Soonest(), r.waiting != nil && r.waiting.Len() > 0 && r.waiting.Soonest() <= watermark
		if r.state.watermark = watermark; waits {
			r.state.watermark = r.waiting.Soonest() - 1
		}
		switch {
		case waits && r.waiting.Soonest() <= timer:
			err = r.release(min(timer, watermark))
			allowance = r.allowance()
		case timer <= watermark && timers.Len() > 0:
			var fired int
			if fired, err = r.fire(timers, timer); r.state.ended() && timer > r.latest {
				if allowance -= int64(fired); allowance < 0 {
					return errors.New("timers go on setting timers after the input has ended: stop when Context.Ended is true")
				}
			}
		case r.state.timed:
			return r.expire(watermark)
		default:
			return nil
		}
	}
	return err
}

// allowance is how many timers may fire after the latest record, if there are no more records.
func (r *runner[K, T, O]) allowance() int64 {
	return timersBesides + timersPerTimer*r.state.eventTimers.Len()
}

func (r *runner[K, T, O]) expire(upTo int64) error {
	for _, e := range r.state.expiries {
		if err := e.drop(upTo); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner[K, T, O]) soonestByClock() int64 {
	soonest := r.state.clockTimers.Soonest()
	for _, e := range r.state.expiries {
		if !r.state.timed {
			soonest = min(soonest, e.soonest())
		}
	}
	return soonest
}

func (r *runner[K, T, O]) advanceClock(upTo int64) error {
	for r.state.clockTimers.Soonest() <= upTo {
		if _, err := r.fire(r.state.clockTimers, upTo); err != nil {
			return err
		}
	}
	if r.state.timed {
		return nil
	}
	return r.expire(upTo)
}

// fire calls OnTimer for some of the earliest timers. They are deleted first,
// so that it can set them again.
func (r *runner[K, T, O]) fire(timers *state.Table[struct{}], upTo int64) (int, error) {
	at, packed, err := r.takeDue(timers, upTo, nil)
	if err == nil && len(packed) > 0 && r.processor.OnTimer == nil {
		err = errors.New("a timer was set, but the Processor has no OnTimer")
	}
	timer := Timer{timeOf(min(at, eventtime.Max)), timers == r.state.clockTimers}
	for i := 0; i < len(packed) && err == nil; i++ {
		r.Context.key = r.dueKeys[i]
		if r.state.enter(packed[i], at); timer.ProcessingTime {
			r.state.now = r.present()
		}
		err = r.processor.OnTimer(&r.Context, timer)
	}
	return len(packed), err
}

// release calls OnRecord for some of the earliest waiting records.
func (r *runner[K, T, O]) release(upTo int64) error {
	lists := r.lists[:]
	at, packed, err := r.takeDue(r.waiting, upTo, func(i int, id int32) { lists[i] = r.waiting.Values[id] })
	r.state.watermark = at - 1
	for i := range packed {
		for j := 0; j < len(lists[i]) && err == nil; j++ {
			err = r.onRecord(r.dueKeys[i], packed[i], at, &lists[i][j])
		}
	}
	clear(lists[:len(packed)])
	return err
}

// dueTable is an Ordered state.Table of any type.
type dueTable interface {
	Due(upTo int64, ids []int32) (int64, []int32, error)
	Index() *hashtable.Index
	Delete(id int32)
}

// takeDue removes some of a table's earliest entries, after showing each to
// look, and returns their time and their keys, which are also in dueKeys.
func (r *runner[K, T, O]) takeDue(table dueTable, upTo int64, look func(i int, id int32)) (at int64, packed []string, err error) {
	if err := r.settleNowAndThen(); err != nil {
		return 0, nil, err
	}
	at, ids, err := table.Due(upTo, r.due[:])
	if err != nil {
		return 0, nil, err
	}
	r.dueKeys = task.Resize(r.dueKeys, len(ids))
	if err := r.duePacker.Unpack(table.Index(), ids, r.dueKeys); err != nil {
		return 0, nil, err
	}
	r.handled += len(ids)
	table.Index().PrefetchSlots(ids)
	for i, id := range ids {
		if look != nil {
			look(i, id)
		}
		table.Delete(id)
	}
	packed = r.duePacker.Pack(r.dueKeys)
	r.state.c.Store().Prefetch(packed)
	return at, packed, nil
}
