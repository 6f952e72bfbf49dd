package hashtable

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/kernels"
)

// An Index is narrow while all its keys are eight-byte integers below 2³², in
// space 0, as most ids are. Its hash is then one to one, so a slot alone tells
// whether it is a key's, and a look-up misses the cache once rather than twice.

func isNarrow(e entry, space int64) bool { return e.lo>>32 == 0 && e.hi == 8<<56 && space == 0 }

func (x *Index) takesNarrow(key string, space int64) bool {
	return x.narrow && space == 0 && len(key) == 8 && wordOf(key)>>32 == 0
}

// narrowHash starts as a plain product with the golden ratio, which spreads ids that are near each other
// with hardly a collision. It is mixed further once other keys have made a run of longRun slots.
func (x *Index) narrowHash(key uint32) uint32 {
	hash := (key + uint32(x.seeds[0])) * 0x9e3779b1
	if !x.mixes {
		return hash
	}
	hash = (hash ^ hash>>15) * 0x85ebca6b
	return (hash ^ hash>>13) * 0xc2b2ae35
}

const longRun = 16

func (x *Index) noteDistance(slot int, hash uint32) {
	if (slot-int(hash>>x.shift))&(len(x.slots)-1) >= longRun {
		x.crowded = true
	}
}

// mixIfCrowded changes every key's hash and slot, but no id.
func (x *Index) mixIfCrowded() {
	if x.crowded && x.narrow && !x.mixes && x.dense == nil {
		x.mixes = true
		clear(x.slots)
		x.occupyAll()
	}
}

// searchNarrow is search for a key that is narrow, as the Index is.
func (x *Index) searchNarrow(hash uint32) (slot int, id int32) {
	slots := x.slots
	for slot = int(hash >> (x.shift & 31)); ; slot = (slot + 1) & (len(slots) - 1) {
		if content := slots[slot]; content == 0 || uint32(content>>32) == hash {
			return slot, int32(content) - 1
		}
	}
}

// widen ends the Index's being narrow, with room for n more keys.
func (x *Index) widen(n int) {
	if !x.narrow {
		return
	}
	if x.narrow = false; x.dense != nil {
		x.scatter(n)
		return
	}
	clear(x.slots)
	x.occupyAll()
}

// guessNarrow sets the ids of the keys that are in their first or second slot,
// and 0 for the others, whose places it returns. It gives up if a key is not narrow.
func (x *Index) guessNarrow(keys []string, ids []int32) (missed []int32, ok bool) {
	n := len(keys)
	x.hashes, x.missed = slices.Grow(x.hashes[:0], n)[:n], slices.Grow(x.missed[:0], n)[:n]
	hashes, missed, ids, shift := x.hashes, x.missed, ids[:n], x.shift&31
	var all uint64
	for i, key := range keys {
		if len(key) != 8 {
			return nil, false
		}
		word := wordOf(key)
		hash := x.narrowHash(uint32(word))
		all, hashes[i], ids[i] = all|word, hash, int32(hash>>shift)
	}
	if all>>32 != 0 {
		return nil, false
	}
	kernels.Prefetch(x.slots, ids)
	slots, count := x.slots, 0
	for i, hash := range hashes {
		// Without its hash, a key's own slot is its id plus one, and any other is 0 or above 2³².
		first, second := slots[ids[i]]^uint64(hash)<<32, slots[int(ids[i]+1)&(len(slots)-1)]^uint64(hash)<<32
		id := min(first-1, second-1)
		ids[i] = int32(id | -((id>>31 + 1<<33 - 1) >> 33))
	}
	// In the loop above, a store whose place depends on a slot could hold up the next loads.
	for i, id := range ids {
		missed[count], ids[i] = int32(i), id&^(id>>31)
		count -= int(id >> 31)
	}
	return missed[:count], true
}

func wordOf(key string) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Pointer(unsafe.StringData(key)))[:])
}

func narrowEntry(key string) entry { return entry{wordOf(key), 8 << 56} }
