package operators

import (
	"container/list"
	"errors"
	"math"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/state"
	"github.com/sluice-engine/sluice/internal/task"
)

var errCallExited = errors.New("the call ended its goroutine with runtime.Goexit")

// callQueue is one subtask of an AsyncMap: the calls whose results it has not
// yet emitted, in order of their records.
type callQueue[T, U any] struct {
	asyncSettings
	c       *task.Context
	emitter *task.Emitter[U]
	flow    build.Flow[T]
	call    func(T) (U, error)
	saved   *state.Table[[]timed[T]]

	calls    list.List // of *asyncCall[T, U]
	returned chan *list.Element
	// posted is set while the task has been asked to look at returned.
	posted  atomic.Bool
	callers sync.WaitGroup
}

type asyncCall[T, U any] struct {
	timed[T]
	// result and err are the calling goroutine's until it has sent the call to returned.
	result U
	err    error
	done   bool
	// watermark is the highest that came after this call and before the next.
	watermark int64
}

func newCallQueue[T, U any](c *task.Context, out *task.Output[U], settings asyncSettings, flow build.Flow[T], call func(T) (U, error)) *callQueue[T, U] {
	q := &callQueue[T, U]{asyncSettings: settings, c: c, emitter: task.NewEmitter(out), flow: flow, call: call, returned: make(chan *list.Element, settings.concurrency)}
	c.Defer(func() error {
		q.callers.Wait()
		return nil
	})
	return q
}

// restore has the calls that a checkpoint kept made again, before any new record.
func (q *callQueue[T, U]) restore(spec state.Spec[[]timed[T]]) error {
	q.saved = state.Open(q.c.Store(), spec)
	if err := q.c.Store().Load(); err != nil {
		return err
	}
	var again []timed[T]
	err := q.saved.TakeDue(math.MaxInt64, func() int { return 1 }, func(_ int64, ids []int32) error {
		again = append(again, q.saved.Values[ids[0]]...)
		return nil
	})
	q.c.OnStart(func() error {
		for _, record := range again {
			if err := q.start(record); err != nil {
				return err
			}
		}
		// The checkpoint may have caught a watermark behind those calls, which will not come again.
		return q.watermarkAfter(q.calls.Back(), q.c.Watermark)
	})
	return err
}

func (q *callQueue[T, U]) push(batch task.Batch[T]) error {
	for i, record := range batch.Records {
		next := timed[T]{Record: record}
		if batch.Times != nil {
			next.At = batch.Times[i]
		}
		if err := q.start(next); err != nil {
			return err
		}
	}
	return q.emitter.Flush()
}

func (q *callQueue[T, U]) start(record timed[T]) error {
	if err := q.waitUntil(q.concurrency - 1); err != nil {
		return err
	}
	call := &asyncCall[T, U]{timed: record, err: errCallExited, watermark: eventtime.None}
	element := q.calls.PushBack(call)
	q.callers.Go(func() {
		defer func() {
			if q.returned <- element; !q.posted.Swap(true) {
				q.c.Post(q.takeReturned)
			}
		}()
		call.err = task.Guard(func() (err error) {
			call.result, err = q.call(record.Record)
			return err
		})
	})
	return nil
}

// waitUntil waits until at most so many calls are in the queue.
func (q *callQueue[T, U]) waitUntil(calls int) error {
	for q.calls.Len() > calls {
		if len(q.returned) == 0 {
			if err := q.forward(task.Event{Kind: task.Flush}); err != nil {
				return err
			}
		}
		select {
		case element := <-q.returned:
			if err := q.finish(element); err != nil {
				return err
			}
		case <-q.c.Task.Context().Done():
			return q.c.Task.Context().Err()
		}
	}
	return nil
}

func (q *callQueue[T, U]) takeReturned() error {
	q.posted.Store(false)
	for len(q.returned) > 0 {
		if err := q.finish(<-q.returned); err != nil {
			return err
		}
	}
	return q.emitter.Flush()
}

// finish emits what a returned call lets through.
func (q *callQueue[T, U]) finish(element *list.Element) error {
	call := element.Value.(*asyncCall[T, U])
	if call.done = true; call.err != nil {
		return call.err
	}
	if q.unordered {
		return q.emit(element)
	}
	for front := q.calls.Front(); front != nil && front.Value.(*asyncCall[T, U]).done; front = q.calls.Front() {
		if err := q.emit(front); err != nil {
			return err
		}
	}
	return nil
}

func (q *callQueue[T, U]) emit(element *list.Element) error {
	earlier := element.Prev()
	call := q.calls.Remove(element).(*asyncCall[T, U])
	if q.flow.Timed() {
		q.emitter.At(call.At)
	}
	q.emitter.Emit(call.result)
	return q.watermarkAfter(earlier, call.watermark)
}

// watermarkAfter passes a watermark on once a call, if there is one, has been emitted.
func (q *callQueue[T, U]) watermarkAfter(element *list.Element, watermark int64) error {
	if element != nil {
		call := element.Value.(*asyncCall[T, U])
		call.watermark = max(call.watermark, watermark)
	} else if watermark != eventtime.None {
		return q.forward(task.Event{Kind: task.Watermark, Value: watermark})
	}
	return nil
}

func (q *callQueue[T, U]) handle(event task.Event) (err error) {
	switch event.Kind {
	case task.Watermark:
		return q.watermarkAfter(q.calls.Back(), event.Value)
	case task.Barrier:
		err = q.save()
	case task.End:
		err = q.waitUntil(0)
	}
	if err != nil {
		return err
	}
	return q.forward(event)
}

func (q *callQueue[T, U]) forward(event task.Event) error {
	if err := q.emitter.Flush(); err != nil {
		return err
	}
	return q.c.Forward(event)
}

func (q *callQueue[T, U]) save() error {
	id, _, err := q.saved.Put(strconv.Itoa(q.c.Subtask()), 0)
	if err != nil {
		return err
	}
	q.saved.Values[id] = nil
	for element := q.calls.Front(); element != nil; element = element.Next() {
		q.saved.Values[id] = append(q.saved.Values[id], element.Value.(*asyncCall[T, U]).timed)
	}
	if q.calls.Len() == 0 {
		q.saved.Delete(id)
	}
	return nil
}
