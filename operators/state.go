package operators

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/keys"
)

// StateOption is a setting of a state.
type StateOption struct {
	_          [0]func() // so that it is not promised to be comparable
	timeToLive time.Duration
}

// TimeToLive makes a key's state vanish so long after it was last changed: in
// event time if the flow has that, and else by the wall clock. A list or map
// vanishes as a whole.
func TimeToLive(d time.Duration) StateOption { return StateOption{timeToLive: d} }

// ValueState is one value for each key. Like all state it is part of every
// checkpoint, under its name, and is declared to its operator with Uses.
type ValueState[V any] struct {
	_          [0]func() // so that it is not promised to be comparable
	name       string
	timeToLive int64
}

// NewValueState returns a ValueState.
func NewValueState[V any](name string, options ...StateOption) *ValueState[V] {
	v := &ValueState[V]{name: name}
	for _, option := range options {
		v.timeToLive = ceilMillis(option.timeToLive)
	}
	return v
}

// Get returns the key's value, or the zero value and false.
func (v *ValueState[V]) Get(in Scope) (value V, ok bool) {
	if found := v.of(in).find(); found != nil {
		return *found, true
	}
	return value, false
}

// Set sets the key's value.
func (v *ValueState[V]) Set(in Scope, value V) { *v.of(in).edit() = value }

// Edit returns the key's value to be changed in place, which is the zero value if it had none. The
// pointer is good until the function returns, or uses this state again.
func (v *ValueState[V]) Edit(in Scope) *V { return v.of(in).edit() }

// Clear removes the key's value.
func (v *ValueState[V]) Clear(in Scope) { v.of(in).clear() }

// of is bound without a comparison of interfaces, since it runs for every record.
func (v *ValueState[V]) of(in Scope) *cells[V] {
	s := in.scope()
	for i := range s.bindings {
		if own, is := s.bindings[i].handle.(*ValueState[V]); is && own == v {
			return s.bindings[i].value.(*cells[V])
		}
	}
	return s.bound(v).(*cells[V])
}

// ListState is a list for each key.
type ListState[V any] struct {
	_     [0]func() // not comparable, so that it can gain any field
	value *ValueState[[]V]
}

// NewListState returns a ListState.
func NewListState[V any](name string, options ...StateOption) *ListState[V] {
	return &ListState[V]{value: NewValueState[[]V](name, options...)}
}

// Add appends to the key's list.
func (l *ListState[V]) Add(in Scope, values ...V) {
	list := l.value.of(in).edit()
	*list = append(*list, values...)
}

// Get returns the key's list, which stays the state's own.
func (l *ListState[V]) Get(in Scope) []V {
	list, _ := l.value.Get(in)
	return slices.Clip(list)
}

// Set replaces the key's list.
func (l *ListState[V]) Set(in Scope, values []V) {
	if len(values) == 0 {
		l.Clear(in)
	} else {
		l.value.Set(in, slices.Clip(values))
	}
}

// Clear empties the key's list.
func (l *ListState[V]) Clear(in Scope) { l.value.Clear(in) }

func (l *ListState[V]) attach(to host) { l.value.attach(to) }

// MapState is a map for each key. Its own keys are compared as those of KeyBy are.
type MapState[K, V any] struct {
	_ [0]func() // so that it is not promised to be comparable
	// value goes by the canonical bytes of the map's keys.
	value    *ValueState[map[string]Pair[K, V]]
	encoding *keys.Encoding[K]
	invalid  error
}

// NewMapState returns a MapState.
func NewMapState[K, V any](name string, options ...StateOption) *MapState[K, V] {
	encoding, err := keys.For[K]()
	return &MapState[K, V]{value: NewValueState[map[string]Pair[K, V]](name, options...), encoding: encoding, invalid: err}
}

// Get returns the value at a key of the map, or the zero value and false.
func (m *MapState[K, V]) Get(in Scope, key K) (V, bool) {
	all, _ := m.value.Get(in)
	entry, ok := all[string(m.canonical(in, key))]
	return entry.Value, ok
}

// Set sets the value at a key of the map.
func (m *MapState[K, V]) Set(in Scope, key K, value V) {
	all := m.value.of(in).edit()
	if *all == nil {
		*all = map[string]Pair[K, V]{}
	}
	(*all)[string(m.canonical(in, key))] = Pair[K, V]{key, value}
}

// Delete removes a key from the map.
func (m *MapState[K, V]) Delete(in Scope, key K) {
	all, _ := m.value.Get(in)
	canonical := m.canonical(in, key)
	if _, ok := all[string(canonical)]; ok && len(all) == 1 {
		m.Clear(in)
	} else if ok {
		delete(*m.value.of(in).edit(), string(canonical))
	}
}

// Len is the number of entries in the map.
func (m *MapState[K, V]) Len(in Scope) int {
	all, _ := m.value.Get(in)
	return len(all)
}

// All yields the map's entries in order of their keys. The loop may change the map.
func (m *MapState[K, V]) All(in Scope) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		all, _ := m.value.Get(in)
		for _, canonical := range slices.Sorted(maps.Keys(all)) {
			all, _ = m.value.Get(in)
			if entry, ok := all[canonical]; ok && !yield(entry.Key, entry.Value) {
				return
			}
		}
	}
}

// Clear empties the map.
func (m *MapState[K, V]) Clear(in Scope) { m.value.Clear(in) }

func (m *MapState[K, V]) canonical(in Scope, key K) []byte {
	s := in.scope()
	s.scratch = m.encoding.Append(s.scratch[:0], &key)
	return s.scratch
}

func (m *MapState[K, V]) attach(to host) {
	if m.invalid != nil {
		to.node.Env.Failf("the keys of the map state %q cannot be keys: %w", m.value.name, m.invalid)
	}
	m.value.attach(to)
}
