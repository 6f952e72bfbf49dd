package operators_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata" // for machines with no zone files

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

type window struct{ start, end int64 }

// windowKind is some windows and their model, which divides one key's events in time order.
type windowKind struct {
	windows op.Windows
	divide  func([]event) map[window][]event
}

func sliding(size, slide, offset int64) windowKind {
	windows := op.Sliding(time.Duration(size)*ms, time.Duration(slide)*ms)
	if size == slide {
		windows = op.Tumbling(time.Duration(size) * ms)
	}
	return windowKind{windows.Offset(time.Duration(offset) * ms), func(all []event) map[window][]event {
		divided := map[window][]event{}
		for _, e := range all {
			for start := e.At - size + 1; start <= e.At; start++ {
				if w := (window{start, start + size}); (start-offset)%slide == 0 {
					divided[w] = append(divided[w], e)
				}
			}
		}
		return divided
	}}
}

func session(gap int64) windowKind {
	return windowKind{op.Session(time.Duration(gap) * ms), func(all []event) map[window][]event {
		divided, first := map[window][]event{}, 0
		for i, e := range all {
			if i+1 == len(all) || all[i+1].At-e.At >= gap {
				divided[window{all[first].At, e.At + gap}], first = all[first:i+1], i+1
			}
		}
		return divided
	}}
}

func drawGrid(c *trial) windowKind {
	size := 1 + c.Int64N(60)
	return sliding(size, oneOf(c, size, 1+size/4, 1+c.Int64N(size), size+1+c.Int64N(20)), c.Int64N(200)-100)
}

var windowKinds = map[string]func(*trial) windowKind{
	"tumbling": func(c *trial) windowKind { size := 1 + c.Int64N(80); return sliding(size, size, c.Int64N(200)-100) },
	"sliding": func(c *trial) windowKind {
		slide := 3 + c.Int64N(20)
		return sliding(slide*(1+c.Int64N(4))+oneOf(c, slide, 1+c.Int64N(slide)), slide, c.Int64N(200)-100)
	},
	"hopping": func(c *trial) windowKind {
		size := 1 + c.Int64N(30)
		return sliding(size, size+1+c.Int64N(30), c.Int64N(50))
	},
	"session": func(c *trial) windowKind { return session(1 + c.Int64N(30)) },
}

func (k windowKind) model(splits [][]event, result func([]event) any) (want []string) {
	for key, group := range grouped(splits) {
		for w, all := range k.divide(group) {
			want = append(want, at(w.end-1, key, w.start, w.end, result(all)))
		}
	}
	return want
}

func TestWindowsMatchTheModel(t *testing.T) {
	for name, draw := range windowKinds {
		for _, a := range aggregations {
			t.Run(name+"/"+a.name, func(t *testing.T) {
				forSeeds(t, 8, func(t *testing.T, c *trial) {
					input, kind, lateness := c.input(), draw(c), oneOf(c, 0, 0, 25*ms)
					wantRows(t, c.run(func(env *dataflow.Env) rows {
						return stamped(a.window(byKey(c.readTimed(env, input)), kind.windows, op.AllowLateness(lateness)))
					}), kind.model(input, a.model)...)
				})
			})
		}
	}
}

func TestCountedWindowsMatchTheModel(t *testing.T) {
	forSeeds(t, 24, func(t *testing.T, c *trial) {
		input, size, a := withoutTies(c.input()), 1+c.IntN(6), oneOf(c, aggregations...)
		var want []string
		for key, group := range grouped(input) {
			for all := range slices.Chunk(group, size) {
				want = append(want, row(key, all[0].At, all[len(all)-1].At+1, a.model(all)))
			}
		}
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			return a.window(byKey(c.readTimed(env, input)), op.Counted(int64(size)))
		}), want...)
	})
}

func TestCountedWindowsNeedNoEventTime(t *testing.T) {
	forSeeds(t, 8, func(t *testing.T, c *trial) {
		input, never := c.input(), time.Time{}.UnixMilli()
		var want []string
		for key, group := range grouped(input) {
			for all := range slices.Chunk(group, 4) {
				want = append(want, row(key, never, never, len(all)))
			}
		}
		wantRows(t, c.run(func(env *dataflow.Env) rows { return counting.window(byKey(c.read(env, input)), op.Counted(4)) }), want...)
	})
}

func TestTopNMatchesTheModel(t *testing.T) {
	forSeeds(t, 16, func(t *testing.T, c *trial) {
		input, kind, n := c.input(), oneOf(c, drawGrid(c), session(5)), 1+c.IntN(4)
		all := slices.Concat(input...)
		for i := range all {
			all[i].Key = "{}"
		}
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			return stamped(op.Map(op.WindowTopN(c.readTimed(env, input), kind.windows, int64(n), byValue), func(w op.Windowed[struct{}, []event]) string {
				return row(w.Key, w.Start.UnixMilli(), w.End.UnixMilli(), valuesOf(w.Value))
			}))
		}), kind.model([][]event{all}, func(all []event) any { return greatest(n, all) })...)
	})
}

func TestDaysMatchTheCalendar(t *testing.T) {
	// Their clocks change by night, at midnight either way, by half an hour, and by a whole day.
	zones := []string{"Europe/Berlin", "America/Sao_Paulo", "America/Havana", "Australia/Lord_Howe", "Pacific/Apia", "UTC"}
	for _, name := range zones {
		t.Run(name, func(t *testing.T) {
			forSeeds(t, 2, func(t *testing.T, c *trial) {
				const quarter = 15 * 60 * 1000
				zone, a := zoneOf(t, name), oneOf(c, aggregations...)
				input := [][]event{series(900, 1, time.Date(2011, 9, 1, 0, 0, 0, 0, time.UTC).UnixMilli()+c.Int64N(96)*quarter, 25*quarter)}
				c.records, c.align = 900, false
				date := func(millis int64) int { return time.UnixMilli(millis).In(zone).YearDay() }
				days := windowKind{op.Days(zone), func(all []event) map[window][]event {
					divided := map[window][]event{}
					for _, e := range all {
						w := window{e.At, e.At}
						for date(w.start-quarter) == date(e.At) {
							w.start -= quarter
						}
						for date(w.end) == date(e.At) {
							w.end += quarter
						}
						divided[w] = append(divided[w], e)
					}
					return divided
				}}
				lateness := op.AllowLateness(oneOf(c, 0, time.Hour))
				wantRows(t, c.run(func(env *dataflow.Env) rows {
					return stamped(a.window(byKey(c.readTimed(env, input)), days.windows, lateness))
				}), days.model(input, a.model)...)
			})
		})
	}
}

func zoneOf(t *testing.T, name string) *time.Location {
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

// countIn counts events that are never late.
func countIn(t *testing.T, windows op.Windows, mode dataflow.RunOption, splits ...[]event) []string {
	t.Helper()
	got, _ := run(t, func(env *dataflow.Env) rows {
		return counting.window(byKey(readTimed(env, time.Minute, splits...)), windows)
	}, mode)
	return got
}

func TestDaysInBerlinHave23And25Hours(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode dataflow.RunOption) {
		const hour = 3_600_000
		spring, autumn := time.Date(2024, 3, 30, 23, 0, 0, 0, time.UTC).UnixMilli(), time.Date(2024, 10, 26, 22, 0, 0, 0, time.UTC).UnixMilli()
		wantRows(t, countIn(t, op.Days(zoneOf(t, "Europe/Berlin")), mode, times(spring, spring+23*hour-1, autumn, autumn+25*hour-1, autumn+25*hour)),
			row("a", spring, spring+23*hour, 2), row("a", autumn, autumn+25*hour, 2), row("a", autumn+25*hour, autumn+49*hour, 1))
	})
}

func TestWindowsBeforeTheEpoch(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode dataflow.RunOption) {
		input, windows := times(-15_000, -10_000, -1), op.Tumbling(10*time.Second)
		wantRows(t, countIn(t, windows, mode, input), "a -20000 -10000 1", "a -10000 0 2")
		wantRows(t, countIn(t, windows.Offset(-3*time.Second), mode, input), "a -23000 -13000 1", "a -13000 -3000 1", "a -3000 7000 1")
	})
}

func TestExtremeTimesNeverWrap(t *testing.T) {
	const far, longest = 1_152_921_504_606_000_000, math.MaxInt64 / 1_000_000
	inBothModes(t, func(t *testing.T, mode dataflow.RunOption) {
		for i, windows := range []op.Windows{
			op.Tumbling(longest * ms), op.Sliding(longest*ms, longest/2*ms), op.Session(longest * ms), op.Days(zoneOf(t, "Europe/Berlin")),
		} {
			got, _ := run(t, func(env *dataflow.Env) rows {
				timed := readTimed(env, math.MaxInt64, times(-far, far))
				return op.Map(op.Window(byKey(timed), windows, op.All[event](), op.AllowLateness(math.MaxInt64)), func(w op.Windowed[string, []event]) string {
					return row(w.Value[0].At, len(w.Value), !w.Start.After(w.Value[0].time()) && w.End.After(w.Value[0].time()))
				})
			}, mode)
			t.Run(fmt.Sprint(i), func(t *testing.T) { wantRows(t, slices.Compact(got), row(-far, 1, true), row(far, 1, true)) })
		}
		_, _, err := try(t, func(env *dataflow.Env) rows { return op.Map(readTimed(env, 0, times(math.MaxInt64)), event.row) }, mode)
		wantError(t, err, "more than 36 million years")
	})
}

func TestSlideThatDoesNotDivideTheSizeFromAnOriginCenturiesBack(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode dataflow.RunOption) {
		origin, input := time.Date(1525, 3, 1, 0, 0, 0, 123e6, time.UTC), series(300, 300, 1_700_000_000_000, 7)
		got, _ := run(t, func(env *dataflow.Env) rows {
			return stamped(counting.window(byKey(readTimed(env, 0, input)), op.Sliding(1600*ms, 700*ms).Origin(origin)))
		}, mode)
		wantRows(t, got, sliding(1600, 700, origin.UnixMilli()).model([][]event{input}, counting.model)...)
		if len(got) <= 2*len(input) || len(got) >= 3*len(input) {
			t.Errorf("%d records are in %d windows, want 2 or 3 each", len(input), len(got))
		}
	})
}

func TestARecordBridgesTwoSessionsInAnyOrder(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode dataflow.RunOption) {
		for _, order := range [][]event{times(0, 18, 9), times(0, 9, 18), times(9, 0, 18), times(9, 18, 0), times(18, 0, 9), times(18, 9, 0)} {
			wantRows(t, countIn(t, op.Session(10*ms), mode, order), "a 0 28 3")
			wantRows(t, countIn(t, op.Session(10*ms), mode, order[:1], order[1:2], order[2:]), "a 0 28 3")
		}
	})
}

func TestWindowResultsAreOnTimeForTheNextWindow(t *testing.T) {
	forSeeds(t, 12, func(t *testing.T, c *trial) {
		input := c.input()
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			sums := op.Map(op.Window(byKey(c.readTimed(env, input)), op.Tumbling(10*ms), op.Reducing(addValues)), func(w op.Windowed[string, event]) event { return w.Value })
			return stamped(aggregations[2].window(byKey(sums), op.Tumbling(50*ms)))
		}), sliding(50, 50, 0).model(input, aggregations[2].model)...)
	})
}

func TestWindowsFireAsTheWatermarkPasses(t *testing.T) {
	for name, test := range map[string]struct {
		windows op.Windows
		want    string
	}{
		"tumbling": {op.Tumbling(10 * ms), "a 0 10 1"},
		"sliding":  {op.Sliding(20*ms, 10*ms), "a -10 10 1"},
		"session":  {op.Session(7 * ms), "a 3 10 1"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				j := startLive(t, func(j *liveJob, env *dataflow.Env) rows {
					return counting.window(byKey(op.EventTime(j.read(env, 0), event.time, 5*ms)), test.windows)
				}, dataflow.WithParallelism(3))
				j.send(0, event{"a", 3, 1}, event{"b", 14, 1})
				j.expect()
				j.send(0, event{"b", 15, 1})
				j.expect(test.want)
			})
		})
	}
}
