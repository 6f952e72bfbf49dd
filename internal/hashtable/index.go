// Package hashtable maps keys to small dense numbers, so that values can live
// in plain slices beside it.
//
// The table is open-addressed. A slot is eight bytes, half hash and half id.
// Keys of up to 15 bytes are kept inline by id, and longer ones in an arena, so
// the collector has nothing to scan. Ids are given in order of first sight,
// which packs the frequent keys of skewed data into few cache lines.
package hashtable

import (
	"encoding/binary"
	"math/rand/v2"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/kernels"
)

// Absent is the id of a key that is not in the table.
const Absent = -1

const minSlots = 16

// Index gives each pair of key and space an id. A space is any number that
// divides a key's entries, such as a window's end.
type Index struct {
	slots   []uint64
	shift   uint8
	entries []entry
	// spaces is by id. It stays empty until a space other than 0 is used.
	spaces []int64
	spaced bool
	narrow bool
	// crowded is set once a key has come to lie far from its first slot, and mixes once narrowHash has answered that.
	crowded, mixes bool
	// highest is the highest narrow key there has been. Dense, unless it is nil,
	// takes the place of slots: it has each key's id plus one.
	highest   uint64
	dense     []int32
	denseRoom int
	free      []int32
	arena     []byte
	garbage   int
	seeds     [4]uint64

	batch
}

// New returns an empty Index.
func New() *Index {
	x := &Index{narrow: true, seeds: [4]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64(), rand.Uint64()}}
	x.rehash(minSlots)
	return x
}

// Len is the number of keys.
func (x *Index) Len() int { return len(x.entries) - len(x.free) }

// End is one more than the highest id that may be in use.
func (x *Index) End() int32 { return int32(len(x.entries)) }

// Has reports whether an id below End is in use.
func (x *Index) Has(id int32) bool { return x.entries[id].tag() != freeTag }

// Scan appends up to n ids, going on from a place that starts at 0, and returns
// the next place. A dense Index gives them in order of their keys, so that
// whatever takes them next goes through its own memory in order.
func (x *Index) Scan(ids []int32, place, n int) (_ []int32, next int) {
	if x.dense != nil {
		for ; place < len(x.dense) && len(ids) < n; place++ {
			if id := x.dense[place]; id != 0 {
				ids = append(ids, id-1)
			}
		}
		kernels.Prefetch(x.entries, ids)
		return ids, place
	}
	for ; place < len(x.entries) && len(ids) < n; place++ {
		if x.Has(int32(place)) {
			ids = append(ids, int32(place))
		}
	}
	return ids, place
}

// Size is the bytes held.
func (x *Index) Size() int {
	return 8*len(x.slots) + 4*len(x.dense) + 16*cap(x.entries) + 8*cap(x.spaces) + 4*cap(x.free) + cap(x.arena)
}

func (x *Index) hash(e entry, space int64) uint32 {
	if x.narrow {
		return x.narrowHash(uint32(e.lo))
	}
	return x.wideHash(e, space)
}

func (x *Index) wideHash(e entry, space int64) uint32 {
	return uint32((fold(e.lo^x.seeds[0], e.hi^x.seeds[1]) ^ uint64(space)) * 0x9e3779b97f4a7c15 >> 32)
}

func spaceAt(spaces []int64, i int) int64 {
	if i < len(spaces) {
		return spaces[i]
	}
	return 0
}

// Lookup returns the id of a key, or Absent.
func (x *Index) Lookup(key string, space int64) int32 {
	switch {
	case x.dense != nil && space == 0:
		return x.lookupDense(key)
	case x.dense != nil:
		return Absent
	case x.takesNarrow(key, space):
		_, id := x.searchNarrow(x.narrowHash(uint32(wordOf(key))))
		return id
	}
	e := x.pack(key)
	_, id := x.search(key, e, x.hash(e, space), space)
	return id
}

// Insert returns the id of a key, adding it if it is missing.
func (x *Index) Insert(key string, space int64) (id int32, added bool) {
	if x.dense == nil && x.takesNarrow(key, space) {
		if _, id := x.searchNarrow(x.narrowHash(uint32(wordOf(key)))); id != Absent {
			return id, false
		}
	}
	x.Reserve(1)
	if space != 0 {
		x.useSpaces()
	}
	e := x.pack(key)
	if x.narrow && !isNarrow(e, space) {
		x.widen(1)
	}
	if x.dense != nil && x.cover(e.lo, 1) {
		if id = x.dense[e.lo] - 1; id != Absent {
			return id, false
		}
		return x.addDense(e), true
	}
	hash := x.hash(e, space)
	slot, id := x.search(key, e, hash, space)
	if id != Absent {
		return id, false
	}
	return x.add(slot, key, e, hash, space), true
}

// search returns a key's slot and id, or the empty slot where it belongs.
func (x *Index) search(key string, e entry, hash uint32, space int64) (slot int, id int32) {
	for slot = int(hash >> x.shift); x.slots[slot] != 0; slot = (slot + 1) & (len(x.slots) - 1) {
		id = int32(x.slots[slot]) - 1
		if uint32(x.slots[slot]>>32) == hash && x.Space(id) == space && (x.entries[id] == e && e.hi != longMark || x.isLong(id, e, key)) {
			return slot, id
		}
	}
	return slot, Absent
}

func (x *Index) isLong(id int32, e entry, key string) bool {
	stored := x.entries[id]
	return stored.lo == e.lo && stored.tag() == longTag && x.longKey(stored) == key
}

func (x *Index) add(slot int, key string, e entry, hash uint32, space int64) int32 {
	if e.hi == longMark {
		e = x.storeLong(e, key)
	}
	id := x.newID(e)
	if x.spaced {
		x.spaces[id] = space
	}
	x.slots[slot] = uint64(hash)<<32 | uint64(id+1)
	x.noteDistance(slot, hash)
	return id
}

func (x *Index) newID(e entry) int32 {
	id := int32(len(x.entries))
	if last := len(x.free) - 1; last >= 0 {
		id, x.free = x.free[last], x.free[:last]
		x.entries[id] = e
	} else {
		x.entries = append(x.entries, e)
		if x.spaced {
			x.spaces = append(x.spaces, 0)
		}
	}
	x.highest = max(x.highest, e.lo)
	return id
}

func (x *Index) useSpaces() {
	if !x.spaced {
		x.spaced, x.spaces = true, make([]int64, len(x.entries), cap(x.entries))
	}
}

// Space is the space of an id.
func (x *Index) Space(id int32) int64 { return spaceAt(x.spaces, int(id)) }

// Key is the key of an id. It is good until the Index next changes.
func (x *Index) Key(id int32) string {
	e := &x.entries[id]
	if e.tag() == longTag {
		return x.longKey(*e)
	}
	return unsafe.String((*byte)(unsafe.Pointer(e)), e.tag())
}

func (x *Index) storeLong(e entry, key string) entry {
	e.hi = longMark | uint64(len(x.arena))
	x.arena = append(binary.LittleEndian.AppendUint32(x.arena, uint32(len(key))), key...)
	return e
}

func (x *Index) longKey(e entry) string { return keyIn(x.arena, e) }

func keyIn(arena []byte, e entry) string {
	stored := unsafe.Pointer(&arena[e.hi&^longMark])
	return unsafe.String((*byte)(unsafe.Add(stored, 4)), binary.LittleEndian.Uint32((*[4]byte)(stored)[:]))
}
