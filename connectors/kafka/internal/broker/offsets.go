package broker

import (
	"cmp"
	"fmt"

	"github.com/segmentio/kafka-go/protocol/listoffsets"
	"github.com/segmentio/kafka-go/protocol/offsetcommit"
	"github.com/segmentio/kafka-go/protocol/offsetfetch"
)

// Two times that stand for a partition's ends. Latest is where the first open transaction starts.
const (
	Latest   = -1
	Earliest = -2
)

const readCommitted = 1

// Offsets is a place in each of some partitions.
type Offsets map[Partition]int64

// OffsetsAt finds the first record of each partition whose time, in milliseconds, is
// not before a given one. A partition that has no such record is left out.
func (c *Client) OffsetsAt(partitions []Partition, millis int64) (Offsets, error) {
	offsets := Offsets{}
	return offsets, c.retry(func() error {
		type place struct {
			leader *conn
			topic  string
		}
		wanted := map[place][]listoffsets.RequestPartition{}
		for _, p := range partitions {
			leader, _, err := c.leader(p)
			if err != nil {
				return err
			}
			at := place{leader, p.Topic}
			wanted[at] = append(wanted[at], listoffsets.RequestPartition{Partition: p.Number, CurrentLeaderEpoch: -1, Timestamp: millis})
		}
		for at, asked := range wanted {
			question := &listoffsets.Request{ReplicaID: -1, IsolationLevel: readCommitted, Topics: []listoffsets.RequestTopic{{Topic: at.topic, Partitions: asked}}}
			answer, err := call[*listoffsets.Response](at.leader, question)
			if err != nil {
				return err
			}
			for _, topic := range answer.Topics {
				for _, found := range topic.Partitions {
					if p := (Partition{topic.Topic, found.Partition}); found.ErrorCode != 0 {
						return fmt.Errorf("%v: %w", p, Code(found.ErrorCode))
					} else if found.Offset >= 0 {
						offsets[p] = found.Offset
					}
				}
			}
		}
		return nil
	})
}

// GroupOffsets returns all that a group has committed.
func (c *Client) GroupOffsets(group string) (Offsets, error) {
	offsets := Offsets{}
	return offsets, c.withCoordinator(ofGroup, group, func(coordinator *conn) error {
		answer, err := call[*offsetfetch.Response](coordinator, &offsetfetch.Request{GroupID: group})
		if err != nil {
			return err
		}
		code := answer.ErrorCode
		for _, topic := range answer.Topics {
			for _, found := range topic.Partitions {
				if code = cmp.Or(code, found.ErrorCode); found.CommittedOffset >= 0 {
					offsets[Partition{topic.Name, found.PartitionIndex}] = found.CommittedOffset
				}
			}
		}
		return errorOf(code)
	})
}

// CommitOffsets sets a group's, without joining it.
func (c *Client) CommitOffsets(group string, offsets Offsets) error {
	question, byTopic := &offsetcommit.Request{GroupID: group, GenerationID: -1}, map[string][]offsetcommit.RequestPartition{}
	for p, offset := range offsets {
		byTopic[p.Topic] = append(byTopic[p.Topic], offsetcommit.RequestPartition{PartitionIndex: p.Number, CommittedOffset: offset, CommittedLeaderEpoch: -1})
	}
	for name, partitions := range byTopic {
		question.Topics = append(question.Topics, offsetcommit.RequestTopic{Name: name, Partitions: partitions})
	}
	return c.withCoordinator(ofGroup, group, func(coordinator *conn) error {
		answer, err := call[*offsetcommit.Response](coordinator, question)
		for i := 0; err == nil && i < len(answer.Topics); i++ {
			for _, result := range answer.Topics[i].Partitions {
				err = cmp.Or(err, errorOf(result.ErrorCode))
			}
		}
		return err
	})
}
