package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sluice-engine/sluice/connectors/kafka/internal/broker"
	"github.com/sluice-engine/sluice/dataflow"
)

// Read returns the committed records that some topics hold when the job starts,
// or those up to the address's end. Each partition is a split.
//
// Read takes the options of any source, such as [dataflow.SkipMalformed].
func Read[T any](env *dataflow.Env, uri string, decoder Decoder[T], options ...dataflow.Option) dataflow.DataSet[T] {
	s := newSource(env, uri, decoder)
	if s.end == endless {
		s.end = broker.Latest
	}
	return dataflow.Read(env, s, named("Read Kafka", options)...)
}

// ReadStream returns the committed records of some topics without end, and finds
// new partitions and matching topics as it runs. Each partition is a split, with
// its own watermark. If the address has an end, it is [Read].
func ReadStream[T any](env *dataflow.Env, uri string, decoder Decoder[T], options ...dataflow.Option) dataflow.DataStream[T] {
	s := newSource(env, uri, decoder)
	if s.end != endless {
		return Read(env, uri, decoder, options...).Stream()
	}
	return dataflow.ReadStream(env, s, named("Read Kafka", options)...)
}

func named(name string, options []dataflow.Option) []dataflow.Option {
	return append([]dataflow.Option{dataflow.Name(name)}, options...)
}

// position is a place in a partition. Checkpoints store it.
type position struct {
	Topic, TopicID string
	Partition      int32
	// Offset is that of the next message, of whose records Taken have been read.
	Offset, End int64
	Taken       int
	// Earliest is set until the first fetch, if that is to start wherever the partition does by then.
	Earliest bool
}

func (p *position) partition() broker.Partition {
	return broker.Partition{Topic: p.Topic, Number: p.Partition}
}

type source[T any] struct {
	*address
	decoder Decoder[T]
	// readers is how many are open in this process.
	readers atomic.Int32

	// The rest is the coordinator's. Ends has those of the partitions that it has heard of.
	ends      broker.Offsets
	committed broker.Offsets
	// listedIn is the latest run whose first listing is done.
	listedIn dataflow.RunID
	// first is the job's first listing, which a restart before any checkpoint must not make again.
	first *[]dataflow.Split[position]
}

func newSource[T any](env *dataflow.Env, uri string, decoder Decoder[T]) *source[T] {
	a, err := parseAddress(uri, (*address).sourceKeys)
	if decoder.open == nil {
		decoder.invalid = errors.New("a Decoder must come from kafka.Decode, Values or Records")
	}
	env.Fail(cmp.Or(err, decoder.invalid))
	a.findSecret(env)
	return &source[T]{address: a, decoder: decoder, ends: broker.Offsets{}}
}

func (s *source[T]) ListEvery() time.Duration { return s.discover }

func (s *source[T]) Splits(c *dataflow.Coordinator) (splits []dataflow.Split[position], err error) {
	if !c.Listed() && s.first != nil {
		s.listedIn = c.Run()
		return *s.first, nil
	} else if !c.Listed() && c.Run().Epoch > 1 && s.start == broker.Latest {
		c.Logger().Warn("no checkpoint has the source's offsets, so start=latest passes over what was written since the job's earlier runs began")
	}
	running, patience := s.listedIn == c.Run(), briefPatience
	if !running {
		patience = s.patienceAtStart(c.Run())
	}
	err = s.with(c, patience, func(client *broker.Client) (err error) {
		splits, err = s.list(c, client)
		return err
	})
	if running && err != nil {
		c.Logger().Warn("new partitions could not be looked for", "cause", err)
		return nil, nil
	}
	if s.listedIn = c.Run(); err == nil && !c.Listed() {
		s.first = &splits
	}
	return splits, err
}

// list returns the partitions that the job has not taken. A bounded source takes none after its first listing.
func (s *source[T]) list(c *dataflow.Coordinator, client *broker.Client) (splits []dataflow.Split[position], err error) {
	if c.Listed() && s.end != endless {
		return nil, nil
	}
	topics, err := client.Topics(s.topics)
	if err != nil {
		return nil, err
	}
	topics = slices.DeleteFunc(topics, func(t broker.Topic) bool { return !s.wants(t.Name) })
	if len(topics) == 0 && !c.Listed() {
		if s.end != endless {
			return nil, fmt.Errorf("no topic matches %s", s.pattern)
		}
		c.Logger().Warn("no topic matches yet", "pattern", s.pattern.String())
	}
	var fresh []broker.Partition
	for _, topic := range topics {
		for number := range topic.Partitions() {
			p := broker.Partition{Topic: topic.Name, Number: number}
			if input := fmt.Sprint(p, " ", topic.ID); !c.Taken(input, "") {
				start := position{Topic: topic.Name, TopicID: topic.ID, Partition: number, End: endless}
				// Live splits are read side by side, which keeps their event times together.
				fresh, splits = append(fresh, p), append(splits, dataflow.Split[position]{ID: p.String(), Input: input, Start: start, Live: c.Streaming()})
			}
		}
	}
	start := s.start
	if c.Listed() {
		start = broker.Earliest
	}
	return splits, s.place(client, start, fresh, splits)
}

// place gives the splits of some partitions their offsets.
func (s *source[T]) place(client *broker.Client, start int64, partitions []broker.Partition, splits []dataflow.Split[position]) (err error) {
	find := func(millis int64) (offsets broker.Offsets) {
		if err == nil && millis != endless {
			offsets, err = client.OffsetsAt(partitions, millis)
		}
		return offsets
	}
	// The latest are found first, so that no record falls between them and a time that has no record yet.
	latest, earliest := find(broker.Latest), find(broker.Earliest)
	ends, starts := find(s.end), broker.Offsets(nil)
	if start != fromGroup {
		starts = find(start)
	} else if err == nil {
		starts, err = client.GroupOffsets(s.group)
	}
	for i, p := range partitions {
		at := &splits[i].Start
		offset, found := starts[p]
		if at.Offset, at.Earliest = offset, start == broker.Earliest || !found && start == fromGroup; at.Earliest {
			at.Offset = earliest[p]
		} else if !found {
			at.Offset = latest[p]
		}
		if s.end != endless {
			if at.End, found = ends[p]; !found {
				at.End = latest[p]
			}
			s.ends[p], splits[i].Size = max(at.End, at.Offset), max(0, at.End-at.Offset)
		}
	}
	return err
}

// Checkpointed commits offsets to the group. A partition that has no position any more has been read to its end.
func (s *source[T]) Checkpointed(c *dataflow.Coordinator, positions []position) error {
	offsets := maps.Clone(s.ends)
	for _, at := range positions {
		if offsets[at.partition()] = at.Offset; at.End != endless {
			s.ends[at.partition()] = max(at.End, at.Offset)
		}
	}
	if s.group == "" || maps.Equal(offsets, s.committed) {
		return nil
	}
	return s.with(c, briefPatience, func(client *broker.Client) error {
		if err := client.CommitOffsets(s.group, offsets); err != nil {
			return fmt.Errorf("offsets were not committed to the group %s: %w", s.group, err)
		}
		s.committed = offsets
		return nil
	})
}
