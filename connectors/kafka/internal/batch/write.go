package batch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/segmentio/kafka-go/compress"
)

// Builder gathers one batch. Its zero value is empty.
type Builder struct {
	encoded            []byte
	count              int32
	firstTime, maxTime int64
}

// Count is how many records it has.
func (b *Builder) Count() int32 { return b.count }

// Size is its bytes before compression.
func (b *Builder) Size() int { return len(b.encoded) }

// Reset empties it, and makes what Seal has returned invalid.
func (b *Builder) Reset() { b.encoded, b.count = b.encoded[:0], 0 }

// Add copies a record, but for its offset.
func (b *Builder) Add(r *Record) {
	if b.count == 0 {
		b.encoded, b.firstTime, b.maxTime = append(b.encoded, make([]byte, headSize)...), r.Millis, r.Millis
	}
	size := 1 + numberSize(r.Millis-b.firstTime) + numberSize(int64(b.count)) + fieldSize(len(r.Key)) + fieldSize(len(r.Value)) + numberSize(int64(len(r.Headers)))
	for _, header := range r.Headers {
		size += fieldSize(len(header.Key)) + fieldSize(len(header.Value))
	}
	out := append(binary.AppendVarint(b.encoded, int64(size)), 0)
	out = binary.AppendVarint(binary.AppendVarint(out, r.Millis-b.firstTime), int64(b.count))
	out = binary.AppendVarint(appendField(appendField(out, r.Key), r.Value), int64(len(r.Headers)))
	for _, header := range r.Headers {
		out = appendField(append(binary.AppendVarint(out, int64(len(header.Key))), header.Key...), header.Value)
	}
	b.encoded, b.count, b.maxTime = out, b.count+1, max(b.maxTime, r.Millis)
}

func numberSize(n int64) int { return (bits.Len64(uint64(n<<1^n>>63)|1) + 6) / 7 }

// fieldSize holds for a null too, whose length of -1 takes a byte as 0 does.
func fieldSize(length int) int { return numberSize(int64(length)) + length }

func appendField(out, field []byte) []byte {
	if field == nil {
		return binary.AppendVarint(out, -1)
	}
	return append(binary.AppendVarint(out, int64(len(field))), field...)
}

// Stamp is what lets a broker drop a batch that it has had already.
type Stamp struct {
	Producer      int64
	Epoch         int16
	Sequence      int32
	Transactional bool
}

// Seal returns the batch, which must have a record.
func (b *Builder) Seal(stamp Stamp, compression compress.Compression) ([]byte, error) {
	whole, attributes := b.encoded, uint16(compression)
	if compression != compress.None {
		packed := bytes.NewBuffer(make([]byte, headSize, headSize+len(whole)/2))
		packing := compression.Codec().NewWriter(packed)
		_, err := packing.Write(whole[headSize:])
		if err := errors.Join(err, packing.Close()); err != nil {
			return nil, err
		}
		whole = packed.Bytes()
	}
	if stamp.Transactional {
		attributes |= inTransaction
	}
	order := binary.BigEndian
	order.PutUint32(whole[lengthAt:], uint32(len(whole)-leaderAt))
	whole[magicAt] = magic
	order.PutUint16(whole[attributesAt:], attributes)
	order.PutUint32(whole[lastDeltaAt:], uint32(b.count-1))
	order.PutUint64(whole[firstTimeAt:], uint64(b.firstTime))
	order.PutUint64(whole[maxTimeAt:], uint64(b.maxTime))
	order.PutUint64(whole[producerAt:], uint64(stamp.Producer))
	order.PutUint16(whole[epochAt:], uint16(stamp.Epoch))
	order.PutUint32(whole[sequenceAt:], uint32(stamp.Sequence))
	order.PutUint32(whole[countAt:], uint32(b.count))
	order.PutUint32(whole[checksumAt:], checksum(whole))
	return whole, nil
}
