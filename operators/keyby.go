package operators

import (
	"fmt"
	"reflect"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/exchange"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/hashjoin"
	"github.com/sluice-engine/sluice/internal/hashtable"
	"github.com/sluice-engine/sluice/internal/keys"
	"github.com/sluice-engine/sluice/internal/records"
	"github.com/sluice-engine/sluice/internal/task"
)

// Keyed is a flow whose records are grouped by a key.
type Keyed[E dataflow.Extent, K, T any] struct{ keyed[K, T] }

type keyed[K, T any] struct {
	flow     build.Flow[T]
	key      func(T) K
	encoding *keys.Encoding[K]
	// id is the same for flows that the planner may take to have the same key.
	id graph.Key
}

// Pair is a key and what was made of its records.
type Pair[K, V any] struct {
	Key   K
	Value V
}

// KeyBy groups records by the value that key returns, which must be the same
// each time. Keys are compared by content: 0.0 equals -0.0, all NaNs are equal,
// and times are equal if they are the same instant.
func KeyBy[E dataflow.Extent, K, T any](in dataflow.Flow[E, T], key func(T) K) Keyed[E, K, T] {
	flow := build.Flow[T](in)
	encoding, err := keys.For[K]()
	if err != nil {
		flow.Env().Failf("the type %v cannot be a key: %w", reflect.TypeFor[K](), err)
	}
	if flow.Broadcasts() {
		flow.Env().Failf("a broadcast flow cannot be grouped by key: leave out op.Broadcast")
	}
	return Keyed[E, K, T]{keyed[K, T]{flow, key, encoding, flow.Env().NewKey()}}
}

// ByKey groups pairs by their Key. Unlike KeyBy it tells the planner what the key
// is, so pairs that are already with their key's subtask are not shuffled again:
// the results of Count, Reduce, Aggregate and JoinByKey, through any Filter or MapValues.
func ByKey[E dataflow.Extent, K, V any](in dataflow.Flow[E, Pair[K, V]]) Keyed[E, K, Pair[K, V]] {
	k := KeyBy(in, func(p Pair[K, V]) K { return p.Key })
	k.id = graph.PairKey
	return k
}

// keysOf returns the key of each record, in dst if that is large enough.
//
//go:noinline
func (k keyed[K, T]) keysOf(records []T, dst []K) []K {
	dst = task.Resize(dst, len(records))
	for i := range records {
		dst[i] = k.key(records[i])
	}
	return dst
}

// routeInto sends each record to the subtask of a node that owns its key's group.
func routeInto[K, T any](k keyed[K, T], node *build.Node, input int) {
	build.RouteInto(k.flow, node, input, routingOf(k))
}

//go:noinline
func routingOf[K, T any](k keyed[K, T]) exchange.Routing[T] {
	return exchange.Routing[T]{Key: k.id, Spell: func(record T) string { return fmt.Sprint(k.key(record)) }, New: func(consumers int) exchange.Route[T] {
		var typed []K
		var groups []uint16
		var scratch []byte
		return func(records []T, owners []int32) {
			typed, groups = k.keysOf(records, typed), task.Resize(groups, len(records))
			k.encoding.Groups(typed, groups, &scratch)
			for i, group := range groups {
				owners[i] = int32(keys.Owner(group, consumers))
			}
		}
	}}
}

// sideOf describes the records to a hash join.
//
//go:noinline
func sideOf[K, T any](k keyed[K, T]) hashjoin.Side {
	return hashjoin.Side{Kind: records.New(k.flow.Codec()), NewKeys: func() func(records.Batch) []string {
		var typed []K
		packer := hashtable.NewKeys(k.encoding)
		return func(batch records.Batch) []string {
			typed = k.keysOf(records.Of[T](batch), typed)
			return packer.Pack(typed)
		}
	}}
}
