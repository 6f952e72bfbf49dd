package batchtest

import (
	"slices"
	"sync/atomic"
	"testing"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func both(l, r pair) pair { return pair{Key: l.Key, Value: tail(l.Value) + "|" + tail(r.Value)} }

// tail is the part of a value that tells it from others.
func tail(value string) string { return value[max(0, len(value)-24):] }

func either(l, r maybe) pair {
	switch {
	case !l.Present:
		return pair{Key: r.Value.Key, Value: "-|" + r.Value.Value + l.Value.Value}
	case !r.Present:
		return pair{Key: l.Value.Key, Value: l.Value.Value + "|-" + r.Value.Value}
	}
	return both(l.Value, r.Value)
}

func some(p pair) maybe { return maybe{Value: p, Present: true} }

type joinKind struct {
	name string
	// pairs is set if it gives pairs, and otherwise it gives left records as they are.
	pairs, matchedLeft, loneLeft, loneRight bool
	join                                    func(l, r keyed, options ...dataflow.Option) pairs
}

var joinKinds = []joinKind{
	{"Join", true, false, false, false, func(l, r keyed, o ...dataflow.Option) pairs { return op.Join(l, r, both, o...) }},
	{"JoinByKey", true, false, false, false, func(l, r keyed, o ...dataflow.Option) pairs {
		return op.JoinByKey(l, r, func(l, r pair) string { return both(l, r).Value }, o...)
	}},
	{"FlatJoin", true, false, false, false, func(l, r keyed, o ...dataflow.Option) pairs {
		return op.FlatJoin(l, r, func(l, r pair, emit func(pair)) { emit(both(l, r)) }, o...)
	}},
	{"LeftJoin", true, false, true, false, func(l, r keyed, o ...dataflow.Option) pairs {
		return op.LeftJoin(l, r, func(l pair, r maybe) pair { return either(some(l), r) }, o...)
	}},
	{"RightJoin", true, false, false, true, func(l, r keyed, o ...dataflow.Option) pairs {
		return op.RightJoin(l, r, func(l maybe, r pair) pair { return either(l, some(r)) }, o...)
	}},
	{"FullJoin", true, false, true, true, func(l, r keyed, o ...dataflow.Option) pairs { return op.FullJoin(l, r, either, o...) }},
	{"SemiJoin", false, true, false, false, op.SemiJoin[int64, pair, pair]},
	{"AntiJoin", false, false, true, false, op.AntiJoin[int64, pair, pair]},
}

func (k joinKind) model(left, right []pair) (out []pair) {
	lefts, rights := grouped(left), grouped(right)
	for _, l := range left {
		for i := 0; k.pairs && i < len(rights[l.Key]); i++ {
			out = append(out, both(l, rights[l.Key][i]))
		}
		switch matched := rights[l.Key] != nil; {
		case k.pairs && k.loneLeft && !matched:
			out = append(out, either(some(l), maybe{}))
		case k.matchedLeft && matched, k.loneLeft && !matched:
			out = append(out, l)
		}
	}
	for _, r := range right {
		if k.loneRight && lefts[r.Key] == nil {
			out = append(out, either(maybe{}, some(r)))
		}
	}
	return out
}

// hint is a broadcast option that the kind takes, or none.
func (k joinKind) hint(c *trial) dataflow.Option {
	switch choice := c.IntN(5); {
	case choice == 0 && !k.loneLeft && !k.matchedLeft:
		return op.BroadcastLeft()
	case choice == 1 && !k.loneRight:
		return op.BroadcastRight()
	}
	return dataflow.Option{}
}

func forJoins(t *testing.T, seeds uint64, test func(*trial, joinKind)) {
	for _, kind := range joinKinds {
		t.Run(kind.name, func(t *testing.T) { forSeeds(t, seeds, func(c *trial) { test(c, kind) }) })
	}
}

func TestJoinsMatchTheModel(t *testing.T) {
	forJoins(t, 12, func(c *trial, kind joinKind) {
		m, n, scale := c.size(), c.size(), c.scale()
		left, right := c.draw(m, max(m, n)/2, scale), c.draw(n, max(m, n), scale)
		c.failures.Store(int64(c.IntN(3)))
		c.expect(kind.model(left, right), func(env *dataflow.Env) pairs {
			return kind.join(byKey(c.flaky(values.Slice(env, left))), byKey(values.Slice(env, right)), kind.hint(c))
		})
		c.spilled()
	})
}

func TestJoinsOfAKeyWithNineTenthsOfTheRecordsSpillAndFinish(t *testing.T) {
	forJoins(t, 4, func(c *trial, kind joinKind) {
		c.memory = tiny
		left, right := crowd(c.draw(c.size(), 20_000, 1)), c.draw(c.size(), 10_000, 1)
		if right[0].Key = 0; c.IntN(2) == 0 {
			left, right = right, left
		}
		c.expect(kind.model(left, right), func(env *dataflow.Env) pairs {
			return kind.join(byKey(values.Slice(env, left)), byKey(values.Slice(env, right)), kind.hint(c))
		})
		c.spilled()
	})
}

// Each side's records of the one key are several times the memory of the join.
func TestJoinsOfAKeyThatFitsOnNeitherSide(t *testing.T) {
	forJoins(t, 1, func(c *trial, kind joinKind) {
		left, right := crowd(c.draw(150, 40, 1)), crowd(c.draw(160, 40, 1))
		padding := string(make([]byte, 8000))
		for _, side := range [][]pair{left, right} {
			for i := range side {
				side[i].Value = padding + side[i].Value
			}
		}
		c.expect(kind.model(left, right), func(env *dataflow.Env) pairs {
			return kind.join(byKey(values.Slice(env, left)), byKey(values.Slice(env, right)))
		})
		c.spilled()
	})
}

// Were it joined a memory-load at a time, the right side would be read from disk again and again.
func TestASemiJoinKeepsOneRecordOfAFrequentKey(t *testing.T) {
	c := plain(t, 1, tiny)
	left, right := crowd(c.draw(20_000, 5000, 1)), crowd(c.draw(30_000, 5000, 1))
	var keyed atomic.Int64
	c.expect(joinKinds[6].model(left, right), func(env *dataflow.Env) pairs {
		return op.SemiJoin(byKey(values.Slice(env, left)), op.KeyBy(values.Slice(env, right), func(p pair) int64 {
			keyed.Add(1)
			return p.Key
		}))
	})
	if keyed.Load() > 4*int64(len(right)) {
		t.Errorf("the right side was read %d times", keyed.Load()/int64(len(right)))
	}
}

func TestSkewShowsInTheResult(t *testing.T) {
	c := plain(t, 4, tiny)
	input := crowd(c.draw(20_000, 5000, 1))
	c.run(func(env *dataflow.Env) pairs {
		return op.SemiJoin(byKey(values.Slice(env, input)), byKey(values.Slice(env, input)))
	})
	if join := c.operator("SemiJoin"); len(join.BySubtask) != 4 || slices.Max(join.BySubtask) < 36_000 || join.RecordsIn != 40_000 {
		t.Errorf("the subtasks got %v of %d records", join.BySubtask, join.RecordsIn)
	}
}

func TestASideMeasuredToBeSmallIsBroadcastAndTheOtherSharedEvenly(t *testing.T) {
	c := plain(t, 4, 1<<30)
	large, small := crowd(c.draw(40_000, 50, 1)), c.draw(20, 50, 1)
	small[0].Key = 0
	c.expect(joinKinds[0].model(large, small), func(env *dataflow.Env) pairs {
		return op.Join(byKey(values.Slice(env, large)), byKey(values.Slice(env, small)), both)
	})
	if got := c.operator("Join").BySubtask; slices.Max(got) > 13_000 || c.result.Counters["joins that broadcast a side for its size"] != 1 {
		t.Errorf("the subtasks got %v, and the counters are %v", got, c.result.Counters)
	}
}

func TestASideThatIsGivenAloneCannotBeBroadcast(t *testing.T) {
	plain(t, 2, 1<<30).refuses("LeftJoin cannot broadcast its left side", func(env *dataflow.Env) pairs {
		in := byKey(values.Slice(env, []pair{}))
		return joinKinds[3].join(in, in, op.BroadcastLeft())
	})
}

func TestASelfJoinADiamondAndCrossedJoinsFinishAtParallelismEightOnOneSlot(t *testing.T) {
	c := plain(t, 8, tiny)
	c.slots = 1
	a, b := c.draw(15_000, 30_000, 1), c.draw(15_000, 30_000, 1)
	inner := joinKinds[0].model
	even := func(p pair) bool { return p.Key%2 == 0 }
	evens := slices.DeleteFunc(slices.Clone(a), func(p pair) bool { return !even(p) })
	c.expect(slices.Concat(inner(a, a), inner(a, evens), inner(a, b), inner(b, a)), func(env *dataflow.Env) pairs {
		first, second := values.Slice(env, a), values.Slice(env, b)
		once := byKey(first)
		return op.Union(
			op.Join(once, once, both),
			op.Join(byKey(first), byKey(op.Filter(first, even)), both, op.BroadcastRight()),
			op.Join(byKey(first), byKey(second), both, op.BroadcastLeft()),
			op.Join(byKey(second), byKey(first), both, op.BroadcastLeft()),
		)
	})
	c.spilled()
}

func TestEachPairGetsItsOwnCopyOfWhatRecordsPointTo(t *testing.T) {
	type list = op.Pair[int64, []int64]
	c := plain(t, 2, 1<<30)
	spoil := func(l, r list) pair {
		l.Value[0]++
		r.Value[0]++
		return pair{Key: l.Value[0] + r.Value[0]}
	}
	c.expect(slices.Repeat([]pair{{Key: 2}}, 18), func(env *dataflow.Env) pairs {
		lists := values.Generate(env, 3, func(int64) list { return list{Key: 7, Value: []int64{0}} })
		return op.Union(op.Join(op.ByKey(lists), op.ByKey(lists), spoil), op.Cross(lists, lists, spoil))
	})
}

func TestCrossMatchesTheModel(t *testing.T) {
	forSeeds(t, 8, func(c *trial) {
		left, right := c.draw(c.IntN(5), 9, 1), c.draw(c.size(), 9, 1)
		if c.memory != tiny && c.IntN(2) == 0 {
			left, right = right, left
		}
		var want []pair
		for _, l := range left {
			for _, r := range right {
				want = append(want, both(l, r))
			}
		}
		c.expect(want, func(env *dataflow.Env) pairs {
			return op.Cross(values.Slice(env, left), values.Slice(env, right), both)
		})
		c.spilled()
	})
}
