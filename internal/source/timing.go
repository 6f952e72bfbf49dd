package source

import (
	"math"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/task"
)

// timing is a streaming source's part in event time: it pauses splits that are
// too far ahead, marks quiet ones idle, and trades times with the other sources
// of its group through the JobManager.
type timing struct {
	tracker *eventtime.Tracker
	// reading is the lowest time being read in the whole group, as last heard.
	reading    int64
	shared     control.SourceTime
	deliveries int
	idleAlarm  *task.Alarm
	watching   bool
}

func (s *stream[T]) startTiming() {
	s.tracker, s.reading = s.c.Task.Time, eventtime.End
	s.shared.Deliveries = -1 // so that the first time is sent, whatever it is
	if s.tracker == nil {
		return
	}
	if s.tracker.IdleAfter > 0 {
		s.idleAlarm = s.c.NewAlarm(s.markIdle)
	}
	// Time goes on to where finished splits had come once the others are finished too.
	if restore := s.c.Task.Spec.Restores[s.c.ID]; restore != nil {
		for _, saved := range restore.Subtasks {
			if saved.Reached != nil {
				s.tracker.Reach(saved.Reached.At)
			}
		}
	}
}

// ahead reports whether a split must wait for slower ones.
func (s *stream[T]) ahead(next *split[T]) bool {
	if s.tracker == nil || s.tracker.Drift == 0 || next.time.Idle {
		return false
	}
	lowest := min(s.reading, s.tracker.Reading())
	return lowest != eventtime.End && next.watermark() > lowest+s.tracker.Drift
}

func (s *stream[T]) watchForIdle() {
	if s.idleAlarm != nil && !s.watching {
		s.watching = true
		s.idleAlarm.In(s.tracker.IdleAfter)
	}
}

func (s *stream[T]) markIdle() error {
	soonest := time.Duration(math.MaxInt64)
	for _, live := range s.live {
		left := s.tracker.IdleAfter - (live.totalWait() - live.quietFrom)
		switch {
		case live.time.Idle:
		case left <= 0 && len(live.chunks) == 0:
			s.tracker.SetIdle(live.time)
		default:
			soonest = min(soonest, max(left, s.tracker.IdleAfter/16))
		}
	}
	if s.watching = soonest != math.MaxInt64; s.watching {
		s.idleAlarm.In(soonest)
	}
	return s.c.Forward(task.Event{Kind: task.SplitsIdled})
}

// shareTimeIfFar keeps the other subtasks from running into their limit
// between two flushes.
func (s *stream[T]) shareTimeIfFar() {
	if s.tracker != nil && s.tracker.Drift > 0 && s.tracker.Reading()-s.tracker.Drift/4 > s.shared.Reading {
		s.shareTime()
	}
}

func (s *stream[T]) shareTime() {
	if s.tracker == nil {
		return
	}
	now := control.SourceTime{Reading: s.tracker.Reading(), Highest: s.tracker.Highest(), Deliveries: s.deliveries}
	if lowest := s.tracker.Lowest(); lowest != nil {
		now.Active, now.Watermark, now.Holder = true, lowest.Watermark, s.splits[lowest.Number].ID
	}
	if now == s.shared {
		return
	}
	s.shared = now
	s.c.Task.ShowTime(now)
	if s.c.Task.Chain().SharesTime {
		s.c.Task.Report(now)
	}
}

func (s *stream[T]) learnTime(group control.ShareTime) error {
	if s.tracker == nil || s.stopped || group.Group != s.c.Task.Chain().TimeGroup {
		return nil
	}
	s.reading = group.Reading
	return s.c.Forward(task.Event{Kind: task.SplitFloor, Value: group.Floor})
}
