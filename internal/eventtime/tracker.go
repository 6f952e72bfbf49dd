// Package eventtime keeps the watermark of each split of one subtask.
package eventtime

import (
	"container/heap"
	"math"
	"time"
)

// Times are milliseconds since the Unix epoch.
const (
	// None is the watermark before there has been one.
	None = math.MinInt64
	// End is the watermark once input has ended.
	End = math.MaxInt64
	// Max is the largest time that a record may have, and -Max the smallest. It is
	// well inside the range, so that sums of a time and a few durations cannot wrap.
	Max = 1 << 60
)

// Split is one split's event time.
type Split struct {
	Number    int
	Watermark int64
	// Records counts the records that have shown their time.
	Records int64
	Idle    bool
	index   int
}

// Tracker is shared by an event-time operator, which moves the watermarks, and
// the source at the head of its chain, which reads by them.
type Tracker struct {
	// IdleAfter and Drift are the operator's settings, or 0.
	IdleAfter time.Duration
	Drift     int64

	splits map[int]*Split
	// An active split is in unread until it has a watermark, and then in reading.
	unread, reading splitHeap
	highest         int64
}

// NewTracker returns a Tracker with no splits.
func NewTracker() *Tracker { return &Tracker{splits: map[int]*Split{}, highest: None} }

// Split returns a split, adding it if it is new.
func (t *Tracker) Split(number int) *Split {
	s := t.splits[number]
	if s == nil {
		s = &Split{Number: number, Watermark: None}
		t.splits[number] = s
		heap.Push(&t.unread, s)
	}
	return s
}

func (t *Tracker) heapOf(s *Split) *splitHeap {
	if s.Watermark == None {
		return &t.unread
	}
	return &t.reading
}

// Advance makes a split active and raises its watermark.
func (t *Tracker) Advance(s *Split, watermark int64) {
	t.Reach(watermark)
	if !s.Idle && s.Watermark != None {
		s.Watermark = max(s.Watermark, watermark)
		heap.Fix(&t.reading, s.index)
		return
	}
	t.SetIdle(s)
	s.Idle, s.Watermark = false, max(s.Watermark, watermark)
	heap.Push(t.heapOf(s), s)
}

// Reach notes that some split has come so far.
func (t *Tracker) Reach(watermark int64) { t.highest = max(t.highest, watermark) }

// SetIdle stops a split from holding time back until it advances again.
func (t *Tracker) SetIdle(s *Split) {
	if !s.Idle {
		heap.Remove(t.heapOf(s), s.index)
		s.Idle = true
	}
}

// Remove forgets a finished split.
func (t *Tracker) Remove(s *Split) {
	t.SetIdle(s)
	delete(t.splits, s.Number)
}

// Lowest is the active split that holds time back, or nil.
func (t *Tracker) Lowest() *Split {
	if len(t.unread) > 0 {
		return t.unread[0]
	}
	if len(t.reading) > 0 {
		return t.reading[0]
	}
	return nil
}

// Reading is the lowest watermark of the active splits that have one, or End.
func (t *Tracker) Reading() int64 {
	if len(t.reading) == 0 {
		return End
	}
	return t.reading[0].Watermark
}

// Highest is the furthest that any split has come.
func (t *Tracker) Highest() int64 { return t.highest }

type splitHeap []*Split

func (h splitHeap) Len() int           { return len(h) }
func (h splitHeap) Less(i, j int) bool { return h[i].Watermark < h[j].Watermark }

func (h splitHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *splitHeap) Push(split any) {
	s := split.(*Split)
	s.index = len(*h)
	*h = append(*h, s)
}

func (h *splitHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
