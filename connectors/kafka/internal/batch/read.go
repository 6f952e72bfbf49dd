package batch

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/segmentio/kafka-go/compress"
)

var errMalformed = errors.New("its records are malformed")

// Aborted is a transaction that a broker says to leave out.
type Aborted struct{ Producer, FirstOffset int64 }

// Reader gives the committed records of what one fetch has returned.
type Reader struct {
	// unread is the whole batches after the current one, and end the offset after them.
	unread []byte
	end    int64
	// aborted are those not yet reached, and aborting the producers of the others.
	aborted  []Aborted
	aborting map[int64]bool

	head, records []byte
	left          int32
}

// NewReader reads from an offset on. It ignores a last batch that the broker has cut short.
func NewReader(fetched []byte, from int64, aborted []Aborted) (*Reader, error) {
	r := &Reader{end: from, aborted: aborted, aborting: map[int64]bool{}}
	slices.SortFunc(aborted, func(a, b Aborted) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	for rest := fetched; len(rest) > magicAt; {
		size := sizeOf(rest)
		if rest[magicAt] != magic {
			return nil, fmt.Errorf("the records at offset %d are in format %d, and only format 2, of Kafka 0.11 and later, is read", int64At(rest, 0), rest[magicAt])
		} else if size < headSize {
			return nil, fmt.Errorf("the batch at offset %d is damaged", int64At(rest, 0))
		}
		if size > len(rest) {
			break
		}
		r.end, rest = max(r.end, lastOffset(rest)+1), rest[size:]
		r.unread = fetched[:len(fetched)-len(rest)]
	}
	return r, nil
}

// End is the offset to fetch from next. Offsets have gaps, so it may be well past the last record.
func (r *Reader) End() int64 { return r.end }

func int64At(data []byte, at int) int64 { return int64(binary.BigEndian.Uint64(data[at:])) }
func int32At(data []byte, at int) int32 { return int32(binary.BigEndian.Uint32(data[at:])) }
func sizeOf(batch []byte) int           { return leaderAt + int(int32At(batch, lengthAt)) }
func lastOffset(batch []byte) int64     { return int64At(batch, 0) + int64(int32At(batch, lastDeltaAt)) }

// Next fills in the next record, which points into memory that never changes,
// or is false at the end. The first may lie before the offset that was asked for.
func (r *Reader) Next(record *Record) (found bool, err error) {
	for r.left == 0 && err == nil {
		if len(r.unread) == 0 {
			return false, nil
		}
		err = r.openBatch()
	}
	if err == nil {
		err = r.decode(record)
	}
	if err != nil {
		return false, fmt.Errorf("the batch at offset %d is damaged: %w", int64At(r.head, 0), err)
	}
	return true, nil
}

func (r *Reader) openBatch() (err error) {
	whole := r.unread[:sizeOf(r.unread)]
	r.head, r.records, r.unread = whole[:headSize], whole[headSize:], r.unread[len(whole):]
	if checksum(whole) != binary.BigEndian.Uint32(whole[checksumAt:]) {
		return errors.New("its checksum is wrong")
	}
	for len(r.aborted) > 0 && r.aborted[0].FirstOffset <= lastOffset(whole) {
		r.aborting[r.aborted[0].Producer], r.aborted = true, r.aborted[1:]
	}
	attributes, producer := whole[attributesAt+1], int64At(whole, producerAt)
	switch {
	case attributes&controlBit != 0:
		delete(r.aborting, producer)
	case attributes&inTransaction == 0 || !r.aborting[producer]:
		if r.left = int32At(whole, countAt); r.left < 0 {
			return errMalformed
		} else if kind := compress.Compression(attributes & compressionBits); kind != compress.None && r.left > 0 {
			r.records, err = decompress(kind, r.records)
		}
	}
	return err
}

func (r *Reader) decode(record *Record) error {
	all := fields{rest: r.records}
	own := fields{rest: all.bytes()}
	if len(own.rest) == 0 {
		return errMalformed
	}
	own.rest = own.rest[1:] // a record's attributes are unused
	record.Millis = int64At(r.head, firstTimeAt) + own.number()
	record.Offset = int64At(r.head, 0) + own.number()
	record.Key, record.Value, record.Headers = own.bytes(), own.bytes(), nil
	for headers := own.number(); headers > 0 && !own.failed; headers-- {
		record.Headers = append(record.Headers, Header{string(own.bytes()), own.bytes()})
	}
	if r.head[attributesAt+1]&appendTimeBit != 0 {
		record.Millis = int64At(r.head, maxTimeAt)
	}
	if r.records, r.left = all.rest, r.left-1; own.failed || r.left == 0 && len(r.records) > 0 {
		return errMalformed
	}
	return nil
}

type fields struct {
	rest   []byte
	failed bool
}

func (f *fields) number() int64 {
	number, size := binary.Varint(f.rest)
	if size <= 0 {
		f.failed = true
		return 0
	}
	f.rest = f.rest[size:]
	return number
}

func (f *fields) bytes() (field []byte) {
	if size := f.number(); size > int64(len(f.rest)) {
		f.failed = true
	} else if size >= 0 {
		field, f.rest = f.rest[:size:size], f.rest[size:]
	}
	return field
}
