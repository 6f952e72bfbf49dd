package operators

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
)

// Windowed is the result of one key's window. Its event time is the window's
// last millisecond, so it is on time for any window that follows.
type Windowed[K, R any] struct {
	Key        K
	Start, End time.Time
	Value      R
	// Late is set on a result that a record brought about after the watermark had
	// passed the window. It takes the place of any earlier result for the window.
	Late bool `csv:"-"`
	// Replaces lists the sessions, with results already given, that this one has absorbed.
	Replaces []Interval `csv:"-"`
}

// Interval is the time from Start up to, but not including, End.
type Interval struct{ Start, End time.Time }

// Window gives a result for each key in each window that has records, when the
// watermark passes the window's end or the input ends.
//
// A record is late if all its windows have closed. Late records are dropped,
// counted as "late records" and logged. See AllowLateness and DroppedTo.
func Window[E dataflow.Extent, K, T, A, R any](in Keyed[E, K, T], windows Windows, aggregator Aggregator[T, A, R], options ...dataflow.Option) dataflow.Flow[E, Windowed[K, R]] {
	return dataflow.Flow[E, Windowed[K, R]](window(in.keyed, "Window", windows, aggregator, options))
}

func window[K, T, A, R any](in keyed[K, T], name string, windows Windows, aggregator Aggregator[T, A, R], options []dataflow.Option) build.Flow[Windowed[K, R]] {
	w := windowing[K, T, A, R]{Windows: windows, aggregator: aggregator}
	env := in.flow.Env()
	var lateness allowedLateness
	if options = build.Apply(&w.targets, build.Apply(&lateness, options)); windows.kind == countKind {
		options = build.Apply(&w.order, options)
	}
	w.config, w.lateness = build.Configure(env, name, options), ceilMillis(time.Duration(lateness))
	env.Fail(cmp.Or(windows.invalid, aggregator.check(), w.check(in.flow.Timed())))
	if windows.processing {
		in.flow = in.flow.Untimed()
	}
	switch {
	case windows.kind == countKind:
		return w.byCount(in)
	case windows.kind == sessionKind:
		return w.bySession(in)
	case windows.processing || aggregator.gathers:
		return byGrid(w, folding[K, T, A]{in, aggregator.addBatch}, itself[T])
	}
	partials := combine(in, w.config, aggregator, windows.grid())
	w.config = afterCombiner(w.config)
	return byGrid(w, partials, func(p partial[K, T, A]) T { return *p.Record })
}

type allowedLateness time.Duration

// AllowLateness keeps a window open for so long after the watermark has passed
// its end. Each record that comes in that time gives a new, Late result.
func AllowLateness(d time.Duration) dataflow.Option {
	return dataflow.NewOption("AllowLateness", func(l *allowedLateness) { *l = allowedLateness(d) })
}

// WindowTopN gives the Top of each window of the whole flow.
func WindowTopN[E dataflow.Extent, T any](in dataflow.Flow[E, T], windows Windows, n int64, order Order[T], options ...dataflow.Option) dataflow.Flow[E, Windowed[struct{}, []T]] {
	options = append([]dataflow.Option{dataflow.Parallelism(1)}, options...)
	return dataflow.Flow[E, Windowed[struct{}, []T]](window(KeyBy(in, noKey[T]).keyed, "WindowTopN", windows, Top(n, order), options))
}

const maxOverlap = 10_000

// windowing is a Window operator's settings.
type windowing[K, T, A, R any] struct {
	Windows
	aggregator Aggregator[T, A, R]
	config     build.Config
	lateness   int64
	targets    build.DropTargets
	order      order
}

func (w windowing[K, T, A, R]) check(timed bool) error {
	byEventTime := w.kind != countKind && !w.processing
	switch {
	case w.kind == 0:
		return errors.New("op.Window needs windows from Tumbling, Sliding, Session, Days or Counted")
	case byEventTime && !timed:
		return errors.New("these windows go by event time, which the flow does not have: add op.EventTime before them, or use InProcessingTime")
	case w.kind == slidingKind && w.invalid == nil && w.size/w.slide > maxOverlap:
		return fmt.Errorf("a sliding window may be at most %d slides long, since each result is merged from that many panes", maxOverlap)
	case w.lateness < 0:
		return errors.New("allowed lateness must not be negative")
	case !byEventTime && (w.lateness > 0 || w.targets != nil):
		return errors.New("only windows of event time have late records")
	}
	return nil
}
