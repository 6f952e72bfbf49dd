package operators_test

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// lateInput is one split that is in worse order than its job allows for.
func lateInput(c *trial) []event {
	c.mode, c.disorder = dataflow.Streaming, 70
	c.fixed = append(c.fixed, dataflow.WithParallelism(1))
	input := slices.MaxFunc(c.input(), func(a, b []event) int { return len(a) - len(b) })
	c.records, c.disorder = len(input), c.Int64N(20)
	return input
}

func lateWindows(c *trial, input []event, a aggregation, windows op.Windows, lateness int64) []string {
	return c.run(func(env *dataflow.Env) rows {
		late := op.NewSideOutput[event]()
		results := a.window(byKey(c.readTimed(env, [][]event{input})), windows, op.AllowLateness(time.Duration(lateness)*ms), op.DroppedTo(late))
		return op.Union(results, droppedRows(results, late))
	})
}

func droppedRows(of rows, side *op.SideOutput[event]) rows {
	return op.Map(op.Side(of, side), func(e event) string { return "dropped " + e.row() })
}

func TestLateRecordsInGridWindowsMatchTheModel(t *testing.T) {
	type keyedWindow struct {
		key string
		window
	}
	forSeeds(t, 60, func(t *testing.T, c *trial) {
		input, kind, a, lateness := lateInput(c), drawGrid(c), oneOf(c, aggregations...), oneOf[int64](c, 0, 1, 15, 40)
		var want []string
		contents, watermark := map[keyedWindow][]event{}, int64(math.MinInt64)
		advance := func(to int64) {
			for w, all := range contents {
				if watermark < w.end-1 && w.end-1 <= to {
					want = append(want, row(w.key, w.start, w.end, a.model(all)))
				}
			}
			watermark = max(watermark, to)
		}
		for _, e := range input {
			own, taken := kind.divide([]event{e}), false
			for w := range own {
				if keyed := (keyedWindow{e.Key, w}); w.end-1+lateness > watermark {
					if contents[keyed], taken = append(contents[keyed], e), true; w.end-1 <= watermark {
						want = append(want, row(e.Key, w.start, w.end, a.model(contents[keyed]), "late"))
					}
				}
			}
			if len(own) > 0 && !taken {
				want = append(want, "dropped "+e.row())
			}
			advance(e.At - c.disorder - 1)
		}
		advance(math.MaxInt64)
		wantRows(t, lateWindows(c, input, a, kind.windows, lateness), want...)
	})
}

// sessionModel keeps every session for ever, closed ones too.
type sessionModel struct {
	gap, lateness, watermark int64
	result                   func([]event) any
	sessions                 []*modelSession
	rows                     []string
}

type modelSession struct {
	window
	events []event
	// given is the windows of the results that it has given or absorbed, and fired whether they are its own.
	given []window
	fired bool
}

func (m *sessionModel) add(e event) {
	merged := &modelSession{window: window{e.At, e.At + m.gap}, events: []event{e}}
	var rest []*modelSession
	own, inside, touchesClosed := merged.window, false, false
	for _, s := range m.sessions {
		if s.events[0].Key != e.Key || s.end <= own.start || own.end <= s.start {
			rest = append(rest, s)
			continue
		}
		inside, touchesClosed = inside || s.start <= e.At, touchesClosed || m.closed(s.window)
		merged.window = window{min(merged.start, s.start), max(merged.end, s.end)}
		merged.events, merged.given = append(merged.events, s.events...), append(merged.given, s.given...)
	}
	if touchesClosed || !inside && m.closed(own) {
		m.rows = append(m.rows, "dropped "+e.row())
		return
	}
	if m.sessions = rest; merged.end-1 <= m.watermark {
		m.fire(merged, " late")
	}
	m.sessions = append(m.sessions, merged)
}

func (m *sessionModel) closed(w window) bool { return w.end-1+m.lateness <= m.watermark }

func (m *sessionModel) fire(s *modelSession, mark string) {
	r := row(s.events[0].Key, s.start, s.end, m.result(s.events)) + mark
	slices.SortFunc(s.given, func(a, b window) int { return cmp.Compare(a.start, b.start) })
	for _, old := range s.given {
		r = row(r, "replaces", old.start, old.end)
	}
	m.rows, s.given, s.fired = append(m.rows, r), []window{s.window}, true
}

func (m *sessionModel) advance(to int64) {
	m.watermark = max(m.watermark, to)
	for _, s := range m.sessions {
		if !s.fired && s.end-1 <= m.watermark {
			m.fire(s, "")
		}
	}
}

func TestLateRecordsInSessionsMatchTheModel(t *testing.T) {
	forSeeds(t, 60, func(t *testing.T, c *trial) {
		input, a := lateInput(c), oneOf(c, aggregations...)
		m := sessionModel{gap: 1 + c.Int64N(30), lateness: oneOf[int64](c, 0, 1, 15, 40), watermark: math.MinInt64, result: a.model}
		for _, e := range input {
			m.add(e)
			m.advance(e.At - c.disorder - 1)
		}
		m.advance(math.MaxInt64)
		wantRows(t, lateWindows(c, input, a, session(m.gap).windows, m.lateness), m.rows...)
	})
}

// Which records are late is open at a higher parallelism, but none may be lost or repeated.
func TestEachRecordIsInAWindowOrDropped(t *testing.T) {
	forSeeds(t, 24, func(t *testing.T, c *trial) {
		c.mode, c.disorder = dataflow.Streaming, 70
		input, windows := c.input(), oneOf(c, op.Tumbling(10*ms), op.Session(8*ms))
		c.disorder = 0
		want := make([]string, 0, c.records)
		for _, e := range slices.Concat(input...) {
			want = append(want, e.row())
		}
		gathers := oneOf(c, op.All[event](), op.Top(int64(c.records)+1, byValue))
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			late := op.NewSideOutput[event]()
			results := op.Window(byKey(c.readTimed(env, input)), windows, gathers, op.DroppedTo(late))
			return op.Map(op.Union(op.Side(results, late), op.FlatMap(results, func(w op.Windowed[string, []event], emit func(event)) {
				for _, e := range w.Value {
					emit(e)
				}
			})), event.row)
		}), want...)
	})
}

func TestAMergedSessionNamesTheResultsItReplaces(t *testing.T) {
	got, _ := run(t, func(env *dataflow.Env) rows {
		return counting.window(byKey(readTimed(env, 0, times(0, 18, 50, 9))), op.Session(10*ms), op.AllowLateness(time.Second))
	}, streaming)
	wantSequence(t, got, "a 0 10 1", "a 18 28 1", "a 0 28 3 late replaces 0 10 replaces 18 28", "a 50 60 1")
}

func TestAWindowStaysClosedAfterARestore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := startLive(t, func(j *liveJob, env *dataflow.Env) rows {
			late := op.NewSideOutput[event]()
			results := counting.window(byKey(op.EventTime(j.read(env, 0), event.time, 0)), op.Tumbling(10*ms), op.DroppedTo(late))
			return op.Union(results, droppedRows(results, late))
		})
		j.send(0, times(1, 25)...)
		j.expect("a 0 10 1")
		j.stop()
		j.start(dataflow.WithParallelism(3))
		j.send(0, times(2, 26)...)
		j.finish()
		j.expect("dropped a 2 1", "a 20 30 2")
	})
}

func TestRecordsOfOneTimeAreNotLate(t *testing.T) {
	input := append(series(1000, 1, 5000, 0), event{"k0", 4999, -1})
	for _, batchSize := range []int{1, 64, 1024} {
		got, result := run(t, func(env *dataflow.Env) rows {
			late := op.NewSideOutput[event]()
			results := counting.window(byKey(readTimed(env, 0, input)), op.Tumbling(ms), op.DroppedTo(late))
			return op.Union(results, droppedRows(results, late))
		}, streaming, dataflow.WithBatchSize(batchSize))
		if wantRows(t, got, "k0 5000 5001 1000", "dropped k0 4999 -1"); result.Counters["late records"] != 1 {
			t.Errorf("got the counters %v, want 1 late record", result.Counters)
		}
	}
}

func TestNoRecordIsLateInBatchMode(t *testing.T) {
	got, _ := run(t, func(env *dataflow.Env) rows {
		return counting.window(byKey(readTimed(env, 0, times(1, 1000, 2))), op.Tumbling(10*ms))
	})
	wantRows(t, got, "a 0 10 2", "a 1000 1010 1")
}

func TestASideOutputServesManyJobs(t *testing.T) {
	late := op.NewSideOutput[event]()
	for range 2 {
		got, _ := run(t, func(env *dataflow.Env) rows {
			return droppedRows(counting.window(byKey(readTimed(env, 0, times(100, 1))), op.Tumbling(10*ms), op.DroppedTo(late)), late)
		}, streaming)
		wantRows(t, got, "dropped a 1 1")
	}
}
