package exchange

import (
	"encoding/binary"
	"errors"
	"sync"
)

// buffer is a batch that an exchange owns.
type buffer struct {
	// records is a *[]T.
	records any
	times   []int64
}

// buffers makes, encodes and recycles an edge's buffers.
type buffers struct {
	records recordOps
	spare   sync.Pool
}

// recordOps is what must know the type of a buffer's records. It is kept small,
// because it is compiled again for each type of each job.
type recordOps interface {
	newRecords(capacity int) any
	emptyRecords(records any)
	appendRecords(dst []byte, records any) ([]byte, error)
	decodeRecords(src []byte, records any) (n int, rest []byte, err error)
}

func (b *buffers) get(capacity int) *buffer {
	if spare, ok := b.spare.Get().(*buffer); ok {
		return spare
	}
	return &buffer{records: b.records.newRecords(capacity)}
}

func (b *buffers) empty(used *buffer) {
	b.records.emptyRecords(used.records)
	used.times = used.times[:0]
}

// encode appends a frame: the records, then each time as a step from the last.
func (b *buffers) encode(dst []byte, from *buffer) ([]byte, error) {
	dst, err := b.records.appendRecords(dst, from.records)
	var last int64
	for _, time := range from.times {
		dst, last = binary.AppendVarint(dst, time-last), time
	}
	return dst, err
}

func (b *buffers) decode(frame []byte, into *buffer) error {
	b.empty(into)
	records, frame, err := b.records.decodeRecords(frame, into.records)
	if err != nil {
		return err
	}
	for last := int64(0); len(frame) > 0; {
		step, n := binary.Varint(frame)
		if n <= 0 {
			break
		}
		last, frame = last+step, frame[n:]
		into.times = append(into.times, last)
	}
	if len(frame) > 0 || len(into.times) > 0 && len(into.times) != records {
		return errors.New("a batch's times are damaged")
	}
	return nil
}

// receiver passes on each message's records, with their times or nil.
func (b *buffers) receiver(settings Settings, push func(records any, times []int64, channel int) error) Receiver {
	decoded := &buffer{records: b.records.newRecords(0)}
	return func(message Message, channel int) error {
		batch := message.typed
		if batch == nil {
			if err := b.decode(message.frame, decoded); err != nil {
				return err
			}
			batch = decoded
		} else if !settings.rereads() {
			defer b.spare.Put(batch)
			defer b.empty(batch)
		}
		if len(batch.times) == 0 {
			return push(batch.records, nil, channel)
		}
		return push(batch.records, batch.times, channel)
	}
}
