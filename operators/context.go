package operators

import (
	"errors"
	"time"

	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/state"
	"github.com/sluice-engine/sluice/internal/task"
)

// Context is a process function's view of one key, while it handles one record
// or timer. It must not be used after that.
type Context[K, O any] struct {
	state   scope
	key     K
	emitter *task.Emitter[O]
}

// Scope is a Context of any type. State and side outputs are reached through it.
type Scope interface{ scope() *scope }

// scope is the part of a Context that has no type.
type scope struct {
	c *task.Context
	// packed is the current key in table form.
	packed string
	// turn changes with each record and timer, and is never 0.
	turn uint64
	// now is the current event time if timed is set, and else the processing time.
	now, watermark int64
	timed          bool
	// clockStopped is set while the last processing timers fire, which must not set more.
	clockStopped bool

	eventTimers, clockTimers *state.Table[struct{}]
	bindings                 []binding
	scratch                  []byte
	// feeds take the further inputs that handles have added, by number.
	feeds map[int]any
	// flushers push what has been emitted, and expiries drop state that is too old.
	flushers []func() error
	expiries []expiry
}

type binding struct {
	handle Handle
	value  any
}

type expiry struct {
	soonest func() int64
	drop    func(upTo int64) error
}

func (c *Context[K, O]) scope() *scope { return &c.state }

// enter begins the turn of a record or timer.
func (s *scope) enter(packed string, now int64) { s.packed, s.now, s.turn = packed, now, s.turn+1 }

// bound returns what a handle has opened for this subtask.
func (s *scope) bound(handle Handle) any {
	for i := range s.bindings {
		if s.bindings[i].handle == handle {
			return s.bindings[i].value
		}
	}
	task.Must(errors.New("the process function uses a state or side output that it has not declared with op.Uses"))
	return nil
}

func (s *scope) ended() bool { return s.watermark == eventtime.End }

func (s *scope) stamp(emitter interface{ At(int64) }) {
	if s.timed {
		emitter.At(s.now)
	}
}

// Key is the key of the record or timer.
func (c *Context[K, O]) Key() K { return c.key }

// Time is the event time of the record or timer, or the wall clock's if the flow
// has no event time. What has no event time of its own in a flow that has, such
// as a processing-time timer, is just after the watermark.
func (c *Context[K, O]) Time() time.Time { return timeOf(c.state.now) }

// Watermark is the event time up to which no more records are expected, or the
// zero time if there is none yet. A record at or before it is late.
func (c *Context[K, O]) Watermark() time.Time {
	if c.state.watermark == eventtime.None {
		return time.Time{}
	}
	return timeOf(min(c.state.watermark, eventtime.Max))
}

// Ended reports whether the key will have no more records with event time, so that
// the remaining timers are firing. A timer that sets the next one should stop then.
func (c *Context[K, O]) Ended() bool { return c.state.ended() }

// Emit passes a record on, at Time. It must share no slice or map with state
// that will change.
func (c *Context[K, O]) Emit(record O) {
	if c.state.timed {
		c.emitter.At(c.state.now)
	}
	c.emitter.Emit(record)
}

// SetTimer has OnTimer called for the key once the watermark reaches a time. A
// key has at most one timer for each millisecond.
func (c *Context[K, O]) SetTimer(at time.Time) {
	if !c.state.timed {
		task.Must(errors.New("SetTimer needs event time, which the flow does not have: add op.EventTime, or use SetProcessingTimer"))
	}
	c.state.set(c.state.eventTimers, timerMillis(at))
}

// DeleteTimer takes back a SetTimer, if that timer is still set.
func (c *Context[K, O]) DeleteTimer(at time.Time) {
	c.state.unset(c.state.eventTimers, timerMillis(at))
}

// SetProcessingTimer has OnTimer called for the key once the wall clock is past a time.
// When the input ends, those then set fire at once, and any that they set do not.
func (c *Context[K, O]) SetProcessingTimer(at time.Time) {
	if !c.state.clockStopped {
		c.state.set(c.state.clockTimers, timerMillis(at))
	}
}

// DeleteProcessingTimer takes back a SetProcessingTimer, if that timer is still set.
func (c *Context[K, O]) DeleteProcessingTimer(at time.Time) {
	c.state.unset(c.state.clockTimers, timerMillis(at))
}

func timerMillis(at time.Time) int64 {
	millis, ok := millisOf(at)
	if !ok {
		task.Must(errors.New("a timer's time is more than 36 million years from now"))
	}
	return millis
}

// ownTimers are those that go by the same time as scope.now.
func (s *scope) ownTimers() *state.Table[struct{}] {
	if s.timed {
		return s.eventTimers
	}
	return s.clockTimers
}

func (s *scope) set(timers *state.Table[struct{}], at int64) {
	_, _, err := timers.Put(s.packed, at)
	task.Must(err)
}

func (s *scope) unset(timers *state.Table[struct{}], at int64) {
	id, err := timers.Get(s.packed, at)
	if task.Must(err); id != state.Absent {
		timers.Delete(id)
	}
}
