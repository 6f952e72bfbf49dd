package operators

import (
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/hashjoin"
)

// Optional is a record that an outer join may not have found.
type Optional[T any] struct {
	// Value is the zero T unless Present is set.
	Value   T
	Present bool
}

func present[T any](value T) Optional[T] { return Optional[T]{value, true} }

// Join gives a result for each record of left with each record of right that has
// its key. Either may be larger than memory, and so may the records of one key.
//
// Each subtask builds a hash table of the smaller side. A side that turns out to
// be small is read whole by every subtask, and the other is then shared out
// evenly whatever its keys. BroadcastLeft and BroadcastRight say so beforehand,
// which saves storing the other side at all.
func Join[K, L, R, O any](left Keyed[dataflow.Bounded, K, L], right Keyed[dataflow.Bounded, K, R], join func(L, R) O, options ...dataflow.Option) dataflow.DataSet[O] {
	return joinAs(left.keyed, right.keyed, joinKind{name: "Join"}, options, same(joiner[L, R, O]{pairs: eachPair(join)}))
}

// JoinByKey is Join with each result under its key. The results stay with that
// key's subtask, so grouping them ByKey needs no shuffle, and a side is broadcast
// only if an option says so.
func JoinByKey[K, L, R, V any](left Keyed[dataflow.Bounded, K, L], right Keyed[dataflow.Bounded, K, R], join func(L, R) V, options ...dataflow.Option) dataflow.DataSet[Pair[K, V]] {
	return joinAs(left.keyed, right.keyed, joinKind{name: "JoinByKey", keepsKey: true}, options, same(joiner[L, R, Pair[K, V]]{
		pairs: eachPair(func(l L, r R) Pair[K, V] { return Pair[K, V]{left.key(l), join(l, r)} }),
	}))
}

// FlatJoin is Join with any number of results for each pair, as FlatMap gives them.
func FlatJoin[K, L, R, O any](left Keyed[dataflow.Bounded, K, L], right Keyed[dataflow.Bounded, K, R], join func(left L, right R, emit func(O)), options ...dataflow.Option) dataflow.DataSet[O] {
	return FlatJoinWith(left, right, same(func(l L, r R, emit func(O)) error {
		join(l, r, emit)
		return nil
	}), options...)
}

// FlatJoinWith is FlatJoin with a function made for each subtask, whose error fails the job.
func FlatJoinWith[K, L, R, O any](left Keyed[dataflow.Bounded, K, L], right Keyed[dataflow.Bounded, K, R], open func(*dataflow.Subtask) (func(left L, right R, emit func(O)) error, error), options ...dataflow.Option) dataflow.DataSet[O] {
	return joinAs(left.keyed, right.keyed, joinKind{name: "FlatJoin"}, options, func(s *dataflow.Subtask) (joiner[L, R, O], error) {
		join, err := open(s)
		return joiner[L, R, O]{pairs: func(left []L, right []R, emit func(O)) error {
			for i := range left {
				if err := join(left[i], right[i], emit); err != nil {
					return err
				}
			}
			return nil
		}}, err
	})
}

// LeftJoin is Join with a result too for each record of left that has no partner.
func LeftJoin[K, L, R, O any](left Keyed[dataflow.Bounded, K, L], right Keyed[dataflow.Bounded, K, R], join func(L, Optional[R]) O, options ...dataflow.Option) dataflow.DataSet[O] {
	return joinAs(left.keyed, right.keyed, joinKind{name: "LeftJoin", lone: [2]hashjoin.Lone{hashjoin.Left: hashjoin.Unmatched}}, options, same(joiner[L, R, O]{
		pairs: eachPair(func(l L, r R) O { return join(l, present(r)) }),
		left:  func(l L, emit func(O)) { emit(join(l, Optional[R]{})) },
	}))
}

// RightJoin is Join with a result too for each record of right that has no partner.
func RightJoin[K, L, R, O any](left Keyed[dataflow.Bounded, K, L], right Keyed[dataflow.Bounded, K, R], join func(Optional[L], R) O, options ...dataflow.Option) dataflow.DataSet[O] {
	return joinAs(left.keyed, right.keyed, joinKind{name: "RightJoin", lone: [2]hashjoin.Lone{hashjoin.Right: hashjoin.Unmatched}}, options, same(joiner[L, R, O]{
		pairs: eachPair(func(l L, r R) O { return join(present(l), r) }),
		right: func(r R, emit func(O)) { emit(join(Optional[L]{}, r)) },
	}))
}

// FullJoin is Join with a result too for each record of either side that has no partner.
func FullJoin[K, L, R, O any](left Keyed[dataflow.Bounded, K, L], right Keyed[dataflow.Bounded, K, R], join func(Optional[L], Optional[R]) O, options ...dataflow.Option) dataflow.DataSet[O] {
	return joinAs(left.keyed, right.keyed, joinKind{name: "FullJoin", lone: [2]hashjoin.Lone{hashjoin.Unmatched, hashjoin.Unmatched}}, options, same(joiner[L, R, O]{
		pairs: eachPair(func(l L, r R) O { return join(present(l), present(r)) }),
		left:  func(l L, emit func(O)) { emit(join(present(l), Optional[R]{})) },
		right: func(r R, emit func(O)) { emit(join(Optional[L]{}, present(r))) },
	}))
}

// SemiJoin keeps, once each, the records of left whose key right has.
func SemiJoin[K, L, R any](left Keyed[dataflow.Bounded, K, L], right Keyed[dataflow.Bounded, K, R], options ...dataflow.Option) dataflow.DataSet[L] {
	return joinAs(left.keyed, right.keyed, joinKind{name: "SemiJoin", lone: [2]hashjoin.Lone{hashjoin.Left: hashjoin.Matched}}, options, same(joiner[L, R, L]{left: keep[L]}))
}

// AntiJoin keeps the records of left whose key right does not have.
func AntiJoin[K, L, R any](left Keyed[dataflow.Bounded, K, L], right Keyed[dataflow.Bounded, K, R], options ...dataflow.Option) dataflow.DataSet[L] {
	return joinAs(left.keyed, right.keyed, joinKind{name: "AntiJoin", lone: [2]hashjoin.Lone{hashjoin.Left: hashjoin.Unmatched}}, options, same(joiner[L, R, L]{left: keep[L]}))
}

func keep[T any](record T, emit func(T)) { emit(record) }

func eachPair[L, R, O any](join func(L, R) O) func([]L, []R, func(O)) error {
	return func(left []L, right []R, emit func(O)) error {
		for i := range left {
			emit(join(left[i], right[i]))
		}
		return nil
	}
}

// broadcastHint is the side of a join that the user calls small.
type broadcastHint struct {
	side  int
	given bool
}

// BroadcastLeft sends all of a join's left side to each subtask, and leaves the
// right where it is. It still spills if it does not fit. A side whose records the
// join can give without a partner, or as SemiJoin does, cannot be broadcast.
func BroadcastLeft() dataflow.Option {
	return dataflow.NewOption("BroadcastLeft", func(h *broadcastHint) { *h = broadcastHint{hashjoin.Left, true} })
}

// BroadcastRight is BroadcastLeft for the right side.
func BroadcastRight() dataflow.Option {
	return dataflow.NewOption("BroadcastRight", func(h *broadcastHint) { *h = broadcastHint{hashjoin.Right, true} })
}
