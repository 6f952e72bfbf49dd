package source

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/task"
)

// stream is a streaming source's subtask. It knows all its splits from the
// start, so that those not yet read hold event time back. Live splits are read
// by goroutines of their own; stored ones are read here, earliest first.
type stream[T any] struct {
	feed[T]
	splits map[int]*split[T]
	added  int
	// held has the splits while another source comes first. They hold no time back.
	held    []control.Split
	holding bool

	// A stored split is in unpeeked, or queued, or current.
	unpeeked []*split[T]
	queue    []*split[T] // by falling time, so that the next is last
	current  *split[T]
	opened   []*split[T]

	live    []*split[T]
	turn    int
	readers sync.WaitGroup

	timing
	stopped, drained bool
}

type split[T any] struct {
	control.Split
	cursor[T]
	number int
	// time is nil if the chain has no event time.
	time *eventtime.Split
	// peeked is set while the event-time operator holds the split's first
	// records. Until it lets them go, the split's place is still Split.Position.
	peeked, exhausted bool
	*pump[T]
}

func (s *split[T]) watermark() int64 {
	if s.time == nil {
		return eventtime.None
	}
	return s.time.Watermark
}

func newStream[T any](f feed[T]) task.Instance {
	s := &stream[T]{feed: f, splits: map[int]*split[T]{}}
	s.startTiming()
	f.c.Defer(s.close)
	f.c.OnStart(func() error { return s.add(f.c.Task.Spec.Splits, f.c.Task.Spec.Held) })
	return task.Instance{Head: s, Handle: s.handle}
}

func (s *stream[T]) add(splits []control.Split, hold bool) error {
	if s.held, s.holding = append(s.held, splits...), hold; hold {
		return nil
	}
	splits, s.held = s.held, nil
	for _, given := range splits {
		next := &split[T]{Split: given, cursor: cursor[T]{position: given.Position}, number: s.added}
		s.splits[next.number] = next
		s.added++
		if s.tracker != nil {
			next.time = s.tracker.Split(next.number)
			s.tracker.Advance(next.time, given.Watermark)
		}
		switch {
		case given.Live:
			s.startPump(next)
		case s.c.Task.Chain().Peeks && given.Watermark == eventtime.None:
			s.unpeeked = append(s.unpeeked, next)
		default:
			s.queue = append(s.queue, next)
		}
		if err := s.tell(task.SplitAdded, next); err != nil {
			return err
		}
	}
	slices.SortFunc(s.queue, laterFirst)
	return nil
}

func (s *stream[T]) tell(kind task.EventKind, about *split[T]) error {
	return s.c.Forward(task.Event{Kind: kind, Value: int64(about.number)})
}

func laterFirst[T any](a, b *split[T]) int {
	return cmp.Or(cmp.Compare(b.watermark(), a.watermark()), cmp.Compare(b.number, a.number))
}

func (s *stream[T]) Step() (task.Progress, error) {
	if s.stopped {
		return task.Dry, nil
	}
	if s.drained || len(s.splits) == 0 && s.c.Node.ListEvery == 0 && !s.holding {
		return task.Ended, nil
	}
	if s.paused() {
		return task.Dry, nil
	}
	tookLive, err := s.stepLive()
	if err != nil {
		return task.Worked, err
	}
	tookStored, err := s.stepStored()
	if tookLive || tookStored {
		s.shareTimeIfFar()
		return task.Worked, err
	}
	return task.Dry, err
}

func (s *stream[T]) finish(done *split[T]) error {
	delete(s.splits, done.number)
	return s.tell(task.SplitDone, done)
}

func (s *stream[T]) handle(event task.Event) error {
	if event.Kind == task.Flush || event.Kind == task.End {
		s.shareTime()
	}
	return s.c.Forward(event)
}

func (s *stream[T]) Obey(action control.Action) error {
	switch action := action.(type) {
	case control.AddSplits:
		s.deliveries++
		return s.add(action.Splits, action.Held)
	case control.InjectBarrier:
		s.stopped = s.stopped || action.Stop
		return s.c.Task.Signal(task.Event{Kind: task.Barrier, Value: action.Barrier, Whole: action.Whole})
	case control.EndInput:
		s.drained = true
	case control.ShareTime:
		return s.learnTime(action)
	}
	return nil
}

func (s *stream[T]) Save(state *control.State) error {
	if s.tracker != nil {
		state.Reached = &control.Moment{At: s.tracker.Highest()}
	}
	for _, number := range slices.Sorted(maps.Keys(s.splits)) {
		open := s.splits[number]
		if err := open.notePosition(); err != nil {
			return err
		}
		saved := open.Split
		if !open.peeked {
			saved.Watermark = open.watermark()
		}
		state.Splits = append(state.Splits, saved)
	}
	state.Splits = append(state.Splits, s.held...)
	return nil
}

func (s *stream[T]) close() error {
	var err error
	for _, open := range s.opened {
		err = cmp.Or(err, open.close())
	}
	if s.drained {
		s.c.Task.Cancel() // which is what ends a Read that waits
	}
	s.readers.Wait()
	return err
}
