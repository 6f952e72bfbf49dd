package operators_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// Each of these fails the build with a message that holds its name, up to any "#".
func TestRefusals(t *testing.T) {
	type hooked struct{ Hook func() }
	type piped struct{ Pipe chan int }
	nothing := processor{OnRecord: func(*scope, event) error { return nil }}
	windowed := func(windows op.Windows, options ...dataflow.Option) func(events, events) {
		return func(_, timed events) { counting.window(byKey(timed), windows, options...) }
	}
	using := func(handles ...op.Handle) func(events, events) {
		return func(in, _ events) { op.Process(byKey(in), nothing, op.Uses(handles...)) }
	}
	anyKey := func(in events) op.Keyed[dataflow.Bounded, any, event] {
		return op.KeyBy(in, func(e event) any { return e.Key })
	}
	next := func(current events) events { return op.Map(current, doubled) }
	for name, define := range map[string]func(in, timed events){
		"add op.EventTime before them":         func(in, _ events) { counting.window(byKey(in), op.Tumbling(ms)) },
		"add op.EventTime before them#union":   func(in, timed events) { counting.window(byKey(op.Union(timed, in)), op.Session(ms)) },
		"add op.EventTime before them#join":    func(in, timed events) { op.WindowJoin(byKey(timed), byKey(in), op.Tumbling(ms), joined) },
		"needs windows from Tumbling":          windowed(op.Windows{}),
		"milliseconds above 0, not 0s":         windowed(op.Tumbling(0).Offset(ms)),
		"milliseconds above 0, not -1s":        windowed(op.Sliding(ms, -time.Second)),
		"milliseconds above 0, not 1.5ms":      windowed(op.Session(3 * ms / 2)),
		"cannot have 0 records":                windowed(op.Counted(0)),
		"needs a named zone":                   windowed(op.Days(time.Local)),
		"needs a named zone#nil":               windowed(op.Days(nil)),
		"is for tumbling and sliding windows":  windowed(op.Session(ms).Offset(ms)),
		"and in whole milliseconds":            windowed(op.Tumbling(ms).Offset(1)),
		"lateness must not be negative":        windowed(op.Tumbling(ms), op.AllowLateness(-time.Second)),
		"only windows of event time":           windowed(op.Counted(2), op.AllowLateness(ms)),
		"only windows of event time#clock":     windowed(op.Tumbling(ms).InProcessingTime(), op.DroppedTo(op.NewSideOutput[event]())),
		"Window drops no records of the type":  windowed(op.Tumbling(ms), op.DroppedTo(op.NewSideOutput[string]())),
		"InTimeOrder does not apply to Window": windowed(op.Tumbling(ms), op.InTimeOrder()),
		"Unordered does not apply to Map":      func(in, _ events) { op.Map(in, doubled, op.Unordered()) },
		"at least one record":                  func(_, timed events) { op.WindowTopN(timed, op.Tumbling(ms), 0, byValue) },
		"all of Add, Merge and Result":         func(in, _ events) { op.Aggregate(byKey(in), op.Aggregator[event, int64, int64]{}) },
		"EventTime must not be negative":       func(in, _ events) { op.EventTime(in, event.time, -ms) },
		"straight after the source":            func(in, _ events) { op.EventTime(op.Rebalance(in), event.time, 0, op.Align(ms)) },
		"needs event time on both flows":       func(in, timed events) { op.IntervalJoin(byKey(timed), byKey(in), 0, 0, joined) },
		"1ms, is above its upper bound, 0s":    func(_, timed events) { op.IntervalJoin(byKey(timed), byKey(timed), ms, 0, joined) },
		"a concurrency and a time-out above 0": func(in, _ events) { op.AsyncMap(in, slowCall, op.Concurrency(0)) },
		"a time to live that is not negative":  func(in, _ events) { op.Deduplicate(byKey(in), -ms) },
		"a state needs a name":                 using(op.NewValueState[int64]("")),
		`two states named "n"`:                 using(op.NewValueState[int64]("n"), op.NewListState[int64]("n")),
		`the keys of the map state "m"`:        using(op.NewMapState[any, int64]("m")),
		"Hook#state":                           using(op.NewValueState[hooked]("h")),
		"Hook#record":                          func(in, _ events) { op.Map(in, func(event) hooked { return hooked{} }) },
		"Pipe":                                 func(in, _ events) { op.Map(in, func(event) piped { return piped{} }) },
		"cannot be a key#interface":            func(in, _ events) { op.Count(anyKey(in)) },
		"cannot be a key#process":              func(in, _ events) { op.Deduplicate(anyKey(in), 0) },
		"cannot be a key#map":                  func(in, _ events) { op.KeyBy(in, func(event) map[string]int { return nil }) },
		"cannot be grouped by key":             func(in, _ events) { byKey(op.Broadcast(in)) },
		"at most 10000 slides": func(in, _ events) {
			op.Window(byKey(op.EventTime(in, event.time, 0)), op.Sliding(time.Hour, ms), op.Counting[event]())
		},
		"Map cannot use keyed state":             func(in, _ events) { op.Map(in, doubled, op.Uses(op.NewValueState[int64]("n"))) },
		"Map cannot use a side output":           func(in, _ events) { op.Map(in, doubled, op.Uses(op.NewSideOutput[event]())) },
		"no operator has this side output":       func(in, _ events) { op.Map(op.Side(in, op.NewSideOutput[event]()), doubled) },
		"cannot have -1 rounds":                  func(in, _ events) { op.Iterate(in, -1, next) },
		"does not depend on the step's argument": func(in, _ events) { op.Iterate(in, 2, func(events) events { return next(in) }) },
		"WindowJoin drops no records of the type": func(_, timed events) {
			op.WindowJoin(byKey(timed), byKey(timed), op.Tumbling(ms), joined, op.DroppedTo(op.NewSideOutput[string]()))
		},
		"Unordered does not apply to WindowJoin": func(_, timed events) {
			op.WindowJoin(byKey(timed), byKey(timed), op.Tumbling(ms), joined, op.Unordered())
		},
		"iterations do not nest": func(in, _ events) {
			op.Iterate(in, 2, func(current events) events { return op.Iterate(current, 2, next) })
		},
		"writes from inside an iteration": func(in, _ events) {
			op.Iterate(in, 2, func(current events) events {
				values.Collect(current)
				return current
			})
		},
		"after its step has returned": func(in, _ events) {
			var inside events
			op.Iterate(in, 2, func(current events) events {
				inside = current
				return current
			})
			next(inside)
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, result, err := try(t, func(env *dataflow.Env) rows {
				in := read(env, times(1))
				define(in, readTimed(env, 0, times(1)))
				return op.Map(in, event.row)
			}, streaming)
			want, _, _ := strings.Cut(name, "#")
			if wantError(t, err, want, "_test.go:"); result != nil {
				t.Error("the job was started")
			}
		})
	}
}
