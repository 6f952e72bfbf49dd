package operators

import (
	"reflect"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/exchange"
	"github.com/sluice-engine/sluice/internal/keys"
	"github.com/sluice-engine/sluice/internal/task"
)

// Keyed is a flow whose records are grouped by a key.
type Keyed[E dataflow.Extent, K, T any] struct{ keyed[K, T] }

type keyed[K, T any] struct {
	flow     build.Flow[T]
	key      func(T) K
	encoding *keys.Encoding[K]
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
	return Keyed[E, K, T]{keyed[K, T]{flow, key, encoding}}
}

// keysOf returns the key of each record, in dst if that is large enough.
func (k keyed[K, T]) keysOf(records []T, dst []K) []K {
	dst = task.Resize(dst, len(records))
	for i := range records {
		dst[i] = k.key(records[i])
	}
	return dst
}

// into sends each record to the subtask of a node that owns its key's group.
func (k keyed[K, T]) into(node *build.Node, input int) {
	k.flow.HashInto(node, input, func(consumers int) exchange.Route[T] {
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
	})
}
