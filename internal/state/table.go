package state

import (
	"slices"

	"github.com/sluice-engine/sluice/internal/hashtable"
	"github.com/sluice-engine/sluice/internal/kernels"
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

// table is the work of a Table, whose methods give the contracts.
type table struct {
	Declaration
	values column
	store  *Store
	index  *hashtable.Index
	form   hashtable.Form
	// plain is set if a value's memory is all that its encoding depends on.
	plain bool
	// flags is by id, or nil if the table is neither saved nor able to spill.
	flags   []uint8
	tracked bool
	order   *schedule
	disk    *spillTable
	live    int64

	// indirect is the bytes that the values pointed to when they were last weighed,
	// and writes and offered count the changes and the records' bytes since then.
	indirect, weighed, writes, offered int
	fresh, due                         []int32
}

func (s *Store) add(declared Declaration, values column) *table {
	t := &table{Declaration: declared, values: values, store: s, index: hashtable.New(), form: declared.Key.newForm(), tracked: s.saved || s.spills}
	t.plain = s.saved && isPlain(t.Values)
	if t.Ordered {
		t.order = newSchedule()
	}
	s.tables = append(s.tables, t)
	return t
}

func (t *table) PutAll(keys []string, spaces []int64, ids []int32) ([]int32, error) {
	t.writes += len(keys)
	t.fresh = t.fresh[:0]
	for _, id := range t.index.Find(keys, spaces, ids) {
		if isNew, err := t.admit(id); err != nil {
			return nil, err
		} else if isNew {
			t.fresh = append(t.fresh, id)
		}
	}
	t.values.prefetch(ids[:len(keys)])
	if t.tracked {
		for _, id := range ids[:len(keys)] {
			if t.change(id) {
				t.fresh = append(t.fresh, id)
			}
		}
	}
	return t.fresh, nil
}

func (t *table) Put(key string, space int64) (id int32, isNew bool, err error) {
	t.writes++
	id, isNew = t.index.Insert(key, space)
	if isNew {
		isNew, err = t.admit(id)
	}
	return id, t.tracked && err == nil && t.change(id) || isNew, err
}

func (t *table) Get(key string, space int64) (int32, error) {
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

func (t *table) Prefetch(keys []string, spaces []int64) {
	if t.index.Size() > kernels.SmallTable {
		t.fresh = slices.Grow(t.fresh[:0], len(keys))[:len(keys)]
		t.index.Prefetch(keys, spaces, t.fresh)
		t.values.prefetch(t.fresh)
	}
}

func (t *table) Touch(id int32) {
	t.writes++
	if t.tracked {
		t.flags[id] |= changed
	}
}

// admit fills in an id that the index has just given out, from Badger if the
// entry is there.
func (t *table) admit(id int32) (isNew bool, err error) {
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

func (t *table) place(id int32, flags uint8) {
	if int(id) == t.values.slice.length {
		t.values.extend()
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
func (t *table) change(id int32) bool {
	flags := t.flags[id]
	if flags&erased == 0 {
		t.flags[id] = flags | changed
		return false
	}
	t.place(id, flags&^erased|changed)
	t.live++
	return true
}

func (t *table) Delete(id int32) {
	if t.order != nil {
		t.order.remove(id, t.index.Space(id))
	}
	t.forget(id)
}

func (t *table) forget(id int32) {
	t.values.zero(int(id), int(id)+1)
	t.live--
	if t.tracked {
		flags := t.flags[id]
		if flags&logged != 0 && t.store.logsChanges() {
			t.log(id, false)
		}
		if t.flags[id] = 0; flags&spilled != 0 {
			t.flags[id] = spilled | erased
			return
		}
	}
	t.index.Delete(id)
}

func (t *table) Drain(limit func() int, visit func(ids []int32) error) error {
	var ids []int32
	for place := 0; ; {
		if ids, place = t.index.Scan(ids[:0], place, limit()); len(ids) == 0 {
			break
		}
		t.values.prefetch(ids)
		if err := visit(ids); err != nil {
			return err
		}
	}
	t.live = 0
	t.clear()
	return nil
}

func (t *table) clear() {
	t.index.Clear()
	t.values.truncate()
	t.flags, t.indirect, t.weighed = t.flags[:0], 0, 0
	if t.order != nil {
		t.order = newSchedule()
	}
}

func (t *table) Shrink() { t.index, *t.values.slice, t.flags = hashtable.New(), sliceHeader{}, nil }
