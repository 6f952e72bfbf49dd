package broker

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/segmentio/kafka-go/protocol/metadata"
)

// spreadTime is how long a broker may take to hear of a new topic.
const spreadTime = time.Second

// ErrNoTopic is the cause of the error for a topic that does not exist.
var ErrNoTopic = errors.New("does not exist")

// Topic is what the cluster says of one.
type Topic struct {
	Name string
	// ID differs for a topic that is deleted and created again. It is "" before Kafka 2.8.
	ID string
	// leaders has the broker of each partition, or -1.
	leaders []int32
}

// Partitions is how many it has.
func (t Topic) Partitions() int32 { return int32(len(t.leaders)) }

// Partition is one of a topic's.
type Partition struct {
	Topic  string
	Number int32
}

func (p Partition) String() string { return fmt.Sprintf("partition %d of %s", p.Number, p.Topic) }

// Topics describes some topics or, for nil, all but Kafka's own, in order of name.
func (c *Client) Topics(names []string) (topics []Topic, err error) {
	var missingSince time.Time
	err = c.retry(func() error {
		if topics, err = c.describe(names); !errors.Is(err, ErrNoTopic) {
			return err
		} else if missingSince = cmp.Or(missingSince, time.Now()); time.Since(missingSince) < spreadTime {
			return outage{err}
		}
		return err
	})
	return topics, err
}

func (c *Client) describe(names []string) (topics []Topic, err error) {
	asked, err := c.anyBroker()
	if err != nil {
		return nil, err
	}
	answer, err := call[*metadata.Response](asked, &metadata.Request{TopicNames: names})
	if err != nil {
		return nil, err
	}
	c.known = map[int32]string{}
	for _, b := range answer.Brokers {
		c.known[b.NodeID] = addressOf(b.Host, b.Port)
	}
	c.Brokers.learn(slices.Sorted(maps.Values(c.known)))
	ids, err := topicIDs(asked, names)
	if err != nil {
		return nil, err
	}
	for _, described := range answer.Topics {
		id, hasID := ids[described.Name]
		switch err := errorOf(described.ErrorCode); {
		case names == nil && (described.IsInternal || err != nil || ids != nil && !hasID):
			continue
		case errors.Is(err, UnknownTopicOrPartition) || err == nil && ids != nil && !hasID:
			return nil, fmt.Errorf("the topic %s %w at %s", described.Name, ErrNoTopic, asked.address)
		case err != nil:
			return nil, fmt.Errorf("the topic %s: %w", described.Name, err)
		}
		topic := Topic{Name: described.Name, ID: id}
		slices.SortFunc(described.Partitions, func(a, b metadata.ResponsePartition) int { return cmp.Compare(a.PartitionIndex, b.PartitionIndex) })
		for _, partition := range described.Partitions {
			topic.leaders = append(topic.leaders, partition.LeaderID)
		}
		topics, c.topics[topic.Name] = append(topics, topic), topic
	}
	slices.SortFunc(topics, func(a, b Topic) int { return cmp.Compare(a.Name, b.Name) })
	return topics, nil
}

// topicIDs is nil if the broker has none.
func topicIDs(c *conn, names []string) (map[string]string, error) {
	if !c.supports(topicIDsAPI) {
		return nil, nil
	}
	question, count := topicIDsAPI.start(), len(names)
	if names == nil {
		count = -1
	}
	question.length(count)
	for _, name := range names {
		question.int64(0).int64(0).string(name).tags()
	}
	ids := map[string]string{}
	return ids, c.ask(question.raw(0, 0, 0).tags(), func(r *response) error {
		r.int32()
		for range r.array() { // the brokers
			_, _, _, _ = r.int32(), r.string(), r.int32(), r.string()
		}
		_, _ = r.string(), r.int32()
		for range r.array() {
			if code, name, id := r.int16(), r.string(), r.take(16); code == 0 {
				ids[name] = base64.RawURLEncoding.EncodeToString(id)
			}
			r.take(1)
			for range r.array() { // the partitions
				r.take(14)
				r.skipInt32s()
				r.skipInt32s()
				r.skipInt32s()
			}
			r.int32()
		}
		return nil
	})
}

// Reach connects to the leader of each of a topic's partitions.
func (c *Client) Reach(topic Topic) error {
	return c.retry(func() (err error) {
		for number := int32(0); number < topic.Partitions() && err == nil; number++ {
			_, _, err = c.leader(Partition{topic.Name, number})
		}
		return err
	})
}

// leader returns the connection to a partition's leader, and the topic as it is now.
func (c *Client) leader(p Partition) (*conn, Topic, error) {
	if _, known := c.topics[p.Topic]; !known {
		if _, err := c.describe([]string{p.Topic}); errors.Is(err, ErrNoTopic) {
			return nil, Topic{}, outage{err} // a broker that has just started may not know it yet
		} else if err != nil {
			return nil, Topic{}, err
		}
	}
	topic := c.topics[p.Topic]
	if p.Number >= topic.Partitions() {
		return nil, topic, fmt.Errorf("%v: %w", p, UnknownTopicOrPartition)
	} else if c.known[topic.leaders[p.Number]] == "" {
		return nil, topic, fmt.Errorf("%v: %w", p, LeaderNotAvailable)
	}
	leader, err := c.at(c.known[topic.leaders[p.Number]])
	return leader, topic, err
}
