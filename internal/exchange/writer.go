package exchange

import (
	"slices"

	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// writer cuts a producer's records into messages for its consumers.
type writer[T any] struct {
	*edge[T]
	settings  Settings
	outlets   []Outlet
	batchSize int
	// lanes has a partial batch for each outlet, or one for all when broadcasting.
	lanes     []lane[T]
	route     Route[T]
	consumers []int32
	turn      int
	frame     []byte
	// watermark is held back until a Flush, so that it does not cut batches short.
	watermark, sentWatermark int64
}

type lane[T any] struct {
	*buffer[T]
	// size is an estimate of the bytes in the buffer.
	size int
}

func (e *edge[T]) Writer(producer *task.Context, settings Settings, outlets []Outlet) task.Instance {
	w := &writer[T]{
		edge: e, settings: settings, outlets: outlets, batchSize: producer.Task.BatchSize,
		lanes: make([]lane[T], len(outlets)), turn: producer.Subtask() % len(outlets),
		watermark: eventtime.None, sentWatermark: eventtime.None,
	}
	switch {
	case settings.Partitioning == graph.Broadcast:
		w.lanes = w.lanes[:1]
	case len(outlets) == 1:
	case settings.Partitioning == graph.Hash:
		w.route = e.newRoute(len(outlets))
	case settings.Partitioning == graph.Rebalance:
		w.route = w.inTurn
	}
	for i := range w.lanes {
		w.lanes[i].buffer = e.newBuffer()
	}
	return task.Operator[T]{Push: w.push, Handle: w.handle}.Instance()
}

func (w *writer[T]) inTurn(_ []T, consumers []int32) {
	for i := range consumers {
		consumers[i] = int32(w.turn)
		if w.turn++; w.turn == len(w.lanes) {
			w.turn = 0
		}
	}
}

func (w *writer[T]) push(batch task.Batch[T]) error {
	if !w.settings.Timed {
		batch.Times = nil
	}
	// A record behind the watermark must not overtake it, or it would not be late.
	if w.watermark > w.sentWatermark && batch.Times != nil && slices.Min(batch.Times) <= w.watermark {
		if err := w.flush(); err != nil {
			return err
		}
	}
	size := w.codec.Size(batch.Records)/len(batch.Records) + 1
	if w.route != nil {
		w.consumers = task.Resize(w.consumers, len(batch.Records))
		w.route(batch.Records, w.consumers)
		return w.scatter(batch, size)
	}
	for l := &w.lanes[0]; len(batch.Records) > 0; {
		n := min(len(batch.Records), w.batchSize-len(l.records), (task.MaxBatchBytes-l.size)/size+1)
		part := batch.Slice(0, n)
		l.records, l.times, l.size = append(l.records, part.Records...), append(l.times, part.Times...), l.size+n*size
		if err := w.sendIfFull(0); err != nil {
			return err
		}
		batch = batch.Slice(n, len(batch.Records))
	}
	return nil
}

func (w *writer[T]) scatter(batch task.Batch[T], size int) error {
	for i, consumer := range w.consumers {
		l := &w.lanes[consumer]
		l.records, l.size = append(l.records, batch.Records[i]), l.size+size
		if batch.Times != nil {
			l.times = append(l.times, batch.Times[i])
		}
		if len(l.records) >= w.batchSize || l.size >= task.MaxBatchBytes {
			if err := w.send(int(consumer)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer[T]) sendIfFull(index int) error {
	if l := &w.lanes[index]; len(l.records) < w.batchSize && l.size < task.MaxBatchBytes {
		return nil
	}
	return w.send(index)
}

func (w *writer[T]) send(index int) error {
	l := &w.lanes[index]
	if len(l.records) == 0 {
		return nil
	}
	message := Message{size: l.size + 8*len(l.times)}
	if w.encodes(w.settings) {
		var err error
		if w.frame, err = w.encode(w.frame[:0], l.buffer); err != nil {
			return err
		}
		message.frame, message.size = slices.Clone(w.frame), len(w.frame)
		l.reset()
	} else {
		message.typed, l.buffer = l.buffer, w.newBuffer()
		l.records = slices.Grow(l.records, len(message.typed.(*buffer[T]).records))
	}
	l.size = 0
	if w.settings.Partitioning == graph.Broadcast {
		return w.sendToAll(message)
	}
	return w.outlets[index].Send(message)
}

func (w *writer[T]) sendToAll(message Message) error {
	for _, outlet := range w.outlets {
		if err := outlet.Send(message); err != nil {
			return err
		}
		message.size = 0 // the outlets share the records
	}
	return nil
}

func (w *writer[T]) flush() error {
	for i := range w.lanes {
		if err := w.send(i); err != nil {
			return err
		}
	}
	if w.watermark == w.sentWatermark {
		return nil
	}
	w.sentWatermark = w.watermark
	return w.sendToAll(Message{Event: task.Event{Kind: task.Watermark, Value: w.watermark}})
}

func (w *writer[T]) handle(event task.Event) error {
	switch event.Kind {
	case task.Watermark:
		if w.settings.Timed {
			w.watermark = event.Value
		}
	case task.Flush:
		return w.flush()
	case task.Barrier, task.End:
		if err := w.flush(); err != nil {
			return err
		}
		return w.sendToAll(Message{Event: event})
	}
	return nil
}
