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

func (r *runner[K, T, O]) beginEnding() {
	r.state.ended, r.allowance = true, timersBesides+timersPerTimer*r.state.eventTimers.Len()
}

// end fires every event timer, and once each the processing timers then set.
func (r *runner[K, T, O]) end() error {
	r.beginEnding()
	if err := r.advance(eventtime.End); err != nil {
		return err
	}
	timers := r.state.clockTimers
	for left := timers.Len(); left > 0 && timers.Len() > 0; {
		fired, err := r.fire(timers, math.MaxInt64, int(min(left, dueAtOnce)))
		if left -= int64(fired); err != nil {
			return err
		}
	}
	for timers.Len() > 0 {
		if _, _, err := r.takeDue(timers, math.MaxInt64, dueAtOnce, nil); err != nil {
			return err
		}
	}
	return r.advance(eventtime.End)
}

// advance moves event time on: waiting records and timers take turns by time,
// a record before a timer of the same time.
func (r *runner[K, T, O]) advance(watermark int64) error {
	for more := true; more; {
		var err error
		var taken int
		timer := r.state.eventTimers.Soonest()
		if r.waiting != nil && r.waiting.Len() > 0 && r.waiting.Soonest() <= min(timer, watermark) {
			err = r.release(min(timer, watermark))
		} else if more = timer <= watermark && r.state.eventTimers.Len() > 0; more {
			r.state.watermark = watermark
			taken, err = r.fire(r.state.eventTimers, timer, dueAtOnce)
		}
		if r.state.ended && timer > r.latest {
			if r.allowance -= int64(taken); r.allowance < 0 {
				err = errors.New("timers go on setting timers after the input has ended: stop when Context.Ended is true")
			}
		}
		if err != nil {
			return err
		}
	}
	r.state.watermark = watermark
	if !r.state.timed {
		return nil
	}
	return r.expire(watermark)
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
		if _, err := r.fire(r.state.clockTimers, upTo, dueAtOnce); err != nil {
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
func (r *runner[K, T, O]) fire(timers *state.Table[struct{}], upTo int64, most int) (int, error) {
	at, packed, err := r.takeDue(timers, upTo, most, nil)
	if err == nil && len(packed) > 0 && r.processor.OnTimer == nil {
		err = errors.New("a timer was set, but the Processor has no OnTimer")
	}
	timer := Timer{timeOf(min(at, eventtime.Max)), timers == r.state.clockTimers}
	for i := 0; i < len(packed) && err == nil; i++ {
		r.Context.key, r.state.packed, r.state.now = r.dueKeys[i], packed[i], at
		if timer.ProcessingTime {
			r.state.now = r.present()
		}
		err = r.processor.OnTimer(&r.Context, timer)
	}
	return len(packed), err
}

// release calls OnRecord for some of the earliest waiting records.
func (r *runner[K, T, O]) release(upTo int64) error {
	lists := r.lists[:]
	at, packed, err := r.takeDue(r.waiting, upTo, dueAtOnce, func(i int, id int32) { lists[i] = r.waiting.Values[id] })
	ended := r.state.ended
	r.state.watermark, r.state.ended = at-1, false
	for i := range packed {
		for j := 0; j < len(lists[i]) && err == nil; j++ {
			err = r.onRecord(r.dueKeys[i], packed[i], at, lists[i][j])
		}
	}
	r.state.ended = ended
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
func (r *runner[K, T, O]) takeDue(table dueTable, upTo int64, most int, look func(i int, id int32)) (at int64, packed []string, err error) {
	if err := r.settleNowAndThen(); err != nil {
		return 0, nil, err
	}
	at, ids, err := table.Due(upTo, r.due[:most])
	if err != nil {
		return 0, nil, err
	}
	r.dueKeys = task.Resize(r.dueKeys, len(ids))
	if err := r.duePacker.Unpack(table.Index(), ids, r.dueKeys); err != nil {
		return 0, nil, err
	}
	r.handled += len(ids)
	for i, id := range ids {
		if look != nil {
			look(i, id)
		}
		table.Delete(id)
	}
	return at, r.duePacker.Pack(r.dueKeys), nil
}
