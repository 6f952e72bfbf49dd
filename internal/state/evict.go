package state

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/dgraph-io/badger/v4"
)

// runSize is how many bytes of entries are sorted together. Badger takes sorted
// keys much faster, and a run of this size is sorted within the processor's cache.
const runSize = 2 << 20

// evict moves the whole cache to Badger. Frequent keys come back at their next use.
func (t *table) evict() (err error) {
	if t.index.Len() == 0 {
		return nil
	}
	if t.disk == nil {
		if t.disk, err = t.store.backend.newSpillTable(t.Name, t.Key.newForm); err != nil {
			return err
		}
	}
	if t.store.logsChanges() {
		t.logEntries(false)
	}
	d := t.disk
	r := run{batch: d.db.NewWriteBatch()}
	defer r.batch.Cancel()
	r.batch.SetMaxPendingTxns(2)
	for id := range t.index.End() {
		if t.index.Has(id) {
			err = t.spill(&r, id)
		}
		if err == nil && len(r.bytes) >= runSize {
			err = cmp.Or(r.write(), t.store.ctx.Err())
		}
		if err != nil {
			return err
		}
	}
	if err := cmp.Or(r.write(), r.batch.Flush()); err != nil {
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

// spill adds an entry to a run, unless Badger has it as it is.
func (t *table) spill(r *run, id int32) (err error) {
	d, flags, key := t.disk, t.flags[id], t.index.Key(id)
	if len(key) > maxKeySize {
		return fmt.Errorf("state %q has a key of %d bytes, and Badger takes at most %d", d.name, len(key), maxKeySize)
	}
	d.key = d.appendKey(d.key[:0], key, t.index.Space(id))
	if flags&erased != 0 {
		d.count--
		r.add(d.key, nil)
		return nil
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
	d.value, err = t.Values.Append(d.value[:0], t.values.at(id))
	r.add(d.key, d.value)
	return err
}

// run is entries on their way to Badger, which keeps their bytes until it has written them.
type run struct {
	batch   *badger.WriteBatch
	bytes   []byte
	entries []runEntry
}

type runEntry struct {
	// order is the key's space and first 16 bytes.
	order              [3]uint64
	start, keyEnd, end int
}

// add adds a deletion if value is empty, which no encoded value is.
func (r *run) add(key, value []byte) {
	var head [24]byte
	copy(head[:], key[prefixSize:])
	e := runEntry{start: len(r.bytes), keyEnd: len(r.bytes) + len(key), end: len(r.bytes) + len(key) + len(value)}
	for i := range e.order {
		e.order[i] = binary.BigEndian.Uint64(head[8*i:])
	}
	r.bytes, r.entries = append(append(r.bytes, key...), value...), append(r.entries, e)
}

func (r *run) write() (err error) {
	slices.SortFunc(r.entries, func(a, b runEntry) int { return slices.Compare(a.order[:], b.order[:]) })
	for i := 0; i < len(r.entries) && err == nil; i++ {
		e := &r.entries[i]
		if key := r.bytes[e.start:e.keyEnd:e.keyEnd]; e.keyEnd == e.end {
			err = r.batch.Delete(key)
		} else {
			err = r.batch.Set(key, r.bytes[e.keyEnd:e.end:e.end])
		}
	}
	r.bytes, r.entries = make([]byte, 0, cap(r.bytes)), r.entries[:0]
	return err
}
