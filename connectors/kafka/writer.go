package kafka

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/sluice-engine/sluice/connectors/kafka/internal/batch"
	"github.com/sluice-engine/sluice/connectors/kafka/internal/broker"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/task"
)

const (
	// maxGathered is the bytes, over all partitions, at which they are sent. As much again may be on its way.
	maxGathered = 4 << 20
	// stickFor is the bytes of records with no key that go to one partition before the next has its turn.
	stickFor = 64 << 10
	// recordOverhead is more than a batch's header and a record's numbers take.
	recordOverhead = 128
	recountEvery   = 10 * time.Second
)

// writer gathers a subtask's records by partition, while its sender has the last ones on their way.
type writer[T any] struct {
	encode  func(*T, *Message) error
	message Message
	stored  batch.Record

	// gathering has a batch for each partition, and spare those that the sender has or had.
	gathering, spare []batch.Builder
	gathered         int
	sticky, stuck    int
	countedAt        time.Time

	sender *sender
	// sending has the outcome of what the sender is doing, or is nil.
	sending chan error
	cancel  context.CancelFunc
}

func newWriter[T any](s *dataflow.Subtask, a *address, encoder Encoder[T], pool *idPool) (*writer[T], error) {
	ctx, cancel := context.WithCancel(s.Context())
	client, err := a.connectFrom(ctx, s, a.patience)
	w := &writer[T]{encode: encoder.open(), sender: &sender{address: a, client: client, pool: pool}, cancel: cancel}
	if err == nil {
		err = w.countPartitions()
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	w.sticky = rand.IntN(len(w.gathering))
	return w, nil
}

// countPartitions needs the sender to be idle.
func (w *writer[T]) countPartitions() error {
	topics, err := w.sender.client.Topics(w.sender.topics)
	if errors.Is(err, broker.ErrNoTopic) {
		return dataflow.Permanent(err)
	} else if err != nil {
		return err
	}
	more := make([]batch.Builder, max(0, int(topics[0].Partitions())-len(w.gathering)))
	w.gathering, w.spare, w.countedAt = append(w.gathering, more...), append(w.spare, more...), time.Now()
	return nil
}

func (w *writer[T]) Write(records []T) error {
	now := time.Now().UnixMilli()
	for i := range records {
		if err := w.encode(&records[i], &w.message); err != nil {
			return err
		}
		if store(&w.message, now, &w.stored); w.stored.Millis < 0 {
			return dataflow.Permanent(fmt.Errorf("a record's time is %v, and Kafka takes none before 1970", w.message.Time))
		}
		size := recordOverhead + len(w.stored.Key) + len(w.stored.Value)
		for _, header := range w.stored.Headers {
			size += len(header.Key) + len(header.Value) + 8
		}
		number := w.sticky
		if w.stored.Key != nil {
			number = int(partitionOf(w.stored.Key, int32(len(w.gathering))))
		} else if w.stuck += size; w.stuck >= stickFor {
			w.sticky, w.stuck = (w.sticky+1)%len(w.gathering), 0
		}
		if w.gathered >= maxGathered || w.gathering[number].Count() > 0 && w.gathering[number].Size()+size > w.sender.batchSize {
			if err := w.dispatch(); err != nil {
				return err
			}
		}
		into := &w.gathering[number]
		w.gathered -= into.Size()
		into.Add(&w.stored)
		w.gathered += into.Size()
	}
	return nil
}

// dispatch hands what has been gathered to the sender, once that is done with the last.
func (w *writer[T]) dispatch() error {
	if err := w.await(); err != nil || w.gathered == 0 {
		return err
	}
	if time.Since(w.countedAt) > recountEvery {
		if err := w.countPartitions(); err != nil {
			return err
		}
	}
	full := w.gathering
	w.gathering, w.spare, w.gathered = w.spare, full, 0
	w.meanwhile(func() error { return w.sender.send(full) })
	return nil
}

func (w *writer[T]) meanwhile(work func() error) {
	done := make(chan error, 1)
	w.sending = done
	go func() { done <- task.Guard(work) }()
}

func (w *writer[T]) await() (err error) {
	if w.sending != nil {
		err, w.sending = <-w.sending, nil
	}
	return err
}

// Flush returns once the brokers have all that was written.
func (w *writer[T]) Flush() error {
	if w.gathered > 0 {
		w.sticky, w.stuck = (w.sticky+1)%len(w.gathering), 0
	}
	if err := w.dispatch(); err != nil {
		return err
	}
	return w.await()
}

func (w *writer[T]) Prepare() ([]transaction, error) {
	if err := w.Flush(); err != nil || w.sender.records == 0 {
		return nil, err
	}
	prepared := w.sender.handOver()
	w.meanwhile(w.sender.begin)
	return []transaction{prepared}, nil
}

func (w *writer[T]) Close() error {
	w.cancel()
	_ = w.await() // whatever counts has been flushed
	w.sender.close()
	return nil
}
