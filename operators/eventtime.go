package operators

import (
	"fmt"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// EventTime gives each record the time at which it happened, to the millisecond.
// MaxDelay is how far a record may be behind the latest one before it in its
// split. In streaming mode the watermark follows that far behind the slowest
// split, and a split not yet read holds it back.
//
// Splits are known from the source up to the first exchange, through Map,
// FlatMap and Filter. After an exchange, each subtask that feeds it counts as one.
func EventTime[E dataflow.Extent, T any](in dataflow.Flow[E, T], timeOf func(T) time.Time, maxDelay time.Duration, options ...dataflow.Option) dataflow.Flow[E, T] {
	flow := build.Flow[T](in).Untimed()
	env := flow.Env()
	var settings timeSettings
	var targets build.DropTargets
	config := build.Configure(env, "EventTime", build.Apply(&targets, build.Apply(&settings, options)))
	if min(maxDelay, settings.idleAfter, settings.drift, settings.futureLimit) < 0 {
		env.Failf("the durations given to %s must not be negative", config.Name)
	}
	traits := graph.AssignsTime
	if settings.idleAfter > 0 || settings.drift > 0 {
		traits |= graph.PacesSplits
	}
	// Each part of a union gets its own operator, which stays with its splits.
	var parts []dataflow.Flow[E, T]
	for _, part := range flow.Parts() {
		var drops dropping[T]
		node, out := build.Step(part, config, traits, func(c *task.Context, out *task.Output[T]) (task.Operator[T], error) {
			k := &timekeeper[T]{
				c: c, out: out, timeOf: timeOf, lag: ceilMillis(maxDelay) + 1, futureLimit: ceilMillis(settings.futureLimit),
				dropper: drops.open(c), tracker: eventtime.NewTracker(), watermark: eventtime.None, peeked: map[int]*task.Batch[T]{},
			}
			k.tracker.IdleAfter, k.tracker.Drift = settings.idleAfter, ceilMillis(settings.drift)
			if c.Node.SeesSplits && (c.Task.Time == nil || c.Node.Is(graph.PacesSplits)) {
				c.Task.Time = k.tracker
			}
			return task.Operator[T]{Push: k.push, Handle: k.handle}, nil
		})
		drops = dropsOf[T](node, targets, "records past the future limit", "a record was further ahead than the future limit allows")
		targets.Check(node, build.Drops[T])
		parts = append(parts, dataflow.Flow[E, T](out))
	}
	return Union(parts[0], parts[1:]...)
}

type timeSettings struct{ idleAfter, drift, futureLimit time.Duration }

// IdleAfter lets the watermark go on without a live split that has waited so
// long for data. Records that then come from it may be late.
func IdleAfter(quiet time.Duration) dataflow.Option {
	return dataflow.NewOption("IdleAfter", func(s *timeSettings) { s.idleAfter = quiet })
}

// Align pauses a split that is more than drift ahead, in event time, of the
// slowest one being read by this source or any that it is joined with. That
// bounds the windows that a fast split can hold open.
func Align(drift time.Duration) dataflow.Option {
	return dataflow.NewOption("Align", func(s *timeSettings) { s.drift = drift })
}

// FutureLimit drops a record that is more than limit ahead of the latest before
// it in its split, so that one wrong time cannot make all that follows late. It
// must be longer than any real gap. It does not apply in batch mode.
func FutureLimit(limit time.Duration) dataflow.Option {
	return dataflow.NewOption("FutureLimit", func(s *timeSettings) { s.futureLimit = limit })
}

func ceilMillis(d time.Duration) int64 {
	if d%time.Millisecond > 0 {
		return d.Milliseconds() + 1
	}
	return d.Milliseconds()
}

func floorMillis(d time.Duration) int64 {
	if d%time.Millisecond < 0 {
		return d.Milliseconds() - 1
	}
	return d.Milliseconds()
}

// millisOf is a time in milliseconds, if it is within the engine's range.
func millisOf(t time.Time) (millis int64, ok bool) {
	seconds := t.Unix()
	return seconds*1000 + int64(t.Nanosecond()/1e6), -eventtime.Max/1000-1 <= seconds && seconds < eventtime.Max/1000
}

func timeOf(millis int64) time.Time { return time.UnixMilli(millis).UTC() }

type timekeeper[T any] struct {
	c      *task.Context
	out    *task.Output[T]
	timeOf func(T) time.Time
	// lag is how far a split's watermark is behind its latest record.
	lag, futureLimit int64
	dropper          *dropper[T]
	tracker          *eventtime.Tracker
	watermark        int64
	// peeked holds the first records of splits that are not yet read in earnest.
	peeked map[int]*task.Batch[T]
	times  []int64
}

func (k *timekeeper[T]) push(batch task.Batch[T]) error {
	k.times = task.Resize(k.times, len(batch.Records))
	for i := range batch.Records {
		at := k.timeOf(batch.Records[i])
		var ok bool
		if k.times[i], ok = millisOf(at); !ok {
			return fmt.Errorf("the event time %v is more than 36 million years from now", at)
		}
	}
	batch.Times = k.times
	if !k.c.Node.Streaming {
		return k.out.Push(batch)
	}
	held := k.peeked[batch.Split]
	if held == nil {
		return k.pass(batch)
	}
	records, err := (&detacher[T]{codec: k.out.Codec()}).detach(batch.Records)
	if err != nil {
		return err
	}
	held.Records, held.Times = append(held.Records, records...), append(held.Times, batch.Times...)
	k.tracker.Advance(k.tracker.Split(batch.Split), held.Times[0]-k.lag)
	return k.follow()
}

// pass pushes a batch. It cuts it before a record that is behind the watermark
// which the records before it make, so that what is late does not depend on
// where batches end.
func (k *timekeeper[T]) pass(batch task.Batch[T]) error {
	split := k.tracker.Split(batch.Split)
	split.Records += int64(len(batch.Records))
	from, watermark := 0, split.Watermark
	for i, at := range batch.Times {
		tooFar := k.futureLimit > 0 && watermark != eventtime.None && at-k.lag > watermark+k.futureLimit
		if tooFar || at <= watermark && watermark > split.Watermark {
			if err := k.send(batch.Slice(from, i), split, watermark); err != nil {
				return err
			}
			from = i
		}
		if tooFar {
			k.dropper.drop(batch.Records[i], at, watermark)
			from++
		} else {
			watermark = max(watermark, at-k.lag)
		}
	}
	if err := k.dropper.flush(); err != nil {
		return err
	}
	return k.send(batch.Slice(from, len(batch.Records)), split, watermark)
}

func (k *timekeeper[T]) send(batch task.Batch[T], split *eventtime.Split, watermark int64) error {
	if err := k.out.Push(batch); err != nil {
		return err
	}
	k.tracker.Advance(split, watermark)
	return k.follow()
}

// follow raises the watermark to that of the slowest active split.
func (k *timekeeper[T]) follow() error {
	if lowest := k.tracker.Lowest(); lowest != nil {
		return k.raise(lowest.Watermark)
	}
	return nil
}

func (k *timekeeper[T]) raise(watermark int64) error {
	if watermark <= k.watermark {
		return nil
	}
	k.watermark = watermark
	return k.c.Forward(task.Event{Kind: task.Watermark, Value: watermark})
}

func (k *timekeeper[T]) handle(event task.Event) error {
	split := int(event.Value)
	switch event.Kind {
	case task.Watermark:
	case task.SplitAdded:
		k.tracker.Split(split)
	case task.SplitPeeked:
		k.peeked[split] = &task.Batch[T]{Split: split}
	case task.SplitResumed:
		held := k.peeked[split]
		delete(k.peeked, split)
		return k.pass(*held)
	case task.SplitDone:
		k.tracker.Remove(k.tracker.Split(split))
		return k.follow()
	case task.SplitsIdled:
		return k.follow()
	case task.SplitFloor:
		if k.tracker.Lowest() == nil {
			return k.raise(event.Value)
		}
	default:
		return k.c.Forward(event)
	}
	return nil
}
