package exchange

import (
	"slices"

	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// minLaneSize is the least that a lane holds, however many a writer has.
const minLaneSize = 1 << 10

// writer cuts a producer's records into messages for its consumers.
type writer struct {
	buffers   *buffers
	settings  Settings
	encodes   bool
	outlets   []Outlet
	batchSize int
	// laneSize is the bytes at which a lane is sent.
	laneSize int
	// lanes has a partial batch for each outlet, or one for all when broadcasting.
	lanes []lane
	// consumers is the lane of each record of a batch, where there are several.
	consumers []int32
	turn      int
	frame     []byte
	// watermark is held back until a lane is sent, so that it does not cut batches short. All lanes have had sentWatermark.
	watermark, sentWatermark int64
}

type lane struct {
	*buffer
	// count is the number of the buffer's records, and size an estimate of their bytes.
	count, size int
	picked      []int32
	watermark   int64
}

// copier appends some of a batch's records to a buffer's: those picked, and
// those from one place up to another.
type copier func(records any, picked []int32, from, to int)

func newWriter(producer *task.Context, settings Settings, outlets []Outlet, buffers *buffers, encodes bool) *writer {
	w := &writer{
		buffers: buffers, settings: settings, encodes: encodes, outlets: outlets, batchSize: producer.Task.BatchSize,
		lanes: make([]lane, len(outlets)), turn: producer.Subtask() % len(outlets),
		watermark: eventtime.None, sentWatermark: eventtime.None,
	}
	if settings.Partitioning == graph.Broadcast {
		w.lanes = w.lanes[:1]
	}
	w.laneSize = min(task.MaxBatchBytes, max(minLaneSize, producer.Task.BufferRoom()/len(w.lanes)))
	for i := range w.lanes {
		w.lanes[i].buffer, w.lanes[i].watermark = buffers.get(0), eventtime.None
	}
	return w
}

// routes reports whether each push must follow a call of consumersOf.
func (w *writer) routes() bool {
	return w.settings.Partitioning == graph.Custom || w.settings.Partitioning == graph.Hash && len(w.lanes) > 1
}

// consumersOf returns the slice in which to put the consumer of each of n records.
func (w *writer) consumersOf(n int) []int32 {
	w.consumers = task.Resize(w.consumers, n)
	return w.consumers
}

// push takes a batch of n records that hold so many bytes.
func (w *writer) push(n, bytes int, times []int64, add copier) error {
	if !w.settings.Timed {
		times = nil
	}
	// A record behind the watermark must not overtake it, or it would not be late.
	if w.watermark > w.sentWatermark && times != nil && slices.Min(times) <= w.watermark {
		if err := w.flush(); err != nil {
			return err
		}
	}
	if len(w.lanes) == 1 {
		return w.fill(0, n, bytes/n+1, func(l *lane, from, to int) {
			if add(l.records, nil, from, to); times != nil {
				l.times = append(l.times, times[from:to]...)
			}
		})
	}
	w.pick(n)
	for index := range w.lanes {
		if err := w.fill(index, len(w.lanes[index].picked), bytes/n+1, func(l *lane, from, to int) {
			add(l.records, l.picked[from:to], 0, 0)
			if times != nil {
				l.times = appendPicked(l.times, times, l.picked[from:to])
			}
		}); err != nil {
			return err
		}
	}
	return nil
}

// pick lists each lane's records.
func (w *writer) pick(n int) {
	if !w.routes() {
		for i := range w.consumersOf(n) {
			w.consumers[i] = int32(w.turn)
			if w.turn++; w.turn == len(w.lanes) {
				w.turn = 0
			}
		}
	}
	lanes := w.lanes
	for i := range lanes {
		lanes[i].picked = lanes[i].picked[:0]
	}
	for i, consumer := range w.consumers {
		lanes[consumer].picked = append(lanes[consumer].picked, int32(i))
	}
}

// fill has add put n records of one size in a lane, and sends it whenever it is full.
func (w *writer) fill(index, n, size int, add func(l *lane, from, to int)) error {
	l := &w.lanes[index]
	for from := 0; from < n; {
		taken := min(n-from, w.batchSize-l.count, (w.laneSize-l.size)/size+1)
		add(l, from, from+taken)
		from, l.count, l.size = from+taken, l.count+taken, l.size+taken*size
		if l.count >= w.batchSize || l.size >= w.laneSize {
			if err := w.send(index); err != nil {
				return err
			}
		}
	}
	return nil
}

// send sends what a lane holds, and then the watermark, which no record still to come is behind.
func (w *writer) send(index int) (err error) {
	l := &w.lanes[index]
	if l.count > 0 {
		err = w.sendRecords(index)
	}
	if err != nil || l.watermark == w.watermark {
		return err
	}
	l.watermark = w.watermark
	return w.deliver(index, Message{Event: task.Event{Kind: task.Watermark, Value: w.watermark}})
}

func (w *writer) sendRecords(index int) (err error) {
	l := &w.lanes[index]
	message := Message{records: l.count, bytes: l.size}
	if w.settings.Blocking && len(l.times) > 0 {
		message.earliest = slices.Min(l.times)
	}
	if w.encodes {
		if w.frame, err = w.buffers.encode(w.frame[:0], l.buffer); err != nil {
			return err
		}
		message.frame = slices.Clone(w.frame)
		w.buffers.empty(l.buffer)
	} else {
		message.typed, l.buffer = l.buffer, w.buffers.get(l.count)
	}
	l.count, l.size = 0, 0
	return w.deliver(index, message)
}

func (w *writer) deliver(index int, message Message) error {
	if w.settings.Partitioning == graph.Broadcast {
		return w.sendToAll(message)
	}
	return w.outlets[index].Send(message)
}

func (w *writer) sendToAll(message Message) error {
	for _, outlet := range w.outlets {
		if err := outlet.Send(message); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) flush() error {
	for i := range w.lanes {
		if err := w.send(i); err != nil {
			return err
		}
	}
	w.sentWatermark = w.watermark
	return nil
}

func (w *writer) handle(event task.Event) error {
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
