package exchange

import (
	"encoding/binary"
	"errors"
	"sync"

	"github.com/sluice-engine/sluice/internal/spill"
)

// buffer is a batch that an exchange owns.
type buffer struct {
	// records is a *[]T.
	records any
	times   []int64
	owner   *buffers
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
	return &buffer{records: b.records.newRecords(capacity), owner: b}
}

func (b *buffers) empty(used *buffer) {
	b.records.emptyRecords(used.records)
	used.times = used.times[:0]
}

// recycle takes back a buffer that nothing will read again.
func (b *buffers) recycle(used *buffer) {
	b.empty(used)
	b.spare.Put(used)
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
	pass := func(batch *buffer, channel int) error {
		if len(batch.times) == 0 {
			return push(batch.records, nil, channel)
		}
		return push(batch.records, batch.times, channel)
	}
	passFrame := func(frame []byte, channel int) error {
		if err := b.decode(frame, decoded); err != nil {
			return err
		}
		return pass(decoded, channel)
	}
	var read spill.Buffer
	return func(message Message, channel int) error {
		switch {
		case message.spilled != nil:
			return message.spilled.eachFrame(&read, func(frame []byte) error { return passFrame(frame, channel) })
		case message.typed == nil:
			return passFrame(message.frame, channel)
		case !settings.rereads():
			defer b.recycle(message.typed)
		}
		return pass(message.typed, channel)
	}
}
