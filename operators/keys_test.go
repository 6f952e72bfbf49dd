package operators_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/keys"
	op "github.com/sluice-engine/sluice/operators"
)

// wantOneKey checks that each group of keys is one key wherever keys are compared.
func wantOneKey[K any](t *testing.T, groups ...[]K) {
	all := slices.Concat(groups...)
	input, key := [][]event{series(len(all), 1, 0, 0)}, func(e event) K { return all[e.Value] }
	var want []string
	for _, group := range groups {
		want = append(want, row("count", len(group)), row("first"))
		want = append(want, slices.Repeat([]string{"pair"}, len(group)*len(group))...)
		for i := range group {
			want = append(want, row("entry", i))
		}
	}
	forSeeds(t, 4, func(t *testing.T, c *trial) {
		c.records = len(all)
		wantRows(t, c.run(func(env *dataflow.Env) rows {
			entries, in := op.NewMapState[K, int]("entries"), c.readTimed(env, input)
			return op.Union(
				op.Map(op.Count(op.KeyBy(c.read(env, input), key)), func(p op.Pair[K, int64]) string { return row("count", p.Value) }),
				op.Map(op.Deduplicate(op.KeyBy(in, key), 0), func(event) string { return "first" }),
				op.IntervalJoin(op.KeyBy(in, key), op.KeyBy(in, key), 0, 0, func(event, event) string { return "pair" }),
				op.Process(byKey(in), processor{OnRecord: func(c *scope, e event) error {
					n, _ := entries.Get(c, key(e))
					entries.Set(c, key(e), n+1)
					c.Emit(row("entry", n))
					return nil
				}}, op.Uses(entries)))
		}), want...)
	})
}

var (
	negativeZero = math.Copysign(0, -1)
	otherNaN     = math.Float64frombits(0xfff8000000000123)
)

func TestZerosAreOneKeyAndSoAreNaNs(t *testing.T) {
	wantOneKey(t, []float64{0, negativeZero}, []float64{math.NaN(), otherNaN, math.NaN()}, []float64{1})
}

func TestStructKeysAreComparedByContent(t *testing.T) {
	type key struct {
		Number  float64
		Instant time.Time
		Pointer *string
		Slice   []string
	}
	now := time.Now()
	wantOneKey(t,
		[]key{{Number: 0}, {Number: negativeZero}},
		[]key{{Number: math.NaN()}, {Number: otherNaN}},
		[]key{{Instant: now}, {Instant: now.UTC()}, {Instant: now.In(time.FixedZone("east", 3600))}},
		[]key{{Instant: now.Add(1)}},
		[]key{{Pointer: new("a")}, {Pointer: new("a")}},
		[]key{{Pointer: new("")}},
		[]key{{Slice: []string{"a", "b"}}, {Slice: []string{"a", "b"}}},
		[]key{{Slice: []string{"ab"}}})
}

// The key groups have golden values of their own, which this extends to subtasks.
func TestAKeyGoesToTheOwnerOfItsGroup(t *testing.T) {
	const subtasks = 5
	encoding, err := keys.For[string]()
	if err != nil {
		t.Fatal(err)
	}
	input := series(40, 40, 0, 0)
	var want []string
	for _, e := range input {
		var group [1]uint16
		encoding.Groups([]string{e.Key}, group[:], new([]byte))
		want = append(want, row(e.Key, keys.Owner(group[0], subtasks)))
	}
	got, _ := run(t, func(env *dataflow.Env) rows {
		return op.ProcessWith(byKey(read(env, input)), func(s *dataflow.Subtask) (processor, error) {
			return processor{OnRecord: func(c *scope, _ event) error {
				c.Emit(row(c.Key(), s.Index()))
				return nil
			}}, nil
		})
	}, dataflow.WithParallelism(subtasks))
	wantRows(t, got, want...)
}

func TestUnexportedFieldsTravel(t *testing.T) {
	type private struct {
		name    string
		numbers []int64
	}
	got, _ := run(t, func(env *dataflow.Env) rows {
		records := op.Map(read(env, times(7)), func(e event) private { return private{e.Key, []int64{e.At}} })
		return op.Map(op.Rebalance(records), func(p private) string { return row(p.name, p.numbers) })
	}, dataflow.WithWireEncoding())
	wantRows(t, got, "a [7]")
}
