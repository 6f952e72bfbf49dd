package kafka

import (
	"time"

	"github.com/sluice-engine/sluice/connectors/kafka/internal/batch"
)

// Record is a value with all else that Kafka keeps of it.
type Record[V any] struct {
	// Key is nil if there is none. Records with one key go to one partition, the same as from Java.
	Key   []byte
	Value V
	// Tombstone is set for a null value, which deletes the key from a compacted topic.
	Tombstone bool
	Headers   []Header
	// Time is kept to the millisecond. A record that is written with none gets the present.
	Time time.Time

	// These say where a record was read, and mean nothing in one that is written.
	Topic     string
	Partition int32
	Offset    int64
}

// Message is a Record as Kafka has it. The bytes of one that was read may be kept.
type Message = Record[[]byte]

// Header is one of a Record's. Several may have the same key.
type Header struct {
	Key   string
	Value []byte
}

func withValue[V, W any](r *Record[V], value W) Record[W] {
	return Record[W]{r.Key, value, r.Tombstone, r.Headers, r.Time, r.Topic, r.Partition, r.Offset}
}

func (r *Record[V]) describe(stored *batch.Record) {
	r.Key, r.Tombstone, r.Offset, r.Headers, r.Time = stored.Key, stored.Value == nil, stored.Offset, nil, time.Time{}
	if stored.Millis >= 0 {
		r.Time = time.UnixMilli(stored.Millis).UTC()
	}
	for _, header := range stored.Headers {
		r.Headers = append(r.Headers, Header(header))
	}
}

func store(m *Message, now int64, into *batch.Record) {
	into.Key, into.Value, into.Millis, into.Headers = m.Key, m.Value, now, into.Headers[:0]
	if m.Tombstone {
		into.Value = nil
	} else if m.Value == nil {
		into.Value = []byte{}
	}
	if !m.Time.IsZero() {
		into.Millis = m.Time.UnixMilli()
	}
	for _, header := range m.Headers {
		into.Headers = append(into.Headers, batch.Header(header))
	}
}
