package kafka

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/sluice-engine/sluice/connectors/kafka/internal/batch"
	"github.com/sluice-engine/sluice/connectors/kafka/internal/broker"
	"github.com/sluice-engine/sluice/dataflow"
)

// keptMemory is what a topic's partitions may keep between two batches, in equal shares.
const keptMemory = 4 * maxGathered

// sender writes batches as one producer, which with transactions is another for each.
type sender struct {
	*address
	client *broker.Client
	// pool is nil if there are no transactions.
	pool *idPool

	producer broker.Producer
	// sequences has the next for each partition that the producer has written to. It is nil if there is no producer.
	sequences map[int32]int32
	records   int64
}

// begin gets a producer, unless there is one. No transaction is open until it writes.
func (s *sender) begin() (err error) {
	if s.sequences != nil {
		return nil
	}
	var id string
	if s.pool != nil {
		id, err = s.pool.take(s.client.IsCommitted)
	}
	if err == nil {
		s.producer, err = s.client.NewProducer(id, s.transactionTimeout)
	}
	if err == nil {
		s.sequences = map[int32]int32{}
	}
	return err
}

// send writes and empties the batch of each partition.
func (s *sender) send(batches []batch.Builder) error {
	if err := s.begin(); err != nil {
		return err
	}
	var joining []int32
	sealed := map[int32][]byte{}
	for number := range int32(len(batches)) {
		b := &batches[number]
		if b.Count() == 0 {
			continue
		}
		sequence, joined := s.sequences[number]
		if !joined && s.pool != nil {
			joining = append(joining, number)
		}
		var err error
		if sealed[number], err = b.Seal(batch.Stamp{Producer: s.producer.ID, Epoch: s.producer.Epoch, Sequence: sequence, Transactional: s.pool != nil}, s.compression); err != nil {
			return err
		}
		s.sequences[number], s.records = (sequence+b.Count())&math.MaxInt32, s.records+int64(b.Count())
		if b.Size() > keptMemory/len(batches) {
			*b = batch.Builder{}
		}
		b.Reset()
	}
	if joining != nil {
		if err := s.client.AddPartitions(s.producer, s.topics[0], joining); err != nil {
			return s.explain(err)
		}
	}
	return s.explain(s.client.Produce(s.producer.TransactionalID, s.topics[0], sealed))
}

func (s *sender) explain(err error) error {
	switch {
	case errors.Is(err, broker.MessageTooLarge):
		return dataflow.Permanent(fmt.Errorf("%w; raise the topic's max.message.bytes or, unless one record is that large, lower batch-size in the address", err))
	case isAborted(err):
		return fmt.Errorf("the open transaction was aborted, as it is after the transaction-timeout of %v: %w", s.transactionTimeout, err)
	}
	return err
}

func isAborted(err error) bool {
	code, _ := errors.AsType[broker.Code](err)
	return code == broker.InvalidProducerEpoch || code == broker.ProducerFenced || code == broker.InvalidTransactionState || code == broker.InvalidProducerIDMapping
}

// handOver leaves the open transaction to the coordinator.
func (s *sender) handOver() transaction {
	open := transaction{ID: s.producer.TransactionalID, Producer: s.producer.ID, Epoch: s.producer.Epoch, Topic: s.topics[0], Records: s.records}
	s.sequences, s.records = nil, 0
	return open
}

// close aborts a transaction that was not handed over. If that fails, the coordinator or the next run does it.
func (s *sender) close() {
	s.client.Close()
	if s.pool != nil && s.records > 0 {
		config := s.client.Config
		config.Patience = time.Second
		last := broker.New(context.Background(), config)
		defer last.Close()
		_ = last.End(s.producer, false)
	}
}
