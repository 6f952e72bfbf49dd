package state

import (
	"encoding/binary"
	"errors"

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
	// entryOverhead is about what an entry takes in the cache beside its key and value.
	entryOverhead = 64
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
	lookups int
	filter  *filter
	// next is a key below which every entry in Badger is in the cache too, or nil
	// if all are. It saves seeking past deleted keys, which Badger does slowly.
	next       []byte
	key, value []byte
}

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
	if d.lookups++; d.lookups%residencyLookups == 0 {
		d.db.limitResidency()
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
		d.value = append(d.value[:0], value...)
		return nil
	})
	return d.value, err
}

// cache gives a new id the value that it has in Badger.
func (t *table) cache(id int32, stored []byte) error {
	t.place(id, spilled|logged)
	t.writes++
	_, err := t.Values.Decoder().Decode(stored, t.values.at(id))
	return err
}

// refill fetches the spilled entries with the lowest spaces.
func (t *table) refill() error {
	d := t.disk
	it := d.view.NewIterator(badger.IteratorOptions{Prefix: d.prefix})
	defer it.Close()
	it.Seek(d.next)
	// Were they to fill the cache, they would be evicted before they are taken.
	room := t.store.backend.share() / int64(8*len(t.store.tables))
	for n := 0; it.Valid() && n < refillSize && room >= 0; n++ {
		room -= it.Item().EstimatedSize() + entryOverhead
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
