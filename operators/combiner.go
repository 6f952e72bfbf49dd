package operators

import (
	"errors"

	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/state"
	"github.com/sluice-engine/sluice/internal/task"
)

const (
	maxCombinerSize = 64 << 20
	// cachedEntries is about how many entries stay in the processor's own cache.
	cachedEntries = 1 << 10
	// After each trial of so many accumulators, a combiner that has not saved a
	// fifth of its records rests for restFactor times as many records.
	trialSize  = 1 << 15
	restFactor = 16
)

// partial is an accumulator on its way through the shuffle. Its time is the last
// millisecond of its pane, or its record's if it has only one.
type partial[K, T, A any] struct {
	Key         K
	Accumulator A
	// Record is set for one that may be late, in place of Accumulator.
	Record *T
}

// combine folds records before the shuffle, and returns how to fold the
// results after it. The node that does so must be the next one added. Grid is
// nil unless the records are divided by time.
//
//go:noinline
func combine[K, T, A, R any](in keyed[K, T], config build.Config, aggregator Aggregator[T, A, R], grid grid) folding[K, partial[K, T, A], A] {
	spec := state.Spec[A]{Key: state.KeyOf(in.encoding), Values: build.CodecOf[A](in.flow.Env(), "accumulators of type"), Ordered: grid != nil}
	if grid == nil {
		in.flow = in.flow.Untimed()
	}
	_, partials := build.Step(in.flow, config.Before("partial"), config.Traits&graph.ReadOnly|graph.KeepsKeys, func(c *task.Context, out *task.Output[partial[K, T, A]]) (task.Operator[T], error) {
		m := &combiner[K, T, A]{
			folder: newFolder(c, folding[K, T, A]{in, aggregator.addBatch}, spec), c: c, out: out, emitter: task.NewEmitter(out), add: aggregator.Add,
			panes: paneFinder{grid: grid}, maxSize: min(maxCombinerSize, c.Task.Memory.Unit()/4/int64(min(c.Node.Parallelism, max(1, c.Task.Slots)))),
		}
		// Its consumer's watermark has outlived the last run, and its own must not be lower.
		c.Watermark = c.Task.RestoredWatermark(c.ID + 1)
		return task.Operator[T]{Push: m.push, Handle: m.handle}, nil
	})
	return folding[K, partial[K, T, A], A]{
		keyed[K, partial[K, T, A]]{partials, func(p partial[K, T, A]) K { return p.Key }, in.encoding, in.id},
		func(accumulators []A, ids []int32, partials []partial[K, T, A]) {
			for i, id := range ids {
				if p := &partials[i]; p.Record != nil {
					aggregator.Add(&accumulators[id], *p.Record)
				} else {
					aggregator.Merge(&accumulators[id], p.Accumulator)
				}
			}
		},
	}
}

// afterCombiner is the configuration of the node that takes a combiner's
// partials, which are not the user's records and are changed by merging.
func afterCombiner(config build.Config) build.Config {
	config.Traits &^= graph.ReadOnly
	return config
}

// combiner has no state to checkpoint: it sends on everything before a barrier,
// and the panes that a watermark closes before that watermark.
type combiner[K, T, A any] struct {
	*folder[K, T, A]
	c       *task.Context
	out     *task.Output[partial[K, T, A]]
	emitter *task.Emitter[partial[K, T, A]]
	add     func(*A, T)
	panes   paneFinder
	maxSize int64

	// taken and sent count records and accumulators since the last trial.
	taken, sent, resting int
	timely               []T
	spaces               []int64
	earliest             int64
	single               A
}

func (m *combiner[K, T, A]) push(batch task.Batch[T]) error {
	if m.resting > 0 {
		m.resting -= len(batch.Records)
		for i := range batch.Records {
			m.passBy(batch, i)
		}
		return m.emitter.Flush()
	}
	records := batch.Records
	if m.panes.grid != nil {
		records = m.divide(batch)
	}
	m.taken += len(records)
	// With no watermarks, input in time order would fill the table with dead panes.
	if m.panes.grid != nil && !m.c.Node.Streaming && m.table.Len() >= cachedEntries {
		if err := m.sendClosed(m.earliest - 1); err != nil {
			return err
		}
	}
	if _, err := m.fold(records, m.spaces); err != nil {
		return err
	}
	err := m.store.Settle()
	if _, full := errors.AsType[*memory.ExhaustedError](err); full || m.store.Size() > m.maxSize {
		if err := m.sendAll(); err != nil {
			return err
		}
		m.table.Shrink()
		return m.store.Settle()
	} else if err != nil {
		return err
	}
	return m.emitter.Flush()
}

// divide finds each record's pane, and passes by those whose pane has closed.
func (m *combiner[K, T, A]) divide(batch task.Batch[T]) []T {
	if m.spaces, m.earliest = m.panes.findAll(batch.Times, m.spaces); m.earliest > m.c.Watermark {
		return batch.Records
	}
	m.timely = m.timely[:0]
	for i, pane := range m.spaces {
		if pane <= m.c.Watermark {
			m.passBy(batch, i)
		} else {
			m.spaces[len(m.timely)] = pane
			m.timely = append(m.timely, batch.Records[i])
		}
	}
	m.spaces = m.spaces[:len(m.timely)]
	return m.timely
}

func (m *combiner[K, T, A]) passBy(batch task.Batch[T], i int) {
	p := partial[K, T, A]{Key: m.key(batch.Records[i])}
	if m.panes.grid != nil {
		m.emitter.At(batch.Times[i])
	}
	if m.panes.grid != nil && batch.Times[i] <= m.c.Watermark {
		p.Record = new(batch.Records[i])
	} else {
		m.add(&m.single, batch.Records[i])
		p.Accumulator, m.single = m.single, p.Accumulator
	}
	m.emitter.Emit(p)
}

func (m *combiner[K, T, A]) handle(event task.Event) (err error) {
	switch {
	case event.Kind == task.Barrier || event.Kind == task.End:
		err = m.sendAll()
	case event.Kind == task.Watermark && m.panes.grid != nil:
		err = m.sendClosed(event.Value)
	}
	if err != nil {
		return err
	}
	return m.c.Forward(event)
}

func (m *combiner[K, T, A]) sendAll() error {
	if err := m.table.Drain(m.out.Limit, m.send); err != nil {
		return err
	}
	return m.finishSending()
}

func (m *combiner[K, T, A]) sendClosed(watermark int64) error {
	if err := m.table.TakeDue(watermark, m.out.Limit, func(_ int64, ids []int32) error { return m.send(ids) }); err != nil {
		return err
	}
	return m.finishSending()
}

func (m *combiner[K, T, A]) send(ids []int32) error {
	keys, err := m.keysAt(m.table.Index(), ids)
	if err != nil {
		return err
	}
	for i, id := range ids {
		if m.panes.grid != nil {
			m.emitter.At(m.table.Index().Space(id))
		}
		m.emitter.Emit(partial[K, T, A]{Key: keys[i], Accumulator: m.table.Values[id]})
	}
	m.sent += len(ids)
	return nil
}

// finishSending backs off if keys have hardly repeated.
func (m *combiner[K, T, A]) finishSending() error {
	if m.sent >= trialSize {
		if m.sent > m.taken*4/5 {
			m.resting = restFactor * m.sent
		}
		m.taken, m.sent = 0, 0
	}
	return m.emitter.Flush()
}
