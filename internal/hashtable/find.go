package hashtable

import (
	"math"
	"slices"

	"github.com/sluice-engine/sluice/internal/kernels"
)

// batch is Find's working space.
type batch struct {
	packed []entry
	hashes []uint32
	missed []int32
	fresh  []int32
}

// Find sets ids[i] to the id of keys[i] in spaces[i], or in space 0 if spaces
// is nil, adding what is missing. It returns the ids added, which are good
// until the next call.
//
// Each step is a loop over the whole batch, with what it will read prefetched,
// so that the cache misses of all the keys overlap.
func (x *Index) Find(keys []string, spaces []int64, ids []int32) []int32 {
	x.Reserve(len(keys))
	if spaces != nil {
		x.useSpaces()
	}
	ids, x.fresh = ids[:len(keys)], x.fresh[:0]
	if x.condenseIfSmall(); x.dense != nil && spaces == nil && x.findDense(keys, ids) {
		return x.fresh
	}
	if x.narrow && spaces == nil {
		if missed, ok := x.guessNarrow(keys, ids); ok {
			for _, i := range missed {
				ids[i] = x.findOne(keys[i], narrowEntry(keys[i]), x.hashes[i], 0)
			}
			return x.fresh
		}
	}
	x.widen(len(keys))
	x.Prefetch(keys, spaces, ids)
	for _, i := range x.checkAll(keys, spaces, ids) {
		ids[i] = x.findOne(keys[i], x.packed[i], x.hashes[i], spaceAt(spaces, int(i)))
	}
	return x.fresh
}

func (x *Index) findOne(key string, e entry, hash uint32, space int64) int32 {
	slot, id := x.search(key, e, hash, space)
	if id == Absent {
		id = x.add(slot, key, e, hash, space)
		x.fresh = append(x.fresh, id)
	}
	return id
}

// LookupAll sets ids[i] to the id of keys[i] in space 0, or to Absent.
func (x *Index) LookupAll(keys []string, ids []int32) {
	ids = ids[:len(keys)]
	if x.dense != nil {
		for i, key := range keys {
			ids[i] = x.lookupDense(key)
		}
	} else if !x.narrow {
		x.Prefetch(keys, nil, ids)
		for _, i := range x.checkAll(keys, nil, ids) {
			_, ids[i] = x.search(keys[i], x.packed[i], x.hashes[i], 0)
		}
	} else if missed, ok := x.guessNarrow(keys, ids); ok {
		for _, i := range missed {
			_, ids[i] = x.search(keys[i], narrowEntry(keys[i]), x.hashes[i], 0)
		}
	} else {
		for i, key := range keys {
			ids[i] = x.Lookup(key, 0)
		}
	}
}

// Reader returns the Index with working space of its own, so that several
// goroutines can look keys up. It is good until the Index next changes.
func (x *Index) Reader() *Index {
	reader := *x
	reader.batch = batch{}
	return &reader
}

// Prefetch makes it quicker to look the keys up next. It sets each of ids to the
// key's likely id, or to any below End, or to 0.
func (x *Index) Prefetch(keys []string, spaces []int64, ids []int32) {
	if x.dense != nil {
		for i, key := range keys {
			ids[i] = max(0, x.lookupDense(key))
		}
		return
	}
	if x.narrow {
		if _, ok := x.guessNarrow(keys, ids); !ok {
			clear(ids[:len(keys)])
		}
		kernels.Prefetch(x.entries, ids)
		return
	}
	n := len(keys)
	x.packed, x.hashes, x.missed = slices.Grow(x.packed[:0], n)[:n], slices.Grow(x.hashes[:0], n)[:n], slices.Grow(x.missed[:0], n)[:n]
	x.hashAll(keys, spaces, ids)
	kernels.Prefetch(x.slots, ids)
	x.guessAll(ids)
	kernels.Prefetch(x.entries, ids)
	kernels.Prefetch(x.spaces, ids)
	// Unless most keys are long, finding their places costs more than it saves.
	if len(x.arena) > 8*len(x.entries) && len(x.arena) > kernels.SmallTable && len(x.arena) <= math.MaxInt32 {
		for i, id := range ids {
			hi := x.entries[id].hi
			if x.missed[i] = 0; hi >= longMark {
				x.missed[i] = int32(hi)
			}
		}
		kernels.Prefetch(x.arena, x.missed)
	}
}

// hashAll also gives each key's first slot.
func (x *Index) hashAll(keys []string, spaces []int64, homes []int32) {
	packed, hashes, homes, shift := x.packed[:len(keys)], x.hashes[:len(keys)], homes[:len(keys)], x.shift&31
	for i, key := range keys {
		var e entry
		switch {
		case loadsWhole(key):
			e = loadShort(key)
		case isMedium(key):
			e = entry{x.hashMedium(key), longMark}
		default:
			e = x.pack(key)
		}
		hash := x.wideHash(e, spaceAt(spaces, i))
		packed[i], hashes[i], homes[i] = e, hash, int32(hash>>shift)
	}
}

// guessAll takes for each key the id in its first slot or, if the hash there is
// another's, in its second. An empty slot gives id 0.
func (x *Index) guessAll(ids []int32) {
	slots := x.slots
	for i, hash := range x.hashes[:len(ids)] {
		first, second := slots[ids[i]], slots[int(ids[i]+1)&(len(slots)-1)]
		other := -((first>>32 ^ uint64(hash) + 1<<32 - 1) >> 32) // all ones if the hashes differ
		id := int32(first&^other|second&other) - 1
		ids[i] = id &^ (id >> 31)
	}
}

// checkAll returns the places of the keys that were guessed wrong.
func (x *Index) checkAll(keys []string, spaces []int64, ids []int32) []int32 {
	entries, packed, missed := x.entries, x.packed[:len(ids)], x.missed[:len(ids)]
	if len(entries) == 0 {
		for i := range missed {
			missed[i] = int32(i)
		}
		return missed
	}
	n, stored, arena := 0, x.spaces, x.arena
	for i, id := range ids {
		e := packed[i]
		same := entries[id] == e
		if e.hi == longMark {
			if same = entries[id].lo == e.lo && entries[id].tag() == longTag; same {
				other := keyIn(arena, entries[id])
				same = len(other) == len(keys[i]) && (isMedium(other) && sameEnds(other, keys[i]) || other == keys[i])
			}
		}
		if !same || spaceAt(stored, int(id)) != spaceAt(spaces, i) {
			missed[n] = int32(i)
			n++
		}
	}
	return missed[:n]
}
