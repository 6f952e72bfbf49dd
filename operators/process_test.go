package operators_test

import (
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func setTimer(c *scope, _ event) error {
	c.SetTimer(c.Time())
	return nil
}

// ledger uses every kind of state, and timers, in ways that each event's value picks.
func ledger(in keyedEvents, timeToLive int64) rows {
	lives := op.TimeToLive(time.Duration(timeToLive) * ms)
	sum, list, counts := op.NewValueState[int64]("sum", lives), op.NewListState[int64]("list", lives), op.NewMapState[int64, int64]("counts", lives)
	fired := op.NewSideOutput[string]()
	show := func(c *scope) string {
		total, ok := sum.Get(c)
		var entries []int64
		for key, n := range counts.All(c) {
			entries = append(entries, key, n)
		}
		return row(c.Key(), total, ok, list.Get(c), counts.Len(c), entries)
	}
	out := op.Process(in, processor{
		OnRecord: func(c *scope, e event) error {
			c.Emit(show(c))
			total, _ := sum.Get(c)
			n, _ := counts.Get(c, e.Value%3-1)
			switch e.Value % 8 {
			case 0:
				sum.Clear(c)
				c.DeleteTimer(time.UnixMilli(e.At>>4<<4 + 32))
			case 1:
				list.Set(c, list.Get(c)[len(list.Get(c))/2:])
			case 2:
				counts.Delete(c, e.Value%3-1)
			case 3, 4:
				list.Add(c, e.Value)
				c.SetTimer(time.UnixMilli(e.At>>4<<4 + 32))
			default:
				sum.Set(c, total+e.Value)
				counts.Set(c, e.Value%3-1, n+1)
			}
			return nil
		},
		OnTimer: func(c *scope, timer op.Timer) error {
			if fired.Emit(c, "timer "+show(c)); timer.At.UnixMilli()%64 == 0 {
				list.Clear(c)
				counts.Clear(c)
				c.SetTimer(timer.At.Add(5 * ms))
			}
			return nil
		},
	}, op.Uses(sum, list, counts, fired), op.InTimeOrder())
	return stamped(op.Union(out, op.Side(out, fired)))
}

// ledgerModel is what ledger makes of one key's events.
func ledgerModel(all []event, timeToLive int64) (want []string) {
	var sum, list []int64
	var sumChanged, listChanged, countsChanged int64
	counts, timers := map[int64]int64{}, map[int64]bool{}
	show := func(now int64) string {
		if timeToLive > 0 && now >= sumChanged+timeToLive {
			sum = nil
		}
		if timeToLive > 0 && now >= listChanged+timeToLive {
			list = nil
		}
		if timeToLive > 0 && now >= countsChanged+timeToLive {
			clear(counts)
		}
		var total int64
		var entries []int64
		for _, n := range sum {
			total += n
		}
		for _, key := range slices.Sorted(maps.Keys(counts)) {
			entries = append(entries, key, counts[key])
		}
		return at(now, all[0].Key, total, sum != nil, list, len(counts), entries)
	}
	for next := 0; next < len(all) || len(timers) > 0; {
		if due := slices.Sorted(maps.Keys(timers)); len(due) > 0 && (next == len(all) || due[0] < all[next].At) {
			delete(timers, due[0])
			if want = append(want, "timer "+show(due[0])); due[0]%64 == 0 {
				list, counts, timers[due[0]+5] = nil, map[int64]int64{}, true
			}
			continue
		}
		e := all[next]
		want, next = append(want, show(e.At)), next+1
		switch e.Value % 8 {
		case 0:
			sum = nil
			delete(timers, e.At>>4<<4+32)
		case 1:
			list, listChanged = list[len(list)/2:], e.At
		case 2:
			if counts[e.Value%3-1] > 0 {
				delete(counts, e.Value%3-1)
				countsChanged = e.At
			}
		case 3, 4:
			list, listChanged, timers[e.At>>4<<4+32] = append(list, e.Value), e.At, true
		default:
			sum, sumChanged, countsChanged = append(sum, e.Value), e.At, e.At
			counts[e.Value%3-1]++
		}
	}
	return want
}

func TestProcessMatchesTheModel(t *testing.T) {
	forSeeds(t, 60, func(t *testing.T, c *trial) {
		input, timeToLive := withoutTies(c.input()), oneOf[int64](c, 0, 7, 40)
		var want []string
		for _, group := range grouped(input) {
			want = append(want, ledgerModel(group, timeToLive)...)
		}
		wantRows(t, c.run(func(env *dataflow.Env) rows { return ledger(byKey(c.readTimed(env, input)), timeToLive) }), want...)
	})
}

func TestProcessInArrivalOrderSeesEachRecordBeforeItsTimer(t *testing.T) {
	forSeeds(t, 16, func(t *testing.T, c *trial) {
		input, counts := c.input(), op.NewMapState[int64, int]("counts")
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			return stamped(op.Process(byKey(c.readTimed(env, input)), processor{
				OnRecord: func(c *scope, e event) error {
					n, _ := counts.Get(c, e.At|15)
					counts.Set(c, e.At|15, n+1)
					c.SetTimer(time.UnixMilli(e.At | 15))
					return nil
				},
				OnTimer: func(c *scope, timer op.Timer) error {
					last := timer.At.UnixMilli()
					n, _ := counts.Get(c, last)
					counts.Delete(c, last)
					c.Emit(row(c.Key(), last-15, last+1, n))
					return nil
				},
			}, op.Uses(counts)))
		}), sliding(16, 16, 0).model(input, counting.model)...)
	})
}

// heartbeat fires every 10 ms from a key's first record, and shows what each call is told.
func heartbeat(in events) rows {
	beating := op.NewValueState[bool]("beating")
	return op.Process(byKey(in), processor{
		OnRecord: func(c *scope, e event) error {
			if _, ok := beating.Get(c); !ok {
				beating.Set(c, true)
				c.SetTimer(c.Time().Add(10 * ms))
			}
			c.Emit(row("record", e.At, c.Ended()))
			return nil
		},
		OnTimer: func(c *scope, timer op.Timer) error {
			if c.Emit(row("timer", timer.At.UnixMilli(), c.Ended())); !c.Ended() {
				c.SetTimer(timer.At.Add(10 * ms))
			}
			return nil
		},
	}, op.Uses(beating), op.InTimeOrder())
}

func TestATimerBetweenWaitingRecordsIsNotAtTheEnd(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode dataflow.RunOption) {
		got, _ := run(t, func(env *dataflow.Env) rows { return heartbeat(readTimed(env, time.Hour, times(25, 0, 10))) }, mode)
		wantSequence(t, got, "record 0 false", "record 10 false", "timer 10 false", "timer 20 false", "record 25 false", "timer 30 true")
	})
}

func TestTheWatermarkNeverPassesAWaitingRecord(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode dataflow.RunOption) {
		got, _ := run(t, func(env *dataflow.Env) rows {
			return op.Process(byKey(readTimed(env, time.Hour, times(20, 10))), processor{
				OnRecord: func(c *scope, e event) error {
					c.Emit(row("record", c.Watermark().Before(e.time())))
					return setTimer(c, e)
				},
				OnTimer: func(c *scope, timer op.Timer) error {
					c.Emit(row("timer", !c.Watermark().Before(timer.At), c.Watermark().Before(time.UnixMilli(20))))
					return nil
				},
			}, op.InTimeOrder())
		}, mode)
		wantSequence(t, got, "record true", "timer true true", "record true", "timer true false")
	})
}

func TestALateRecordDoesNotWaitItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := startLive(t, func(j *liveJob, env *dataflow.Env) rows {
			return heartbeat(op.EventTime(j.read(env, 0), event.time, 0))
		})
		j.send(0, times(100)...)
		j.expect()
		j.send(0, times(85)...)
		j.expect("record 85 false", "timer 95 false")
	})
}

func TestTheLoopOverAMapMayChangeIt(t *testing.T) {
	entries := op.NewMapState[int64, int64]("entries")
	got, _ := run(t, func(env *dataflow.Env) rows {
		return op.Process(byKey(read(env, times(0))), processor{OnRecord: func(c *scope, _ event) error {
			for key := range int64(5) {
				entries.Set(c, key, key)
			}
			for key, value := range entries.All(c) {
				if c.Emit(row(key, value)); key == 0 {
					entries.Delete(c, 1)
					entries.Set(c, 2, 20)
				} else {
					entries.Clear(c)
				}
			}
			return nil
		}}, op.Uses(entries))
	})
	wantSequence(t, got, "0 0", "2 20")
}

func TestListsSetFromOneSliceGrowApart(t *testing.T) {
	list, shared := op.NewListState[int64]("list"), make([]int64, 1, 8)
	got, _ := run(t, func(env *dataflow.Env) rows {
		return op.Process(byKey(read(env, []event{{"a", 0, 1}, {"b", 0, 2}, {"a", 0, 3}})), processor{OnRecord: func(c *scope, e event) error {
			if list.Get(c) == nil {
				list.Set(c, shared)
			}
			list.Add(c, e.Value)
			c.Emit(row(list.Get(c)))
			return nil
		}}, op.Uses(list))
	}, streaming)
	wantRows(t, got, "[0 1]", "[0 2]", "[0 1 3]")
}

func TestAValueThatIsReadAndClearedCanBeSetAgain(t *testing.T) {
	last := op.NewValueState[int64]("last")
	got, _ := run(t, func(env *dataflow.Env) rows {
		return op.Process(byKey(read(env, []event{{"a", 0, 1}, {"a", 0, 2}, {"b", 0, 3}, {"a", 0, 4}})), processor{OnRecord: func(c *scope, e event) error {
			before, _ := last.Get(c)
			last.Clear(c)
			last.Set(c, e.Value)
			c.Emit(row(e.Key, before))
			return nil
		}}, op.Uses(last))
	}, streaming)
	wantRows(t, got, "a 0", "a 1", "b 0", "a 2")
}

func TestAProcessorsMistakesAreNamed(t *testing.T) {
	again := func(c *scope, timer op.Timer) error {
		c.SetTimer(timer.At.Add(ms))
		return nil
	}
	for want, test := range map[string]struct {
		processor processor
		untimed   bool
	}{
		"has no OnRecord":                 {},
		"has no OnTimer":                  {processor: processor{OnRecord: setTimer}},
		"SetTimer needs event time":       {processor: processor{OnRecord: setTimer}, untimed: true},
		"stop when Context.Ended is true": {processor: processor{OnRecord: setTimer, OnTimer: again}},
		"has not declared with op.Uses": {processor: processor{OnRecord: func(c *scope, _ event) error {
			op.NewValueState[int64]("stray").Clear(c)
			return nil
		}}},
	} {
		t.Run(want, func(t *testing.T) {
			_, _, err := try(t, func(env *dataflow.Env) rows {
				if test.untimed {
					return op.Process(byKey(read(env, times(1))), test.processor)
				}
				return op.Process(byKey(readTimed(env, 0, times(1))), test.processor)
			}, streaming)
			wantError(t, err, want, "Process")
		})
	}
}
