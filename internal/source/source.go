// Package source runs a user's source at the head of a chain.
package source

import (
	"io"
	"time"

	"golang.org/x/time/rate"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/task"
)

// Reader reads one split. Its position is encoded.
type Reader[T any] interface {
	// Read may give something to do, on the task's goroutine, once the records are pushed.
	Read(dst []T) (n int, then func() error, err error)
	Position() ([]byte, error)
	Close() error
}

// Open starts a Reader at an encoded position.
type Open[T any] func(position []byte) (Reader[T], error)

// New returns one subtask of a source.
func New[T any](c *task.Context, records *codec.Codec[T], open Open[T]) task.Instance {
	f := feed[T]{c: c, out: task.NewOutput(c, 0, records), open: open, mutable: records.Mutable()}
	if f.pacer = c.Task.Pacers[c.ID]; f.pacer != nil {
		if c.Task.Spread {
			f.pacer = NewPacer(float64(f.pacer.Limit()) / float64(max(1, c.Task.Spec.Readers)))
		}
		f.alarm = c.NewAlarm(func() error { return nil })
	}
	if c.Node.Streaming {
		return newStream(f)
	}
	b := &batch[T]{feed: f}
	c.Defer(b.current.close)
	return task.Instance{Head: b}
}

// feed is what both kinds of source share.
type feed[T any] struct {
	c       *task.Context
	out     *task.Output[T]
	open    Open[T]
	mutable bool
	scratch []T

	pacer *rate.Limiter
	alarm *task.Alarm
	// due is when the records pushed so far are paid for.
	due time.Time
}

// cursor is a split and, while it is open, its reader.
type cursor[T any] struct {
	position []byte
	reader   Reader[T]
}

func (c *cursor[T]) close() error {
	reader := c.reader
	if c.reader = nil; reader == nil {
		return nil
	}
	return reader.Close()
}

// chunk is what one Read has given.
type chunk[T any] struct {
	records []T
	then    func() error
	ended   bool
	err     error
	// position is set for a live split.
	position []byte
}

// read fills dst from the split, opening it if need be and closing it at its end.
func (f *feed[T]) read(c *cursor[T], dst []T) (next chunk[T]) {
	if c.reader == nil {
		if c.reader, next.err = f.open(c.position); next.err != nil {
			return next
		}
	}
	if f.mutable {
		clear(dst) // or a reader that decodes into dst would write to emitted records
	}
	n, then, err := c.reader.Read(dst)
	if next = (chunk[T]{records: dst[:n], then: then, err: err}); err == io.EOF { //nolint:errorlint // a wrapped io.EOF is a failure that input ending early caused
		next.ended, next.err = true, c.close()
	}
	return next
}

// pushFrom reads up to limit records from the split and pushes them.
func (f *feed[T]) pushFrom(c *cursor[T], number, limit int) (ended bool, err error) {
	f.scratch = task.Resize(f.scratch, limit)
	next := f.read(c, f.scratch)
	if next.err != nil {
		return false, next.err
	}
	return next.ended, f.push(next, number)
}

func (f *feed[T]) push(next chunk[T], number int) error {
	if f.pacer != nil {
		now := time.Now()
		f.due = now.Add(f.pacer.ReserveN(now, len(next.records)).DelayFrom(now))
	}
	if err := f.out.Push(task.Batch[T]{Records: next.records, Split: number}); err != nil || next.then == nil {
		return err
	}
	return next.then()
}

// limit is the most records to read next: under a rate, a millisecond's worth.
func (f *feed[T]) limit() int {
	if f.pacer == nil {
		return f.out.Limit()
	}
	return max(1, min(f.out.Limit(), int(f.pacer.Limit()/1000)))
}

// paused reports whether the source is ahead of its rate, and if so has the
// task woken when it no longer is.
func (f *feed[T]) paused() bool {
	if f.pacer == nil {
		return false
	}
	wait := time.Until(f.due)
	if wait > 0 {
		f.alarm.In(wait)
	}
	return wait > 0
}

// NewPacer returns the limiter that all of a source's subtasks share. Its
// burst makes up for timers that ring late.
func NewPacer(recordsPerSecond float64) *rate.Limiter {
	burst := max(1, int(min(recordsPerSecond/100, 1<<30)))
	pacer := rate.NewLimiter(rate.Limit(recordsPerSecond), burst)
	pacer.AllowN(time.Now(), burst)
	return pacer
}

// batch reads one split after another, as the JobManager hands them out.
type batch[T any] struct {
	feed[T]
	current cursor[T]
}

func (b *batch[T]) Step() (task.Progress, error) {
	if b.paused() {
		return task.Dry, nil
	}
	if b.current.reader == nil {
		split, err := b.c.Task.NextSplit()
		if split == nil {
			return task.Ended, err
		}
		b.current.position = split.Position
	}
	_, err := b.pushFrom(&b.current, 0, b.limit())
	return task.Worked, err
}
