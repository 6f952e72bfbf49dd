package operators

import (
	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/hashtable"
	"github.com/sluice-engine/sluice/internal/state"
	"github.com/sluice-engine/sluice/internal/task"
)

// runner is one subtask of a process function.
type runner[K, T, O any] struct {
	Context[K, O]
	keyed[K, T]
	processor Processor[K, T, O]
	packer    *hashtable.Keys[K]
	detacher  detacher[T]
	clock     *clock
	// waiting holds records for time order in streaming mode, and sorter in batch mode.
	waiting *state.Table[[]T]
	sorter  *timeSorter[K, T]

	// latest is the furthest that records and watermarks have brought event time.
	latest        int64
	keys, dueKeys []K
	duePacker     *hashtable.Keys[K]
	due           [dueAtOnce]int32
	lists         [dueAtOnce][]T
	// handled counts records and timers since the store last settled.
	handled int
}

func (r *runner[K, T, O]) start() {
	r.latest, r.duePacker = eventtime.None, hashtable.NewKeys(r.encoding)
	r.clock = newClock(r.state.c, r.soonestByClock, func(upTo int64) error {
		if err := r.advanceClock(upTo); err != nil {
			return err
		}
		return r.catchUp(r.state.watermark)
	})
	if !r.state.c.Node.Streaming {
		r.sorter = newTimeSorter(r.state.c, r.keyed)
	}
}

func (r *runner[K, T, O]) push(batch task.Batch[T]) error {
	if r.sorter != nil {
		return r.sorter.add(batch)
	}
	records, err := r.detacher.detach(batch.Records)
	if err != nil {
		return err
	}
	r.keys = r.keysOf(records, r.keys)
	untimed := r.present()
	keys := r.packer.Pack(r.keys)
	r.state.c.Store().Prefetch(keys)
	r.state.c.Store().Offered(r.flow.Codec().Size(records))
	for i, packed := range keys {
		at := untimed
		if batch.Times != nil {
			at = batch.Times[i]
		}
		if r.waiting != nil && batch.Times != nil && at > r.state.watermark {
			err = r.hold(packed, at, records[i])
		} else {
			err = r.onRecord(r.keys[i], packed, at, &records[i])
		}
		if err != nil {
			return err
		}
	}
	return r.catchUp(r.state.watermark)
}

// present is the time of what has no event time of its own.
func (r *runner[K, T, O]) present() int64 {
	if !r.state.timed {
		return r.clock.now()
	}
	if r.state.ended() {
		return max(r.latest, -eventtime.Max)
	}
	return max(r.state.watermark+1, -eventtime.Max)
}

func (r *runner[K, T, O]) hold(packed string, at int64, record T) error {
	id, _, err := r.waiting.Put(packed, at)
	if err == nil {
		r.waiting.Values[id] = append(r.waiting.Values[id], record)
	}
	return err
}

func (r *runner[K, T, O]) onRecord(key K, packed string, at int64, record *T) error {
	r.Context.key, r.latest = key, max(r.latest, at)
	r.state.enter(packed, at)
	return r.processor.OnRecord(&r.Context, *record)
}

// catchUp fires the timers that a watermark has passed, and ends a piece of work.
func (r *runner[K, T, O]) catchUp(watermark int64) error {
	if err := r.advance(watermark); err != nil {
		return err
	}
	r.clock.set()
	return r.settle()
}

func (r *runner[K, T, O]) settleNowAndThen() error {
	if r.handled < 4*dueAtOnce {
		return nil
	}
	return r.settle()
}

func (r *runner[K, T, O]) settle() error {
	r.handled = 0
	for _, flush := range r.state.flushers {
		if err := flush(); err != nil {
			return err
		}
	}
	if err := r.state.c.Store().Settle(); err != nil {
		return err
	}
	return r.state.c.Task.Context().Err()
}

func (r *runner[K, T, O]) handle(event task.Event) (err error) {
	switch {
	case event.Kind == task.Watermark:
		err = r.catchUp(event.Value)
	case event.Kind == task.End && r.sorter != nil:
		err = r.runSorted()
	case event.Kind == task.End:
		err = r.end()
	}
	if err == nil && event.Kind == task.End {
		err = r.settle()
	}
	if err != nil {
		return err
	}
	return r.state.c.Forward(event)
}

// runSorted runs each key from its first record to its end.
func (r *runner[K, T, O]) runSorted() error {
	return r.sorter.each(func(key K, packed string, at int64, record T, first bool) error {
		if first {
			r.state.watermark, r.latest = eventtime.None, eventtime.None
		}
		if at == eventtime.None {
			at = r.present()
		} else if err := r.advance(at - 1); err != nil {
			return err
		}
		r.handled++
		if err := r.settleNowAndThen(); err != nil {
			return err
		}
		return r.onRecord(key, packed, at, &record)
	}, r.end)
}
