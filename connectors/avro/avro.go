// Package avro reads and writes Avro messages in Confluent's framing: a zero byte,
// the id that a schema registry has for the writer's schema, and the record.
//
// Records are structs whose fields have avro tags, as github.com/hamba/avro takes them.
package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/hamba/avro/v2"

	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/dataflow"
)

const (
	headSize = 5
	// maxItems keeps a damaged length from taking all memory.
	maxItems = 1 << 20
	maxBytes = 64 << 20
)

// Codec turns the keys or values of Kafka's messages into records and back. It is safe
// for concurrent use. Make one with [NewCodec].
type Codec[T any] struct {
	registry *schemaRegistry
	text     string
	schema   avro.Schema
	api      avro.API
	// resolved has a resolution for each writer's id, and ids this schema's id under each subject.
	resolved, ids sync.Map
}

// resolution is how to read a writer's records, or why they cannot be.
type resolution struct {
	schema avro.Schema
	err    error
}

// NewCodec returns the Codec of T, whose schema is given as JSON. The registry is a URL,
// or "secret:NAME" for a --secret that has one with a user and a password. It does not connect.
func NewCodec[T any](env *dataflow.Env, registry, schema string) *Codec[T] {
	// Not all readers take the sizes of blocks.
	config := avro.Config{DisableBlockSizeHeader: true, MaxByteSliceSize: maxBytes, MaxSliceAllocSize: maxItems}
	c := &Codec[T]{registry: newRegistry(env, registry), text: schema, api: config.Freeze()}
	var err error
	if c.schema, err = avro.ParseWithCache(schema, "", &avro.SchemaCache{}); err != nil {
		env.Fail(fmt.Errorf("the Avro schema cannot be used: %w", err))
	}
	return c
}

// Decode reads a record of any schema that Avro's rules resolve to the Codec's.
func (c *Codec[T]) Decode(data []byte) (record T, err error) {
	if len(data) < headSize || data[0] != 0 {
		return record, errors.New("it is not in Confluent's framing, which starts with a zero byte and a schema's id")
	}
	id := int(binary.BigEndian.Uint32(data[1:]))
	schema, err := c.resolve(id)
	if err != nil {
		return record, err
	}
	// The library's Unmarshal takes a record that is cut short for a whole one.
	reader := avro.NewReader(nil, 0, avro.WithReaderConfig(c.api)).Reset(data[headSize:])
	if reader.ReadVal(schema, &record); errors.Is(reader.Error, io.EOF) || errors.Is(reader.Error, io.ErrUnexpectedEOF) {
		return record, fmt.Errorf("it ends within a record of schema %d", id)
	} else if reader.Error != nil {
		return record, fmt.Errorf("as a record of schema %d: %w", id, reader.Error)
	}
	if reader.Peek(); reader.Error == nil {
		return record, fmt.Errorf("it goes on after a record of schema %d", id)
	}
	return record, nil
}

func (c *Codec[T]) resolve(id int) (avro.Schema, error) {
	if known, ok := c.resolved.Load(id); ok {
		return known.(resolution).schema, known.(resolution).err
	}
	written, err := c.registry.schemaOf(id)
	if err != nil {
		return nil, err
	}
	var r resolution
	if r.schema, r.err = avro.NewSchemaCompatibility().Resolve(c.schema, written); r.err != nil {
		r.err = fmt.Errorf("its schema, %d, does not fit the job's: %w", id, r.err)
	}
	c.resolved.Store(id, r)
	return r.schema, r.err
}

// Encode returns a record in Confluent's framing. The first call for a subject registers
// the schema under it. The subject of a topic's values is usually TOPIC-value.
func (c *Codec[T]) Encode(subject string, record T) ([]byte, error) {
	id, known := c.ids.Load(subject)
	if !known {
		registered, err := c.registry.register(subject, c.text)
		if err != nil {
			return nil, err
		}
		id, _ = c.ids.LoadOrStore(subject, registered)
	}
	body, err := c.api.Marshal(c.schema, record)
	return append(binary.BigEndian.AppendUint32(make([]byte, 1, headSize+len(body)), uint32(id.(int))), body...), err
}

// Values decodes each message's value.
func (c *Codec[T]) Values() kafka.Decoder[T] {
	return kafka.Decode(func(m kafka.Message) (T, error) { return c.Decode(m.Value) })
}

// AsValues encodes each record as the value of a message with no key.
func (c *Codec[T]) AsValues(subject string) kafka.Encoder[T] {
	return kafka.Encode(func(record T) (m kafka.Message, err error) {
		m.Value, err = c.Encode(subject, record)
		return m, err
	})
}
