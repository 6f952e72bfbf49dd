package operators_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func TestRunningAggregateMatchesTheModel(t *testing.T) {
	for _, a := range aggregations {
		t.Run(a.name, func(t *testing.T) {
			forSeeds(t, 4, func(t *testing.T, c *trial) {
				input := withoutTies(c.input())
				var want []string
				for key, group := range grouped(input) {
					for i, e := range group {
						want = append(want, at(e.At, key, a.model(group[:i+1])))
					}
				}
				wantRows(t, c.run(func(env *dataflow.Env) rows { return stamped(a.running(byKey(c.readTimed(env, input)))) }), want...)
			})
		})
	}
}

func TestRunningCountsNeedNoOrder(t *testing.T) {
	forSeeds(t, 12, func(t *testing.T, c *trial) {
		input, read := c.input(), oneOf(c, c.read, c.readTimed)
		var want []string
		for key, group := range grouped(input) {
			for i := range group {
				want = append(want, row(key, i+1))
			}
		}
		wantRows(t, c.run(func(env *dataflow.Env) rows { return counting.running(byKey(read(env, input)), op.InArrivalOrder()) }), want...)
	})
}

func TestRunningReduceIsGivenTheResultSoFarFirst(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode dataflow.RunOption) {
		got, _ := run(t, func(env *dataflow.Env) rows {
			digits := readTimed(env, time.Second, []event{{"a", 3, 3}, {"a", 1, 1}, {"a", 2, 2}})
			return pairRows(op.RunningReduce(byKey(digits), func(a, b event) event { return event{Value: 10*a.Value + b.Value} }))
		}, mode)
		wantSequence(t, got, "a {a 1 1}", "a { 0 12}", "a { 0 123}")
	})
}

func TestInArrivalOrderDoesNotWaitForTheWatermark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := startLive(t, func(j *liveJob, env *dataflow.Env) rows {
			in := byKey(op.EventTime(j.read(env, 0), event.time, time.Hour))
			return op.Union(
				counting.running(in, op.InArrivalOrder()),
				counting.window(in, op.Counted(2), op.InArrivalOrder()),
				op.Map(op.Deduplicate(in, 0, op.InArrivalOrder()), event.row))
		})
		j.send(0, times(9, 4)...)
		j.expect("a 1", "a 2", "a 4 10 2", "a 9 1")
	})
}

func deduplicateModel(input [][]event, timeToLive int64) (want []string) {
	for _, group := range grouped(input) {
		var kept event
		for i, e := range group {
			if i == 0 || timeToLive > 0 && e.At >= kept.At+timeToLive {
				kept, want = e, append(want, e.row())
			}
		}
	}
	return want
}

func TestDeduplicateMatchesTheModel(t *testing.T) {
	forSeeds(t, 24, func(t *testing.T, c *trial) {
		input, timeToLive := withoutTies(c.input()), oneOf[int64](c, 0, 1, 10, 60)
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			return op.Map(op.Deduplicate(byKey(c.readTimed(env, input)), time.Duration(timeToLive)*ms), event.row)
		}), deduplicateModel(input, timeToLive)...)
	})
}
