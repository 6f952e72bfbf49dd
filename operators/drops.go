package operators

import (
	"sync/atomic"

	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/task"
)

// dropping is what an operator does with the records of one type that it drops.
type dropping[T any] struct {
	counter, advice string
	side            *build.Flow[T]
}

const (
	lateCounter = "late records"
	lateAdvice  = "a record came after the watermark had passed it; allow more delay, or run in batch mode"
)

func dropsOf[T any](node *build.Node, targets build.DropTargets, counter, advice string) dropping[T] {
	return dropping[T]{counter, advice, build.DropsOf[T](node, targets)}
}

// dropper is one subtask's dropping.
type dropper[T any] struct {
	dropping[T]
	c       *task.Context
	count   *atomic.Int64
	emitter *task.Emitter[T]
}

func (d dropping[T]) open(c *task.Context) *dropper[T] {
	opened := &dropper[T]{dropping: d, c: c}
	if d.side != nil {
		opened.emitter = task.NewEmitter(d.side.Output(c))
	}
	return opened
}

// drop counts a record, and logs the first, the tenth, the hundredth and so on.
func (d *dropper[T]) drop(record T, at, watermark int64) {
	if d.count == nil {
		d.count = d.c.Counter(d.counter)
	}
	count := d.count.Add(1)
	if d.emitter != nil {
		d.emitter.Emit(record)
		return
	}
	rest := count
	for rest%10 == 0 {
		rest /= 10
	}
	if rest == 1 {
		d.c.Logger().Warn(d.advice, "dropped", count, "time", timeOf(at), "watermark", timeOf(watermark))
	}
}

func (d *dropper[T]) flush() error {
	if d.emitter == nil {
		return nil
	}
	return d.emitter.Flush()
}
