// Package exchange moves batches and events between tasks.
//
// Each producer subtask has a channel to each consumer subtask that it feeds.
// A pipelined channel is a short queue, whose length is the producer's credit:
// a full one makes it wait. A blocking channel is a list in a Store, complete
// before its consumer starts. Either way a Writer fills it and a Gate reads it,
// and a message holds its records either typed or encoded.
package exchange

import (
	"encoding/binary"
	"errors"
	"sync"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// Message is one batch or one event.
type Message struct {
	Event task.Event
	// typed is a *buffer[T], if the batch is not in frame.
	typed any
	frame []byte
	size  int
}

// Outlet is a producer's end of a channel.
type Outlet interface {
	Send(Message) error
}

// Inlet is a consumer's end of a channel.
type Inlet interface {
	// Poll returns the next message if there is one now.
	Poll() (Message, bool)
}

// Route picks the consumer of each record, for a hash edge.
type Route[T any] func(records []T, consumers []int32)

// Edge is the typed code of a graph edge.
type Edge interface {
	// Writer returns the operator that feeds the outlets, one for each consumer.
	Writer(producer *task.Context, settings Settings, outlets []Outlet) task.Instance
	// Receiver returns what passes a message's batch to an input of a chain's head.
	Receiver(consumer *task.Context, settings Settings, input int) Receiver
	// Side returns a task.Side that reads blocking inlets.
	Side(settings Settings, inlets func() []Inlet) any
}

// Receiver takes a message that holds a batch, and the channel it came on.
type Receiver func(message Message, channel int) error

// Settings are what the plan and the job say about an edge.
type Settings struct {
	Partitioning graph.Partitioning
	Blocking     bool
	// Timed is set if times and watermarks cross the edge.
	Timed bool
	// ReadOnly is set if the consumer leaves records as they are.
	ReadOnly bool
	// Wire encodes every batch, as a network would need.
	Wire bool
}

// NewEdge returns the code of an edge. For a hash edge, newRoute makes one
// producer's Route to so many consumers.
func NewEdge[T any](records *codec.Codec[T], newRoute func(consumers int) Route[T]) Edge {
	return &edge[T]{codec: records, newRoute: newRoute}
}

type edge[T any] struct {
	codec    *codec.Codec[T]
	newRoute func(consumers int) Route[T]
	spare    sync.Pool
}

type buffer[T any] struct {
	records []T
	times   []int64
}

func (b *buffer[T]) batch(split int) task.Batch[T] {
	batch := task.Batch[T]{Records: b.records, Split: split}
	if len(b.times) > 0 {
		batch.Times = b.times
	}
	return batch
}

func (e *edge[T]) newBuffer() *buffer[T] {
	if b, ok := e.spare.Get().(*buffer[T]); ok {
		return b
	}
	return new(buffer[T])
}

func (b *buffer[T]) reset() {
	clear(b.records)
	b.records, b.times = b.records[:0], b.times[:0]
}

// encodes reports whether batches must be encoded: where several readers could
// see each other's changes, and where kept strings would pin the blocks they
// were cut from.
func (e *edge[T]) encodes(s Settings) bool {
	reread := s.Blocking || s.Partitioning == graph.Broadcast
	return s.Wire || reread && e.codec.Mutable() && !s.ReadOnly || s.Blocking && e.codec.HasStrings()
}

// encode appends a frame: the records, then each time as a step from the last.
func (e *edge[T]) encode(dst []byte, b *buffer[T]) ([]byte, error) {
	dst, err := e.codec.AppendBatch(dst, b.records)
	var last int64
	for _, time := range b.times {
		dst, last = binary.AppendVarint(dst, time-last), time
	}
	return dst, err
}

func (e *edge[T]) decode(frame []byte, b *buffer[T]) (err error) {
	b.reset()
	if b.records, frame, err = e.codec.DecodeBatch(b.records, frame); err != nil {
		return err
	}
	for last := int64(0); len(frame) > 0; {
		step, n := binary.Varint(frame)
		if n <= 0 {
			break
		}
		last, frame = last+step, frame[n:]
		b.times = append(b.times, last)
	}
	if len(frame) > 0 || len(b.times) > 0 && len(b.times) != len(b.records) {
		return errors.New("a batch's times are damaged")
	}
	return nil
}

func (e *edge[T]) Receiver(consumer *task.Context, settings Settings, input int) Receiver {
	return e.receiver(settings, task.Entry[T](consumer, input))
}

func (e *edge[T]) receiver(settings Settings, push func(task.Batch[T]) error) Receiver {
	var decoded buffer[T]
	return func(message Message, channel int) error {
		if message.typed == nil {
			if err := e.decode(message.frame, &decoded); err != nil {
				return err
			}
			return push(decoded.batch(channel))
		}
		b := message.typed.(*buffer[T])
		err := push(b.batch(channel))
		if !settings.Blocking && settings.Partitioning != graph.Broadcast {
			b.reset()
			e.spare.Put(b)
		}
		return err
	}
}

func (e *edge[T]) Side(settings Settings, inlets func() []Inlet) any {
	return task.Side[T](func(consume func(task.Batch[T]) error) error {
		receive := e.receiver(settings, consume)
		for _, inlet := range inlets() {
			for message, _ := inlet.Poll(); message.Event.Kind != task.End; message, _ = inlet.Poll() {
				if err := receive(message, 0); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
