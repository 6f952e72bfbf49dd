package state

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/dgraph-io/badger/v4"

	"github.com/sluice-engine/sluice/internal/hashtable"
)

const (
	// In Badger a key is the table's number, the space, and the key's table form.
	prefixSize = 4
	headSize   = prefixSize + 8
	maxKeySize = 65000 - headSize
	// refillSize is how many entries are fetched at once when spilled ones fall due.
	refillSize = 4096
)

// spillTable is the part of a table that is in Badger. Only its own table
// writes to it, and only in evict.
type spillTable struct {
	db      *spillDB
	name    string
	newForm func() hashtable.Form
	prefix  []byte
	view    *badger.Txn
	count   int64
	filter  *filter
	// next is a key below which every entry in Badger is in the cache too, or nil
	// if all are. It saves seeking past deleted keys, which Badger does slowly.
	next       []byte
	key, value []byte
}

func (t *Table[V]) spillTable() *spillTable { return t.disk }

func (d *spillTable) appendKey(dst []byte, key string, space int64) []byte {
	return append(binary.BigEndian.AppendUint64(append(dst, d.prefix...), uint64(space)^1<<63), key...)
}

func splitKey(stored []byte) (key string, space int64) {
	return hashtable.View(stored[headSize:]), int64(binary.BigEndian.Uint64(stored[prefixSize:]) ^ 1<<63)
}

func (d *spillTable) nextSpace() int64 {
	_, space := splitKey(d.next)
	return space
}

// get returns an entry's value, good until the next call, or nil.
func (d *spillTable) get(key string, space int64) ([]byte, error) {
	d.key = d.appendKey(d.key[:0], key, space)
	if d.count == 0 || !d.filter.mayHave(d.key) {
		return nil, nil
	}
	item, err := d.view.Get(d.key)
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return d.valueOf(item)
}

func (d *spillTable) valueOf(item *badger.Item) ([]byte, error) {
	err := item.Value(func(value []byte) error {
		d.value = append(slices.Grow(d.value[:0], 1), value...) // never nil
		return nil
	})
	return d.value, err
}

// cache gives a new id the value that it has in Badger.
func (t *Table[V]) cache(id int32, stored []byte) error {
	t.place(id, spilled|logged)
	t.writes++
	_, err := t.spec.Values.Decode(stored, &t.Values[id])
	return err
}

// refill fetches the spilled entries with the lowest spaces.
func (t *Table[V]) refill() error {
	d := t.disk
	it := d.view.NewIterator(badger.IteratorOptions{Prefix: d.prefix})
	defer it.Close()
	it.Seek(d.next)
	for n := 0; it.Valid() && n < refillSize; n++ {
		if id, added := t.index.Insert(splitKey(it.Item().Key())); added {
			stored, err := d.valueOf(it.Item())
			if err != nil {
				return err
			}
			if err := t.cache(id, stored); err != nil {
				return err
			}
		}
		it.Next()
	}
	if d.next = nil; it.Valid() {
		d.next = it.Item().KeyCopy(nil)
	}
	return nil
}

// evict moves the whole cache to Badger. Frequent keys come back at their next use.
func (t *Table[V]) evict() (err error) {
	if t.index.Len() == 0 {
		return nil
	}
	if t.disk == nil {
		if t.disk, err = t.store.backend.newSpillTable(t.spec.Name, t.spec.Key.newForm); err != nil {
			return err
		}
	}
	if t.store.logsChanges() {
		t.logEntries(false)
	}
	d := t.disk
	batch := d.db.NewWriteBatch()
	defer batch.Cancel()
	for _, id := range t.idsInKeyOrder() {
		if err := t.spill(batch, id); err != nil {
			return err
		}
	}
	if err := batch.Flush(); err != nil {
		return err
	}
	if d.count == 0 {
		d.filter.reset()
	}
	d.view.Discard()
	d.view = d.db.NewTransaction(false)
	t.clear()
	return d.db.collect()
}

// idsInKeyOrder is for Badger's skip list, which takes sorted keys much faster.
func (t *Table[V]) idsInKeyOrder() []int32 {
	ids := make([]int32, 0, t.index.Len())
	for id := range t.index.End() {
		if t.index.Has(id) {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, t.index.Compare)
	return ids
}

func (t *Table[V]) spill(batch *badger.WriteBatch, id int32) (err error) {
	d, flags, key := t.disk, t.flags[id], t.index.Key(id)
	if len(key) > maxKeySize {
		return fmt.Errorf("state %q has a key of %d bytes, and Badger takes at most %d", d.name, len(key), maxKeySize)
	}
	d.key = d.appendKey(d.key[:0], key, t.index.Space(id))
	if flags&erased != 0 {
		d.count--
		return batch.Delete(slices.Clone(d.key))
	}
	if t.order != nil && (d.next == nil || bytes.Compare(d.key, d.next) < 0) {
		d.next = slices.Clone(d.key)
	}
	if flags&unspilled == 0 {
		return nil
	}
	if flags&spilled == 0 {
		d.count++
		d.filter.add(d.key)
	}
	n := len(d.key)
	if d.key, err = t.spec.Values.Append(d.key, &t.Values[id]); err != nil {
		return err
	}
	both := slices.Clone(d.key)
	return batch.Set(both[:n:n], both[n:])
}

// scan passes entries to add, with canonical keys, until add returns false.
// It must be called once.
type scan func(add func(table string, key []byte, space int64, value []byte) bool) error

// snapshot returns a scan of what is in Badger now, for any goroutine.
func (d *spillTable) snapshot() scan {
	view, form := d.db.NewTransaction(false), d.newForm()
	return func(add func(string, []byte, int64, []byte) bool) error {
		defer view.Discard()
		it := view.NewIterator(badger.IteratorOptions{Prefix: d.prefix})
		defer it.Close()
		var canonical []byte
		more := true
		for it.Rewind(); more && it.Valid(); it.Next() {
			key, space := splitKey(it.Item().Key())
			canonical = form.AppendCanonical(canonical[:0], key)
			if err := it.Item().Value(func(value []byte) error {
				more = add(d.name, canonical, space, value)
				return nil
			}); err != nil {
				return err
			}
		}
		return nil
	}
}

func (d *spillTable) close() {
	d.view.Discard()
	d.filter.reservation.Release()
}
