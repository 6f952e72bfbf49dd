package kafka

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/connectors/kafka/internal/batch"
	"github.com/sluice-engine/sluice/connectors/kafka/internal/broker"
	"github.com/sluice-engine/sluice/dataflow"
)

const (
	lostOffsetsCounter    = "lost offsets skipped"
	lostPartitionsCounter = "deleted partitions skipped"
	skipAdvice            = "skip-lost=true in the address goes on without them"
	blockedAfter          = 5 * time.Second
	// fetchedAtOnce is the bytes that the readers of a source in one process share.
	fetchedAtOnce, minFetch, maxFetch = 32 << 20, 16 << 10, 1 << 20
)

// reader reads one partition.
type reader[T any] struct {
	*source[T]
	subtask *dataflow.Subtask
	at      position
	fetcher broker.Fetcher
	decode  func([]T, *Message) ([]T, error)

	// fetched is nil once it has all been read.
	fetched *batch.Reader
	stored  batch.Record
	message Message
	// surplus is the records of the message at the position that had no room yet.
	surplus []T
	// behind is its part of the subtask's backlog.
	behind int64

	// flowedAt is when a fetch was last not blocked, and unstall is set while that is long ago.
	flowedAt time.Time
	unstall  func()
}

func (s *source[T]) Open(subtask *dataflow.Subtask, at position) (dataflow.Reader[T, position], error) {
	if !s.wants(at.Topic) {
		subtask.Logger().Warn("the address no longer has a topic of the checkpoint, so it is not read, now or if it is named again", "split", at.partition().String(), "offset", at.Offset)
		at.End = at.Offset
	}
	client, err := s.connectFrom(subtask.Context(), subtask, s.patience)
	if err != nil {
		return nil, err
	}
	s.readers.Add(1)
	return &reader[T]{
		source: s, subtask: subtask, at: at, decode: s.decoder.open(subtask), message: Message{Topic: at.Topic, Partition: at.Partition},
		fetcher: broker.Fetcher{Client: client, Partition: at.partition(), TopicID: at.TopicID},
	}, nil
}

func (r *reader[T]) Position() position { return r.at }

func (r *reader[T]) Close() error {
	r.readers.Add(-1)
	r.subtask.Backlog(-r.behind)
	r.fetcher.Close()
	if r.unstall != nil {
		r.unstall()
	}
	return nil
}

// Read waits for one fetch at most, so it may move the position and return no record.
func (r *reader[T]) Read(dst []T) (n int, err error) {
	from := r.at.Offset
	if len(r.surplus) > 0 {
		n = r.drain(dst)
	} else if r.fetched == nil && r.at.Offset < r.at.End {
		err = r.fetch()
	}
	if n == 0 && err == nil {
		n, err = r.fill(dst)
	}
	behind := max(0, min(r.fetcher.Written, r.at.End)-r.at.Offset)
	r.subtask.Backlog(behind - r.behind)
	if r.behind = behind; r.at.End != endless {
		r.subtask.Progress(max(0, min(r.at.Offset, r.at.End)-from))
	}
	if err == nil && r.at.Offset >= r.at.End {
		err = io.EOF
	}
	return n, err
}

func (r *reader[T]) drain(dst []T) int {
	n := copy(dst, r.surplus)
	if r.surplus, r.at.Taken = r.surplus[n:], r.at.Taken+n; len(r.surplus) == 0 {
		r.at.Offset, r.at.Taken = r.at.Offset+1, 0
	}
	return n
}

func (r *reader[T]) fill(dst []T) (n int, _ error) {
	for n < len(dst) && r.fetched != nil {
		found, err := r.fetched.Next(&r.stored)
		switch offset := r.stored.Offset; {
		case err != nil:
			return n, fmt.Errorf("%v: %w", r.fetcher.Partition, err)
		case !found || offset >= r.at.End:
			r.moveTo(min(r.fetched.End(), r.at.End))
			r.fetched = nil
		case offset >= r.at.Offset:
			r.moveTo(offset)
			r.message.describe(&r.stored)
			r.message.Value = r.stored.Value
			grown, err := r.decode(dst[:n:len(dst)], &r.message)
			if err != nil {
				r.moveTo(offset + 1)
				return n, r.reject(err)
			} else if len(grown) > len(dst) || r.at.Taken > 0 || len(grown) > 0 && &grown[0] != &dst[0] {
				r.surplus = slices.Clone(grown[min(n+r.at.Taken, len(grown)):])
				return n + r.drain(dst[n:]), nil
			}
			n, r.at.Offset = len(grown), offset+1
		}
	}
	return n, nil
}

func (r *reader[T]) moveTo(offset int64) {
	if offset != r.at.Offset {
		r.at.Offset, r.at.Taken = offset, 0
	}
}

func (r *reader[T]) reject(cause error) error {
	offset, value := r.stored.Offset, r.stored.Value
	if errors.Is(cause, ErrUnavailable) {
		return fmt.Errorf("%v, offset %d: %w", r.fetcher.Partition, offset, cause)
	}
	return dataflow.Reject(cause, func() dataflow.Malformed {
		return dataflow.Malformed{Where: fmt.Sprintf("%v, offset %d", r.fetcher.Partition, offset), Reason: cause.Error(), Data: value}
	})
}

func (r *reader[T]) fetch() (err error) {
	p := r.fetcher.Partition
	r.fetcher.Size = min(max(fetchedAtOnce/r.readers.Load(), minFetch), maxFetch)
	switch r.fetched, err = r.fetcher.Fetch(r.at.Offset, r.at.End); {
	case err == nil:
		r.at.Earliest = false
		r.showBlock()
		return nil
	case errors.Is(err, broker.OffsetOutOfRange):
		return r.findGap()
	case !errors.Is(err, broker.ErrReplaced) && !errors.Is(err, broker.ErrNoTopic):
		return fmt.Errorf("%v: %w", p, err)
	case !r.skipLost:
		return dataflow.Permanent(fmt.Errorf("%v has lost its records from offset %d on: %w; %s", p, r.at.Offset, err, skipAdvice))
	}
	r.subtask.Logger().Warn("skipped the rest of a partition that was deleted", "split", p.String(), "offset", r.at.Offset)
	r.subtask.Counter(lostPartitionsCounter).Add(1)
	r.at.End = r.at.Offset
	return nil
}

// showBlock tells of another producer's transaction that has held the partition up for long.
func (r *reader[T]) showBlock() {
	switch {
	case !r.fetcher.Blocked || r.flowedAt.IsZero():
		if r.flowedAt = time.Now(); r.unstall != nil {
			r.unstall()
			r.unstall = nil
		}
	case r.unstall == nil && time.Since(r.flowedAt) > blockedAfter:
		r.unstall = r.subtask.Stall(fmt.Sprintf("%v waits for the end of a transaction that is open at offset %d", r.fetcher.Partition, r.at.Offset))
	}
}

// findGap deals with a position that is outside what its partition holds.
func (r *reader[T]) findGap() error {
	p := r.fetcher.Partition
	first, err := r.fetcher.OffsetsAt([]broker.Partition{p}, broker.Earliest)
	if err != nil {
		return err
	}
	last, err := r.fetcher.OffsetsAt([]broker.Partition{p}, broker.Latest)
	from, until, resume := r.at.Offset, min(first[p], r.at.End), first[p]
	if from > last[p] {
		from, until, resume = last[p], r.at.Offset, last[p]
	}
	loss := fmt.Sprintf("%v has lost offsets %d to %d: the job is at %d, and the partition holds %d to %d", p, from, until-1, r.at.Offset, first[p], last[p])
	switch {
	case err != nil || until <= from: // a new leader was behind for a moment
		return err
	case r.at.Earliest:
	case !r.skipLost:
		return dataflow.Permanent(fmt.Errorf("%s; %s", loss, skipAdvice))
	default:
		r.subtask.Logger().Warn(loss)
		r.subtask.Counter(lostOffsetsCounter).Add(until - from)
	}
	r.moveTo(resume)
	return nil
}
