// Package batch reads and writes Kafka's record batches of format 2. Those of
// kafka-go have no producer id, and lose the last offset of a compacted batch.
package batch

import "hash/crc32"

// The offsets of a batch's fields.
const (
	lengthAt     = 8
	leaderAt     = 12
	magicAt      = 16
	checksumAt   = 17
	attributesAt = 21
	lastDeltaAt  = 23
	firstTimeAt  = 27
	maxTimeAt    = 35
	producerAt   = 43
	epochAt      = 51
	sequenceAt   = 53
	countAt      = 57
	headSize     = 61
)

const magic = 2

// The bits of a batch's attributes.
const (
	compressionBits = 0b111
	appendTimeBit   = 1 << 3
	inTransaction   = 1 << 4
	controlBit      = 1 << 5
)

// Header is one of a record's.
type Header struct {
	Key   string
	Value []byte
}

// Record is one of a batch's. Nil is Kafka's null.
type Record struct {
	Offset, Millis int64
	Key, Value     []byte
	Headers        []Header
}

func checksum(batch []byte) uint32 {
	return crc32.Checksum(batch[attributesAt:], crc32.MakeTable(crc32.Castagnoli))
}
