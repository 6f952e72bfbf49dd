package operators_test

import (
	"slices"
	"testing"
	"testing/synctest"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

type coProcessor = op.CoProcessor[string, event, event, string]

// latestRate shows each event of first with the value of the last in second.
func latestRate(first, second events, options ...dataflow.Option) rows {
	rate := op.NewValueState[int64]("rate")
	return op.Connect(byKey(first), byKey(second), coProcessor{
		OnFirst: func(c *scope, e event) error {
			latest, _ := rate.Get(c)
			c.Emit(row(e.row(), latest))
			return nil
		},
		OnSecond: func(c *scope, e event) error {
			rate.Set(c, e.Value)
			return nil
		},
	}, append(options, op.Uses(rate))...)
}

// deal divides each split's events between two inputs, by their values.
func deal(splits [][]event) (first, second [][]event) {
	for _, split := range splits {
		first = append(first, slices.DeleteFunc(slices.Clone(split), isSecond))
		second = append(second, slices.DeleteFunc(slices.Clone(split), func(e event) bool { return !isSecond(e) }))
	}
	return first, second
}

func isSecond(e event) bool { return e.Value%5 < 2 }

func TestConnectMatchesTheModel(t *testing.T) {
	forSeeds(t, 24, func(t *testing.T, c *trial) {
		input := withoutTies(c.input())
		first, second := deal(input)
		var want []string
		for _, group := range grouped(input) {
			var latest int64
			for _, e := range group {
				if isSecond(e) {
					latest = e.Value
				} else {
					want = append(want, at(e.At, e.row(), latest))
				}
			}
		}
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			return stamped(latestRate(c.readTimed(env, first), c.readTimed(env, second), op.InTimeOrder()))
		}), want...)
	})
}

func TestAnInputWithNoEventTimeDoesNotHoldTimeBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := startLive(t, func(j *liveJob, env *dataflow.Env) rows {
			return latestRate(op.EventTime(j.read(env, 0), event.time, 0), j.read(env, 1), op.InTimeOrder())
		})
		j.send(1, event{"a", 0, 7})
		j.send(0, times(1, 2)...)
		j.expect("a 1 1 7")
		j.end(0)
		j.expect("a 2 1 7")
	})
}

func TestEventTimeStaysEndedAfterARestore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := startLive(t, func(j *liveJob, env *dataflow.Env) rows {
			return op.Connect(byKey(readTimed(env, 0, times(1))), byKey(j.read(env, 0)), coProcessor{
				OnFirst: func(*scope, event) error { return nil }, OnSecond: setTimer,
				OnTimer: func(c *scope, _ op.Timer) error {
					c.Emit(row(c.Ended()))
					return nil
				},
			})
		})
		j.send(0, times(0)...)
		j.expect("true")
		j.stop()
		j.start()
		j.send(0, times(0)...)
		j.expect("true")
	})
}

// withTotals shows each event with the total of the changes for its key.
func withTotals[E dataflow.Extent](in events, changes dataflow.Flow[E, event]) rows {
	totals := op.NewBroadcastState("totals", changes, addToTotals)
	return op.Process(byKey(in), processor{OnRecord: func(c *scope, _ event) error {
		c.Emit(row(c.Key(), totals.Get(c)[c.Key()]))
		return nil
	}}, op.Uses(totals))
}

func TestBroadcastStateMatchesTheModel(t *testing.T) {
	forSeeds(t, 24, func(t *testing.T, c *trial) {
		input, changes := c.input(), c.input()
		totals := op.NewSideOutput[string]()
		var want []string
		for key := range grouped(input) {
			want = append(want, row(key, sumOf(grouped(changes)[key])))
		}
		// Processing timers that are far off fire once all input has ended, changes too.
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			state := op.NewBroadcastState("totals", c.readTimed(env, changes).Stream(), addToTotals)
			return op.Side(op.Process(byKey(c.readTimed(env, input)), processor{
				OnRecord: func(c *scope, _ event) error {
					c.SetProcessingTimer(event{At: 1 << 50}.time())
					return nil
				},
				OnTimer: func(c *scope, _ op.Timer) error {
					totals.Emit(c, row(c.Key(), state.Get(c)[c.Key()]))
					return nil
				},
			}, op.Uses(state, totals)), totals)
		}), want...)
	})
}

func TestADataSetOfChangesAppliesBeforeTheFirstRecord(t *testing.T) {
	forSeeds(t, 12, func(t *testing.T, c *trial) {
		input, changes := c.input(), c.input()
		var want []string
		for key, group := range grouped(input) {
			want = append(want, slices.Repeat([]string{row(key, sumOf(grouped(changes)[key]))}, len(group))...)
		}
		wantRows(t, c.run(func(env *dataflow.Env) rows { return withTotals(c.readTimed(env, input), c.read(env, changes)) }), want...)
	})
}

func addToTotals(totals *map[string]int64, change event) {
	if *totals == nil {
		*totals = map[string]int64{}
	}
	(*totals)[change.Key] += change.Value
}

func TestABroadcastChangeAppliesWhenItArrives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := startLive(t, func(j *liveJob, env *dataflow.Env) rows { return withTotals(j.read(env, 0), j.read(env, 1).Stream()) }, dataflow.WithParallelism(2))
		j.send(0, times(0)...)
		j.expect("a 0")
		j.send(1, event{"a", 0, 5}, event{"b", 0, 6})
		j.send(0, times(0)...)
		j.expect("a 5")
		j.stop()
		j.start(dataflow.WithParallelism(5))
		j.send(1, event{"b", 0, 1})
		j.send(0, event{"a", 0, 0}, event{"b", 0, 0})
		j.expect("a 5", "b 7")
	})
}

func TestAllBroadcastChangesApplyFirstInBatchMode(t *testing.T) {
	got, _ := run(t, func(env *dataflow.Env) rows {
		return withTotals(read(env, times(1, 2)), read(env, times(3, 4, 5)).Stream())
	}, dataflow.WithParallelism(3))
	wantRows(t, got, "a 3", "a 3")
}
