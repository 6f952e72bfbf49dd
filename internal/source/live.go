package source

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-engine/sluice/internal/task"
)

var errGoexit = errors.New("user code ended a reader's goroutine with runtime.Goexit")

// pump reads a live split on a goroutine of its own, so that a Read that waits
// holds up neither barriers nor the other splits.
type pump[T any] struct {
	chunks chan chunk[T]
	limit  atomic.Int64

	mu sync.Mutex
	// waited is the time spent in finished Reads, and since when the current one began.
	waited time.Duration
	since  time.Time

	// quietFrom is how long the split had waited when records had last got through.
	quietFrom time.Duration
	records   int64
}

func (s *stream[T]) startPump(live *split[T]) {
	live.pump = &pump[T]{chunks: make(chan chunk[T], 1)}
	live.limit.Store(int64(s.limit()))
	s.live = append(s.live, live)
	s.watchForIdle()
	s.readers.Go(func() {
		defer func() { _ = task.Guard(live.close) }() // after a failure, which is the one to report
		last := chunk[T]{err: errGoexit}
		defer func() { s.offer(live, last) }()
		last = s.pumpAll(live)
	})
}

// pumpAll queues every chunk of a split but the last, which it returns.
func (s *stream[T]) pumpAll(live *split[T]) chunk[T] {
	// One buffer is being pushed, one is queued and one is being filled.
	var buffers [3][]T
	for turn := 0; ; turn = (turn + 1) % len(buffers) {
		buffers[turn] = task.Resize(buffers[turn], int(live.limit.Load()))
		if next := s.readLive(live, buffers[turn]); next.ended || next.err != nil || !s.offer(live, next) {
			return next
		}
	}
}

// offer queues a chunk, unless the task is cancelled first.
func (s *stream[T]) offer(live *split[T], next chunk[T]) bool {
	select {
	case live.chunks <- next:
		s.c.Task.Wake()
		return true
	case <-s.c.Task.Context().Done():
		return false
	}
}

func (s *stream[T]) readLive(live *split[T], dst []T) (next chunk[T]) {
	live.setWaiting(true)
	defer live.setWaiting(false)
	err := task.Guard(func() error {
		if next = s.read(&live.cursor, dst); next.err == nil && !next.ended {
			next.position, next.err = live.reader.Position()
		}
		return next.err
	})
	next.err = err
	return next
}

func (p *pump[T]) setWaiting(waiting bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if waiting {
		p.since = time.Now()
	} else {
		p.waited, p.since = p.waited+time.Since(p.since), time.Time{}
	}
}

// totalWait is all the time that the split has spent waiting for data. Time
// spent paused or back-pressured is not part of it.
func (p *pump[T]) totalWait() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.since.IsZero() {
		return p.waited
	}
	return p.waited + time.Since(p.since)
}

// stepLive pushes a chunk from the next live split that has one.
func (s *stream[T]) stepLive() (bool, error) {
	for range s.live {
		s.turn = (s.turn + 1) % len(s.live)
		live := s.live[s.turn]
		if s.ahead(live) {
			continue
		}
		select {
		case next := <-live.chunks:
			return true, s.take(live, next)
		default:
		}
	}
	return false, nil
}

func (s *stream[T]) take(live *split[T], next chunk[T]) error {
	if next.err != nil {
		return cmp.Or(s.c.Task.Context().Err(), next.err)
	}
	if err := s.push(next, live.number); err != nil {
		return err
	}
	if next.ended {
		s.live = slices.Delete(s.live, s.turn, s.turn+1)
		return s.finish(live)
	}
	live.Position = next.position
	live.limit.Store(int64(s.limit()))
	if live.time != nil && live.time.Records != live.records {
		live.records, live.quietFrom = live.time.Records, live.totalWait()
		s.watchForIdle()
	}
	return nil
}
