package broker

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/sluice-engine/sluice/connectors/kafka/internal/batch"
)

const (
	fetchWait = 500 * time.Millisecond
	// recheckAfter is the pause between fetches in which a topic could be replaced and refilled unnoticed.
	recheckAfter = 5 * time.Second
	// doubtAfter is how long a leader may have nothing new until another broker is
	// asked who leads. One that is cut off from its cluster never learns that it does not.
	doubtAfter = time.Minute
)

// ErrReplaced says that a topic has been deleted and created again.
var ErrReplaced = errors.New("the topic was deleted and created again")

// Fetcher reads one partition, with a Client of its own. It asks for the next
// records while its caller works on the last.
type Fetcher struct {
	*Client
	Partition
	// TopicID is what the topic's must still be.
	TopicID string
	// Size is the most bytes of a fetch, unless its first batch has more.
	Size int32
	// Blocked says that the last fetch had nothing, since a transaction is open at its offset.
	Blocked bool
	// Written is the offset of the partition's next record, as of the last fetch.
	Written int64

	// asking is the connection that owes an answer for the offset asked.
	asking  *conn
	asked   int64
	askedAt time.Time
	// trustedAt is when the leader was last looked up for doubt, or asked for a new offset.
	trustedAt time.Time
}

// Fetch returns the committed records from an offset on, or none after a short
// wait. It reads ahead unless that would be past the offset until.
func (f *Fetcher) Fetch(offset, until int64) (records *batch.Reader, err error) {
	if f.asking != nil && f.asked != offset {
		f.Close()
	}
	err = f.retry(func() (err error) {
		if f.asking == nil || f.conns[f.asking.address] != f.asking {
			if err := f.ask(offset); err != nil {
				return err
			}
		}
		from := f.asking
		f.asking = nil
		return from.receive(fetchAPI, func(r *response) error {
			records, err = f.decode(r, offset)
			return err
		})
	})
	if errors.Is(err, OffsetOutOfRange) {
		// That is also what a topic that has been replaced says.
		err = cmp.Or(f.retry(func() error { _, err := f.findLeader(); return err }), err)
	} else if err == nil && records.End() > offset && records.End() < until && f.ask(records.End()) != nil {
		f.Close() // the next Fetch tries again
	}
	return records, err
}

func (f *Fetcher) findLeader() (*conn, error) {
	leader, topic, err := f.leader(f.Partition)
	if topic.ID != f.TopicID && topic.ID != "" && f.TopicID != "" {
		return nil, ErrReplaced
	}
	return leader, err
}

func (f *Fetcher) ask(offset int64) error {
	if offset != f.asked {
		f.trustedAt = time.Now()
	} else if time.Since(f.trustedAt) > doubtAfter {
		f.trustedAt = time.Now()
		f.Close()
	}
	if time.Since(f.askedAt) > recheckAfter {
		clear(f.topics)
	}
	leader, err := f.findLeader()
	if err != nil {
		return err
	}
	for address, other := range f.conns {
		if other != leader {
			other.close()
			delete(f.conns, address)
		}
	}
	wait := min(fetchWait, leader.timeout/2)
	question := fetchAPI.start().int32(-1).int32(int32(wait.Milliseconds())).int32(1).int32(f.Size).raw(readCommitted).int32(0).int32(-1)
	question.length(1).string(f.Topic).length(1).int32(f.Number).int32(-1).int64(offset).int64(-1).int32(f.Size)
	if err := leader.send(question.length(0)); err != nil {
		return err
	}
	f.asking, f.asked, f.askedAt = leader, offset, time.Now()
	return nil
}

func (f *Fetcher) decode(r *response, offset int64) (*batch.Reader, error) {
	var records []byte
	var aborted []batch.Aborted
	_, code, _ := r.int32(), r.int16(), r.int32()
	for range r.array() {
		r.string()
		for range r.array() {
			r.int32()
			code = cmp.Or(code, r.int16())
			written, stable, _ := r.int64(), r.int64(), r.int64()
			f.Written, f.Blocked = written, stable <= offset && stable < written
			for range r.array() {
				aborted = append(aborted, batch.Aborted{Producer: r.int64(), FirstOffset: r.int64()})
			}
			records = r.take(r.length())
		}
	}
	if code != 0 {
		return nil, fmt.Errorf("fetching failed: %w", Code(code))
	}
	return batch.NewReader(records, offset, aborted)
}
