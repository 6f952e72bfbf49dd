package state

import (
	"unsafe"

	"github.com/sluice-engine/sluice/internal/hashtable"
	"github.com/sluice-engine/sluice/internal/memory"
)

// Table holds values by key and space. Keys are in the form that
// hashtable.Keys gives. An entry's id indexes Values, and is good until the
// entry is deleted or the Store settles.
//
// It only gives a type to a table, which is not generic so that it is not
// compiled again for each type of each job.
type Table[V any] struct {
	Values []V
	table  *table
}

// Open adds a table to a store that has not been loaded yet.
//
//go:noinline
func Open[V any](store *Store, spec Spec[V]) *Table[V] {
	t := new(Table[V])
	t.table = store.add(spec.Declaration(), column{
		slice: (*sliceHeader)(unsafe.Pointer(&t.Values)), size: unsafe.Sizeof(t.Values[0]),
		grow: func(capacity int) { t.Values = append(memory.Table[V](0, capacity), t.Values...) },
		zero: func(from, to int) { clear(t.Values[from:to]) },
	})
	return t
}

// Index gives the keys and spaces of ids.
func (t *Table[V]) Index() *hashtable.Index { return t.table.index }

// Len is the number of entries.
func (t *Table[V]) Len() int64 { return t.table.live }

// PutAll is Put for a batch. It returns the ids that are new, which are good
// until the next call. Spaces may be nil, for space 0.
func (t *Table[V]) PutAll(keys []string, spaces []int64, ids []int32) ([]int32, error) {
	return t.table.PutAll(keys, spaces, ids)
}

// Put returns the id of an entry that the caller is about to change, making it,
// with the zero value, if there is none.
func (t *Table[V]) Put(key string, space int64) (id int32, isNew bool, err error) {
	return t.table.Put(key, space)
}

// Get returns the id of an entry to be read, or Absent.
func (t *Table[V]) Get(key string, space int64) (int32, error) { return t.table.Get(key, space) }

// Prefetch makes it quicker to Get some entries next. It ends what PutAll has returned.
func (t *Table[V]) Prefetch(keys []string, spaces []int64) { t.table.Prefetch(keys, spaces) }

// Touch says that the caller changes an entry that it has from Get or Due.
func (t *Table[V]) Touch(id int32) { t.table.Touch(id) }

// Delete removes an entry.
func (t *Table[V]) Delete(id int32) { t.table.Delete(id) }

// Drain passes every entry to visit, in groups of at most limit(), and leaves
// the table empty. It is only for a table that is neither saved nor able to spill.
func (t *Table[V]) Drain(limit func() int, visit func(ids []int32) error) error {
	return t.table.Drain(limit, visit)
}

// Shrink gives back the memory of a table whose cache is empty.
func (t *Table[V]) Shrink() { t.table.Shrink() }

// Due returns the lowest space of an Ordered table, if it is at most upTo, and
// as many of its entries as fit in ids. The caller deletes them before it asks again.
func (t *Table[V]) Due(upTo int64, ids []int32) (space int64, due []int32, err error) {
	return t.table.Due(upTo, ids)
}

// TakeDue passes the entries of an Ordered table whose space is at most upTo to
// visit, lowest space first and in groups of at most limit(), and deletes them.
// The store may settle between groups. Visit may add entries, and must delete none.
func (t *Table[V]) TakeDue(upTo int64, limit func() int, visit func(space int64, ids []int32) error) error {
	return t.table.TakeDue(upTo, limit, visit)
}

// Soonest is at most the lowest space of an Ordered table, or math.MaxInt64.
func (t *Table[V]) Soonest() int64 { return t.table.Soonest() }
