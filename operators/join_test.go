package operators_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func joined(a, b event) string { return row(a.Key, a.Value, b.Value) }

func intervalJoinModel(first, second [][]event, lower, upper int64) (want []string) {
	partners := grouped(second)
	for _, a := range slices.Concat(first...) {
		for _, b := range partners[a.Key] {
			if a.At+lower <= b.At && b.At <= a.At+upper {
				want = append(want, at(max(a.At, b.At), joined(a, b)))
			}
		}
	}
	return want
}

func TestIntervalJoinMatchesTheModel(t *testing.T) {
	forSeeds(t, 40, func(t *testing.T, c *trial) {
		first, second := deal(c.input())
		lower := c.Int64N(60) - 40
		upper := lower + c.Int64N(40)
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			return stamped(op.IntervalJoin(byKey(c.readTimed(env, first)), byKey(c.readTimed(env, second)), time.Duration(lower)*ms, time.Duration(upper)*ms, joined))
		}), intervalJoinModel(first, second, lower, upper)...)
	})
}

func TestWindowJoinMatchesTheModel(t *testing.T) {
	forSeeds(t, 24, func(t *testing.T, c *trial) {
		input, kind := c.input(), oneOf(c, drawGrid(c), session(4))
		first, second := deal(input)
		var want []string
		for _, group := range grouped(input) {
			for w, all := range kind.divide(group) {
				for _, a := range all {
					for _, b := range all {
						if !isSecond(a) && isSecond(b) {
							want = append(want, at(w.end-1, joined(a, b)))
						}
					}
				}
			}
		}
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			return stamped(op.WindowJoin(byKey(c.readTimed(env, first)), byKey(c.readTimed(env, second)), kind.windows, joined))
		}), want...)
	})
}

type keyedBags = op.Keyed[dataflow.Bounded, string, bag]

var joins = map[string]func(keyedEvents, keyedBags, func(event, bag) string, ...dataflow.Option) rows{
	"IntervalJoin": func(a keyedEvents, b keyedBags, join func(event, bag) string, options ...dataflow.Option) rows {
		return op.IntervalJoin(a, b, -10*ms, 10*ms, join, options...)
	},
	"WindowJoin": func(a keyedEvents, b keyedBags, join func(event, bag) string, options ...dataflow.Option) rows {
		return op.WindowJoin(a, b, op.Tumbling(10*ms), join, options...)
	},
}

func bagsOf(in events) keyedBags { return op.KeyBy(op.Map(in, bagOf), func(bag) string { return "a" }) }

func TestAJoinMayChangeItsArguments(t *testing.T) {
	for name, join := range joins {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, mode dataflow.RunOption) {
				got, _ := run(t, func(env *dataflow.Env) rows {
					return join(byKey(readTimed(env, 0, times(1, 2, 8, 9))), bagsOf(readTimed(env, 0, times(5))), func(_ event, b bag) string { return spoil(b) })
				}, mode)
				wantRows(t, got, slices.Repeat([]string{"{[1] map[a:1]}"}, 4)...)
			})
		})
	}
}

func TestAJoinsLateRecordsGoToASideOutputOfTheirType(t *testing.T) {
	for name, join := range joins {
		t.Run(name, func(t *testing.T) {
			atParallelisms(t, func(t *testing.T, parallelism dataflow.RunOption) {
				j := startLive(t, func(j *liveJob, env *dataflow.Env) rows {
					lateEvents, lateBags := op.NewSideOutput[event](), op.NewSideOutput[bag]()
					out := join(byKey(op.EventTime(j.read(env, 0), event.time, 0)), bagsOf(op.EventTime(j.read(env, 1), event.time, 0)),
						func(e event, b bag) string { return row(e.At, b.Numbers) }, op.DroppedTo(lateEvents), op.DroppedTo(lateBags))
					return op.Union(out, droppedRows(out, lateEvents), op.Map(op.Side(out, lateBags), spoil))
				}, parallelism)
				j.send(0, times(100)...)
				j.send(1, times(101)...)
				j.send(0, times(50)...)
				j.send(1, event{"a", 50, 9})
				if late := j.finish().Counters["late records"]; late != 2 {
					t.Errorf("got %d late records, want 2", late)
				}
				j.expect("100 [1]", "dropped a 50 1", "{[9] map[a:9]}")
			})
		})
	}
}

func TestIntervalJoinRoundsItsBoundsInwards(t *testing.T) {
	for _, test := range []struct {
		lower, upper time.Duration
		want         []string
	}{
		{-3 * ms / 2, 3 * ms / 2, []string{"-1", "0", "1"}},
		{ms / 4, ms / 2, nil},
		{math.MinInt64, math.MaxInt64, []string{"-2", "-1", "0", "1", "2"}},
		{math.MinInt64, math.MinInt64, nil},
	} {
		got, _ := run(t, func(env *dataflow.Env) rows {
			return op.IntervalJoin(byKey(readTimed(env, 0, times(0))), byKey(readTimed(env, 0, times(-2, -1, 0, 1, 2))), test.lower, test.upper,
				func(_, b event) string { return row(b.At) })
		})
		wantRows(t, got, test.want...)
	}
}

func TestJoinsOfInputFarBeyondTheBuffersFinish(t *testing.T) {
	const n = 1000
	left, right := [][]event{series(n, 50, 0, 1)}, [][]event{series(n/2, 50, 0, 1), series(n/2, 50, n/2, 1)}
	join := func(a, b events) rows {
		return op.IntervalJoin(byKey(a), byKey(b), 0, 0, func(a, _ event) string { return row(a.At) })
	}
	var once []string
	for i := range n {
		once = append(once, row(i))
	}
	for name, test := range map[string]struct {
		job    func(a, b events) rows
		copies int
	}{
		"self-join": {func(a, _ events) rows { return join(a, a) }, 1},
		"diamond":   {func(a, _ events) rows { return join(op.Map(op.Rebalance(a), doubled), op.Deduplicate(byKey(a), ms)) }, 1},
		"crossed":   {func(a, b events) rows { return op.Union(join(a, b), join(b, a)) }, 2},
	} {
		t.Run(name, func(t *testing.T) {
			forSeeds(t, 4, func(t *testing.T, c *trial) {
				c.records, c.fixed = n, []dataflow.RunOption{dataflow.WithBatchSize(4)}
				wantRows(t, c.run(func(env *dataflow.Env) rows {
					return test.job(c.readTimed(env, left), c.readTimed(env, right))
				}), slices.Repeat(once, test.copies)...)
			})
		})
	}
}
