package operators_test

import (
	"slices"
	"sync/atomic"
	"testing"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// addAll adds the values of a whole set to each event's, and spoils its copy of the set.
func addAll(in, set events) events {
	all := op.NewBroadcastSet(set)
	return op.MapWith(in, func(s *dataflow.Subtask) (func(event) (event, error), error) {
		records, err := all.Records(s)
		sum := sumOf(records)
		clear(records)
		return func(e event) (event, error) { return event{e.Key, e.At, (e.Value + sum) % 1009}, nil }, err
	}, op.Uses(all))
}

func addAllModel(in, set []event) (out []event) {
	for _, e := range in {
		out = append(out, event{e.Key, e.At, (e.Value + sumOf(set)) % 1009})
	}
	return out
}

func rowsOf(all []event) (shown []string) {
	for _, e := range all {
		shown = append(shown, e.row())
	}
	return shown
}

func TestBroadcastSetsMatchTheModel(t *testing.T) {
	forSeeds(t, 16, func(t *testing.T, c *trial) {
		input, other := c.input(), c.input()
		all := slices.Concat(input...)
		ownSet := c.IntN(2) == 0
		want := addAllModel(all, slices.Concat(other...))
		if ownSet {
			want = addAllModel(want, all)
		}
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			in := c.read(env, input)
			out := addAll(in, c.read(env, other))
			if ownSet {
				out = addAll(out, in)
			}
			return op.Map(out, event.row)
		}), rowsOf(want)...)
	})
}

func TestAnUndeclaredBroadcastSetFails(t *testing.T) {
	_, _, err := try(t, func(env *dataflow.Env) rows {
		set := op.NewBroadcastSet(read(env, times(1)))
		return op.MapWith(read(env, times(1)), func(s *dataflow.Subtask) (func(event) (string, error), error) {
			_, err := set.Records(s)
			return nil, err
		})
	})
	wantError(t, err, "has not declared with op.Uses")
}

func sumByKey(in events) events {
	return op.Map(op.Reduce(byKey(in), addValues), func(p op.Pair[string, event]) event { return event{p.Key, 0, p.Value.Value} })
}

func sumByKeyModel(in []event) (out []event) {
	for key, group := range grouped([][]event{in}) {
		out = append(out, event{key, 0, sumOf(group)})
	}
	return out
}

func TestTwoLoopsInARowMatchTheModel(t *testing.T) {
	forSeeds(t, 24, func(t *testing.T, c *trial) {
		initial, fixed, first, second := c.input(), c.input(), c.IntN(4), c.IntN(4)
		want := slices.Concat(initial...)
		for range first {
			want = sumByKeyModel(addAllModel(slices.Concat(fixed...), want))
		}
		between := want
		for range second {
			want = sumByKeyModel(slices.Concat(addAllModel(want, want), between))
		}
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			data := c.read(env, fixed)
			between := op.Iterate(c.read(env, initial), first, func(current events) events { return sumByKey(addAll(data, current)) })
			return op.Map(op.Iterate(between, second, func(current events) events {
				return sumByKey(op.Union(addAll(current, current), between))
			}), event.row)
		}), rowsOf(want)...)
	})
}

func TestIterateWhileMatchesTheModel(t *testing.T) {
	halved := func(e event) event { return event{e.Key, e.At + 1, e.Value / 2} }
	unsettled := func(e event) bool { return e.Value > 0 }
	forSeeds(t, 16, func(t *testing.T, c *trial) {
		input, limit := c.input(), oneOf(c, 1, 3, 100)
		want := slices.Concat(input...)
		for round := 0; round == 0 || round < limit && slices.ContainsFunc(want, unsettled); round++ {
			for i := range want {
				want[i] = halved(want[i])
			}
		}
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			return op.Map(op.IterateWhile(c.read(env, input), limit, func(current events) (events, events) {
				next := op.Map(current, halved)
				return next, op.Filter(next, unsettled)
			}), event.row)
		}), rowsOf(want)...)
	})
}

func TestALoopsInputIsComputedOnceAndSurvivesChanges(t *testing.T) {
	forSeeds(t, 8, func(t *testing.T, c *trial) {
		c.mode = dataflow.Batch
		const rounds = 3
		input, computed := c.input(), new(atomic.Int64)
		want := []string{"start"}
		for _, e := range slices.Concat(input...) {
			for round := range rounds {
				want = append(want, row(round, bagOf(e)))
			}
		}
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			cached := op.Map(c.read(env, input), func(e event) bag {
				computed.Add(1)
				return bagOf(e)
			})
			return op.Iterate(values.Slice(env, want[:1]), rounds, func(current rows) rows {
				set := op.NewBroadcastSet(current)
				return op.Union(current, op.MapWith(cached, func(s *dataflow.Subtask) (func(bag) (string, error), error) {
					return func(b bag) (string, error) { return row(s.Round(), spoil(b)), nil }, nil
				}, op.Uses(set)))
			})
		}), want...)
		if computed.Load() != int64(c.records) {
			t.Errorf("%d records were computed %d times", c.records, computed.Load())
		}
	})
}

func TestAStepMayChangeItsInput(t *testing.T) {
	forSeeds(t, 8, func(t *testing.T, c *trial) {
		input := c.input()
		var want []string
		for _, e := range slices.Concat(input...) {
			want = append(want, row(bagOf(e)), row(bag{[]int64{e.Value + 4}, bagOf(e).Names}))
		}
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			initial := op.Map(c.read(env, input), bagOf)
			return op.Map(op.Union(initial, op.Iterate(initial, 4, func(current dataflow.DataSet[bag]) dataflow.DataSet[bag] {
				return op.Map(current, func(b bag) bag {
					b.Numbers[0]++
					return b
				})
			})), spoil)
		}), want...)
	})
}
