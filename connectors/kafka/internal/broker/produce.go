package broker

import (
	"cmp"
	"fmt"
	"maps"
)

// allReplicas has a leader answer only once every replica in sync has a batch.
const allReplicas = -1

// Produce writes a batch to each of some partitions of a topic, to all their leaders at once.
// A batch is sent until it is acknowledged, and its stamp keeps it from being written twice.
func (c *Client) Produce(transactionalID, topic string, batches map[int32][]byte) error {
	left := maps.Clone(batches)
	return c.retry(func() (failure error) {
		byLeader := map[*conn][]int32{}
		for number := range left {
			leader, _, err := c.leader(Partition{topic, number})
			if err != nil {
				return err
			}
			byLeader[leader] = append(byLeader[leader], number)
		}
		for leader, numbers := range byLeader {
			question := produceAPI.start()
			if transactionalID == "" {
				question.int16(-1)
			} else {
				question.string(transactionalID)
			}
			question.int16(allReplicas).int32(int32(leader.timeout.Milliseconds() * 2 / 3)).length(1).string(topic).length(len(numbers))
			var parts [][]byte
			for _, number := range numbers {
				parts = append(parts, new(request).int32(number).length(len(left[number])).encoded, left[number])
			}
			if err := leader.send(question, parts...); err != nil {
				return err
			}
		}
		for leader := range byLeader {
			failure = cmp.Or(failure, leader.receive(produceAPI, func(r *response) error { return acknowledge(r, left) }))
		}
		if failure == nil && len(left) > 0 {
			return errMalformed
		}
		return failure
	})
}

// acknowledge takes out the batches that have been written.
func acknowledge(r *response, left map[int32][]byte) (failure error) {
	for range r.array() {
		topic := r.string()
		for range r.array() {
			number, code, words := r.int32(), r.int16(), ""
			r.take(24) // the offset, the time and the log's start
			for range r.array() {
				_, words = r.int32(), r.string()
			}
			if words = cmp.Or(r.string(), words); r.err == nil && (code == 0 || Code(code) == DuplicateSequence) {
				delete(left, number)
			} else if failure == nil {
				failure = fmt.Errorf("%v did not take a batch of %d bytes: %w", Partition{topic, number}, len(left[number]), explained(code, words))
			}
		}
	}
	return failure
}
