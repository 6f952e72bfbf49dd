package operators_test

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// step is an operator with no state, and what it makes of one event.
type step struct {
	apply func(events) events
	model func(event) []event
}

func doubled(e event) event {
	e.Value *= 2
	return e
}

func repeated(e event) []event { return slices.Repeat([]event{e}, int(e.Value%3)) }

func once(e event) []event { return []event{e} }

func onceDoubled(e event) []event { return once(doubled(e)) }

var steps = []step{
	{func(in events) events { return op.Map(in, doubled) }, onceDoubled},
	{func(in events) events { return op.Map(in, doubled, dataflow.Parallelism(2)) }, onceDoubled},
	{func(in events) events {
		return op.TryMap(in, func(e event) (event, error) { return doubled(e), nil }, dataflow.NewChain())
	}, onceDoubled},
	{func(in events) events {
		return op.FlatMap(in, func(e event, emit func(event)) {
			for _, e := range repeated(e) {
				emit(e)
			}
		})
	}, repeated},
	{func(in events) events { return op.Filter(in, func(e event) bool { return e.Value%5 > 0 }) }, func(e event) []event {
		return once(e)[:min(1, e.Value%5)]
	}},
	{func(in events) events {
		return op.MapBatches(in, func(batch []event, emit func(event)) {
			for i := range batch {
				emit(doubled(batch[i]))
			}
			clear(batch)
		})
	}, onceDoubled},
	{op.Rebalance[dataflow.Bounded, event], once},
	{func(in events) events { return op.Map(op.Broadcast(in), doubled, dataflow.Parallelism(3)) }, func(e event) []event {
		return slices.Repeat(onceDoubled(e), 3)
	}},
	{func(in events) events { return op.Union(op.Map(in, doubled), in, in) }, func(e event) []event { return []event{doubled(e), e, e} }},
}

func TestStatelessStepsMatchTheModelAndKeepTimes(t *testing.T) {
	forSeeds(t, 48, func(t *testing.T, c *trial) {
		input := c.input()
		drawn, all := make([]step, 1+c.IntN(4)), slices.Concat(input...)
		for i := range drawn {
			drawn[i] = oneOf(c, steps...)
			var next []event
			for _, e := range all {
				next = append(next, drawn[i].model(e)...)
			}
			all = next
		}
		var want []string
		for _, e := range all {
			want = append(want, at(e.At, e.row()))
		}
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			flow := c.readTimed(env, input)
			for _, s := range drawn {
				flow = s.apply(flow)
			}
			return stamped(op.Map(flow, event.row))
		}), want...)
	})
}

func TestMapBatchesGivesASummaryTheLatestTime(t *testing.T) {
	forSeeds(t, 8, func(t *testing.T, c *trial) {
		input, total := c.input(), 0
		got := c.run(func(env *dataflow.Env) rows {
			summaries := op.MapBatches(c.readTimed(env, input), func(batch []event, emit func(event)) {
				emit(event{"", slices.MaxFunc(batch, func(a, b event) int { return int(a.At - b.At) }).At, int64(len(batch))})
			})
			return op.Process(byKey(summaries), processor{OnRecord: func(c *scope, e event) error {
				for range e.Value {
					c.Emit(row(c.Time().UnixMilli() - e.At))
				}
				return nil
			}})
		})
		for _, split := range input {
			total += len(split)
		}
		wantRows(t, got, slices.Repeat([]string{"0"}, total)...)
	})
}

func TestRebalanceDealsEvenly(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode dataflow.RunOption) {
		got, _ := run(t, func(env *dataflow.Env) rows {
			return op.MapWith(op.Rebalance(read(env, series(9, 1, 0, 0))), func(s *dataflow.Subtask) (func(event) (string, error), error) {
				return func(event) (string, error) { return row(s.Index(), "of", s.Parallelism()), nil }, nil
			})
		}, mode, dataflow.WithParallelism(3))
		wantRows(t, got, slices.Repeat([]string{"0 of 3", "1 of 3", "2 of 3"}, 3)...)
	})
}

func TestAFunctionMadeForEachSubtaskCountsAndIsClosed(t *testing.T) {
	var closed atomic.Int64
	_, result := run(t, func(env *dataflow.Env) rows {
		return op.FlatMapWith(op.Rebalance(read(env, series(10, 1, 0, 0))), func(s *dataflow.Subtask) (func(event, func(string)) error, error) {
			s.Defer(func() error {
				closed.Add(1)
				return nil
			})
			sum := s.Counter("sum")
			return func(e event, _ func(string)) error {
				sum.Add(e.Value)
				return nil
			}, nil
		})
	}, dataflow.WithParallelism(3))
	if closed.Load() != 3 || result.Counters["sum"] != 45 {
		t.Errorf("got %d closes and the counters %v, want 3 and a sum of 45", closed.Load(), result.Counters)
	}
}

func TestAnErrorNamesItsOperator(t *testing.T) {
	name := dataflow.Name("culprit")
	for test, apply := range map[string]func(events) rows{
		"TryMap": func(in events) rows {
			return op.TryMap(in, func(event) (string, error) { return "", errInjected }, name)
		},
		"opening": func(in events) rows {
			return op.MapWith(in, func(*dataflow.Subtask) (func(event) (string, error), error) { return nil, errInjected }, name)
		},
		"MapBatchesWith": func(in events) rows {
			return op.MapBatchesWith(in, func(*dataflow.Subtask) (func([]event, func(string)) error, error) {
				return func([]event, func(string)) error { return errInjected }, nil
			}, name)
		},
		"below a FlatMap that never ends": func(in events) rows {
			return op.TryMap(op.FlatMap(in, func(e event, emit func(event)) {
				for {
					emit(e)
				}
			}), func(event) (string, error) { return "", errInjected }, name)
		},
		"OnRecord": func(in events) rows {
			return op.Process(byKey(in), processor{OnRecord: func(*scope, event) error { return errInjected }}, name)
		},
		"OnTimer": func(in events) rows {
			return op.Process(byKey(in), processor{OnRecord: setTimer, OnTimer: func(*scope, op.Timer) error { return errInjected }}, name)
		},
		"a panic in an aggregator": func(in events) rows {
			return windowRows(op.Window(byKey(in), op.Tumbling(10*ms), op.Reducing(func(event, event) event { panic(errInjected) }), name))
		},
	} {
		t.Run(test, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, mode dataflow.RunOption) {
				_, _, err := try(t, func(env *dataflow.Env) rows { return apply(readTimed(env, 0, times(1, 2))) }, mode)
				if wantError(t, err, "culprit", "stateless_test.go"); !errors.Is(err, errInjected) {
					t.Errorf("%v does not wrap its cause", err)
				}
			})
		})
	}
}

// bag is a record that can be changed in place.
type bag struct {
	Numbers []int64
	Names   map[string]int64
}

func bagOf(e event) bag { return bag{[]int64{e.Value}, map[string]int64{e.Key: e.Value}} }

// spoil shows a bag, and then changes it.
func spoil(b bag) string {
	shown := row(b)
	b.Numbers[0], b.Names["spoilt"] = -1, -1
	return shown
}

func TestABranchThatChangesItsRecordsLeavesTheOthersAlone(t *testing.T) {
	forSeeds(t, 24, func(t *testing.T, c *trial) {
		input := c.input()
		branches := []func(dataflow.DataSet[bag]) rows{
			func(in dataflow.DataSet[bag]) rows { return op.Map(in, spoil) },
			func(in dataflow.DataSet[bag]) rows { return op.Map(op.Rebalance(in), spoil) },
			func(in dataflow.DataSet[bag]) rows { return op.Map(op.Union(in, in), spoil) },
			func(in dataflow.DataSet[bag]) rows { return op.Map(op.Broadcast(in), spoil, dataflow.Parallelism(2)) },
			func(in dataflow.DataSet[bag]) rows {
				return op.Map(op.Rebalance(in), func(b bag) string { return row(b) }, dataflow.ReadOnly())
			},
		}
		c.Shuffle(len(branches), func(i, j int) { branches[i], branches[j] = branches[j], branches[i] })
		var want []string
		for _, e := range slices.Concat(input...) {
			want = append(want, slices.Repeat([]string{row(bagOf(e))}, 7)...)
		}
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			bags := op.Map(c.read(env, input), bagOf)
			all := branches[0](bags)
			for _, branch := range branches[1:] {
				all = op.Union(all, branch(bags))
			}
			return all
		}), want...)
	})
}
