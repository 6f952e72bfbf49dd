package state

import (
	"slices"

	"github.com/sluice-engine/sluice/internal/hashtable"
	"github.com/sluice-engine/sluice/internal/kernels"
	"github.com/sluice-engine/sluice/internal/memory"
)

// Absent is the id of an entry that does not exist.
const Absent = hashtable.Absent

// What is known of an entry in a table that is saved or can spill.
const (
	// unlogged: it has changed since it was last written to a state file.
	unlogged uint8 = 1 << iota
	// logged: some version of it may be in a state file.
	logged
	// unspilled: it has changed since it was last written to Badger.
	unspilled
	// spilled: some version of it is in Badger.
	spilled
	// erased: it is deleted, and kept only to hide the version in Badger.
	erased

	changed = unlogged | unspilled
)

// Table holds values by key and space. Keys are in the form that
// hashtable.Keys gives. An entry's id indexes Values, and is good until the
// entry is deleted or the Store settles.
type Table[V any] struct {
	Values []V

	spec  Spec[V]
	store *Store
	index *hashtable.Index
	form  hashtable.Form
	// flags is by id, or nil if the table is neither saved nor able to spill.
	flags   []uint8
	tracked bool
	order   *schedule
	disk    *spillTable
	live    int64

	// indirect is the bytes that Values pointed to when they were last weighed,
	// and writes counts changes since then.
	indirect, weighed, writes int
	fresh, due                []int32
	key, value                []byte
}

// Open adds a table to a store that has not been loaded yet.
func Open[V any](store *Store, spec Spec[V]) *Table[V] {
	t := &Table[V]{spec: spec, store: store, index: hashtable.New(), form: spec.Key.newForm(), tracked: store.saved || store.spills}
	if spec.Ordered {
		t.order = newSchedule()
	}
	store.tables = append(store.tables, t)
	return t
}

// Index gives the keys and spaces of ids.
func (t *Table[V]) Index() *hashtable.Index { return t.index }

// Durable reports whether the table is saved at barriers or can move to disk.
func (t *Table[V]) Durable() bool { return t.tracked }

// Len is the number of entries.
func (t *Table[V]) Len() int64 { return t.live }

// PutAll is Put for a batch. It returns the ids that are new, which are good
// until the next call. Spaces may be nil, for space 0.
func (t *Table[V]) PutAll(keys []string, spaces []int64, ids []int32) ([]int32, error) {
	t.writes += len(keys)
	t.fresh = t.fresh[:0]
	for _, id := range t.index.Find(keys, spaces, ids) {
		if isNew, err := t.admit(id); err != nil {
			return nil, err
		} else if isNew {
			t.fresh = append(t.fresh, id)
		}
	}
	kernels.Prefetch(t.Values, ids[:len(keys)])
	if t.tracked {
		for _, id := range ids[:len(keys)] {
			if t.change(id) {
				t.fresh = append(t.fresh, id)
			}
		}
	}
	return t.fresh, nil
}

// Put returns the id of an entry that the caller is about to change, making it,
// with the zero value, if there is none.
func (t *Table[V]) Put(key string, space int64) (id int32, isNew bool, err error) {
	t.writes++
	id, isNew = t.index.Insert(key, space)
	if isNew {
		isNew, err = t.admit(id)
	}
	return id, t.tracked && err == nil && t.change(id) || isNew, err
}

// Get returns the id of an entry to be read, or Absent.
func (t *Table[V]) Get(key string, space int64) (int32, error) {
	id := t.index.Lookup(key, space)
	if id == Absent && t.disk != nil {
		stored, err := t.disk.get(key, space)
		if stored == nil {
			return Absent, err
		}
		id, _ = t.index.Insert(key, space)
		return id, t.cache(id, stored)
	}
	if id != Absent && t.disk != nil && t.flags[id]&erased != 0 {
		return Absent, nil
	}
	return id, nil
}

func (t *Table[V]) prefetch(keys []string) {
	if t.spec.Scope == Keyed && t.order == nil && t.index.Size() > kernels.SmallTable {
		t.fresh = slices.Grow(t.fresh[:0], len(keys))[:len(keys)]
		t.index.Prefetch(keys, nil, t.fresh)
		kernels.Prefetch(t.Values, t.fresh)
	}
}

// Touch says that the caller changes an entry that it has from Get or Due.
func (t *Table[V]) Touch(id int32) {
	t.writes++
	if t.tracked {
		t.flags[id] |= changed
	}
}

// admit fills in an id that the index has just given out, from Badger if the
// entry is there.
func (t *Table[V]) admit(id int32) (isNew bool, err error) {
	if t.disk != nil {
		if stored, err := t.disk.get(t.index.Key(id), t.index.Space(id)); err != nil {
			return false, err
		} else if stored != nil {
			return false, t.cache(id, stored)
		}
	}
	t.place(id, 0)
	t.live++
	return true, nil
}

func (t *Table[V]) place(id int32, flags uint8) {
	if int(id) == len(t.Values) {
		if len(t.Values) == cap(t.Values) {
			t.Values = append(memory.Table[V](0, len(t.Values)+max(8, len(t.Values)/2)), t.Values...)
		}
		t.Values = t.Values[:id+1]
		if t.tracked {
			t.flags = append(t.flags, 0)
		}
	}
	if t.tracked {
		t.flags[id] = flags
	}
	if t.order != nil {
		t.order.add(id, t.index.Space(id))
	}
}

// change marks an entry as changed, and reports whether that brings it back.
func (t *Table[V]) change(id int32) bool {
	flags := t.flags[id]
	if flags&erased == 0 {
		t.flags[id] = flags | changed
		return false
	}
	t.place(id, flags&^erased|changed)
	t.live++
	return true
}

// Delete removes an entry.
func (t *Table[V]) Delete(id int32) {
	if t.order != nil {
		t.order.remove(id, t.index.Space(id))
	}
	t.forget(id)
}

func (t *Table[V]) forget(id int32) {
	var zero V
	t.Values[id] = zero
	t.live--
	if t.tracked {
		flags := t.flags[id]
		if flags&logged != 0 && t.store.logsChanges() {
			t.log(id, nil)
		}
		if t.flags[id] = 0; flags&spilled != 0 {
			t.flags[id] = spilled | erased
			return
		}
	}
	t.index.Delete(id)
}

// Drain passes every entry to visit, in groups of at most limit(), and leaves
// the table empty. It is much quicker than TakeDue, but only for a table that is
// not Durable. Entries come in the order of their ids.
func (t *Table[V]) Drain(limit func() int, visit func(ids []int32) error) error {
	var ids []int32
	for id, end := int32(0), t.index.End(); id < end; {
		ids = ids[:0]
		for n := limit(); id < end && len(ids) < n; id++ {
			if t.index.Has(id) {
				ids = append(ids, id)
			}
		}
		if err := visit(ids); err != nil {
			return err
		}
	}
	t.live = 0
	t.clear()
	return nil
}

func (t *Table[V]) clear() {
	t.index.Clear()
	clear(t.Values)
	t.Values, t.flags, t.indirect, t.weighed = t.Values[:0], t.flags[:0], 0, 0
	if t.order != nil {
		t.order = newSchedule()
	}
}

// Shrink gives back the memory of a table whose cache is empty.
func (t *Table[V]) Shrink() { t.index, t.Values, t.flags = hashtable.New(), nil, nil }
