package operators_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func TestProcessingTimeWindowsCloseByTheClock(t *testing.T) {
	type result struct{ start, end, count int64 }
	// Records come at 0, 4 and 12 seconds.
	for name, test := range map[string]struct {
		windows op.Windows
		want    []result
	}{
		"tumbling": {op.Tumbling(10 * time.Second), []result{{0, 10, 2}, {10, 20, 1}}},
		"sliding":  {op.Sliding(10*time.Second, 5*time.Second), []result{{-5, 5, 2}, {0, 10, 2}, {5, 15, 1}, {10, 20, 1}}},
		"hopping":  {op.Sliding(3*time.Second, 10*time.Second), []result{{0, 3, 1}, {10, 13, 1}}},
		"session":  {op.Session(5 * time.Second), []result{{0, 9, 2}, {12, 17, 1}}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now().UnixMilli()
				j := startLive(t, func(j *liveJob, env *dataflow.Env) rows {
					return counting.window(byKey(op.EventTime(j.read(env, 0), event.time, 0)), test.windows.InProcessingTime())
				})
				for second := range int64(30) {
					var want []string
					for _, w := range test.want {
						if w.end == second {
							want = append(want, row("a", began+1000*w.start, began+1000*w.end, w.count))
						}
					}
					if j.expect(want...); second == 0 || second == 4 || second == 12 {
						j.send(0, times(second<<40)...)
					}
					if second == 7 {
						j.stop()
						j.start(dataflow.WithParallelism(2))
					}
					time.Sleep(time.Second - ms)
					j.expect()
					time.Sleep(ms)
				}
			})
		})
	}
}

func TestProcessingTimeWindowsCloseAtTheEnd(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode dataflow.RunOption) {
		synctest.Test(t, func(t *testing.T) {
			now := time.Now().UnixMilli()
			for _, windows := range []op.Windows{op.Tumbling(time.Hour), op.Session(time.Hour)} {
				wantRows(t, countIn(t, windows.InProcessingTime(), mode, times(1, 2, 3)), row("a", now, now+3_600_000, 3))
			}
		})
	})
}

// reminders sets a timer for as many seconds after it was made as an event's
// value says, or deletes that timer if the value is negative.
func reminders() processor {
	began := time.Now()
	return processor{
		OnRecord: func(c *scope, e event) error {
			if e.Value < 0 {
				c.DeleteProcessingTimer(began.Add(time.Duration(-e.Value) * time.Second))
			} else {
				c.SetProcessingTimer(began.Add(time.Duration(e.Value) * time.Second))
			}
			return nil
		},
		OnTimer: func(c *scope, timer op.Timer) error {
			c.Emit(row(c.Key(), timer.At.Sub(began), timer.ProcessingTime))
			return nil
		},
	}
}

func TestProcessingTimersFireOnceAndSurviveARestore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remind := reminders()
		j := startLive(t, func(j *liveJob, env *dataflow.Env) rows { return op.Process(byKey(j.read(env, 0)), remind) })
		j.send(0, event{"a", 0, 9}, event{"a", 0, 2}, event{"a", 0, 2}, event{"b", 0, 1}, event{"b", 0, -1}, event{"b", 0, 5}, event{"c", 0, 99})
		time.Sleep(2 * time.Second)
		j.expect()
		time.Sleep(ms)
		j.expect("a 2s true")
		j.stop()
		time.Sleep(5 * time.Second)
		j.start(dataflow.WithParallelism(3))
		j.expect("b 5s true")
		time.Sleep(2 * time.Second)
		j.expect("a 9s true")
		j.finish()
		j.expect("c 1m39s true")
	})
}

func TestEveryProcessingTimerFiresAtTheEndThoughOneRepeats(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode dataflow.RunOption) {
		synctest.Test(t, func(t *testing.T) {
			remind := reminders()
			repeat := processor{OnRecord: remind.OnRecord, OnTimer: func(c *scope, timer op.Timer) error {
				c.SetProcessingTimer(timer.At.Add(time.Second))
				return remind.OnTimer(c, timer)
			}}
			got, _ := run(t, func(env *dataflow.Env) rows {
				return op.Process(byKey(read(env, []event{{"a", 0, 1}, {"a", 0, 60}, {"b", 0, 30}})), repeat)
			}, mode)
			wantRows(t, got, "a 1s true", "a 1m0s true", "b 30s true")
		})
	})
}

func TestWhatAProcessingTimerEmitsIsOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remind := reminders()
		j := startLive(t, func(j *liveJob, env *dataflow.Env) rows {
			timed := op.Filter(op.EventTime(j.read(env, 0), event.time, 0), func(e event) bool { return e.Value > 0 })
			return stamped(op.Process(byKey(timed), remind))
		})
		j.send(0, event{"a", 10, 1}, event{"a", 10, 60}, event{"a", 20, 0})
		time.Sleep(2 * time.Second)
		j.expect("a 1s true at 20")
		j.stop()
		j.start()
		j.finish()
		j.expect("a 1m0s true at 20")
	})
}

func TestTimeToLiveGoesByTheClockWithoutEventTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := startLive(t, func(j *liveJob, env *dataflow.Env) rows {
			return op.Map(op.Deduplicate(byKey(j.read(env, 0)), time.Minute), event.row)
		})
		j.send(0, times(1, 2)...)
		time.Sleep(time.Minute - ms)
		j.send(0, times(3)...)
		j.expect("a 1 1")
		time.Sleep(ms)
		j.send(0, times(4, 5)...)
		time.Sleep(time.Second)
		j.send(0, times(6)...)
		j.expect("a 4 1")
	})
}
