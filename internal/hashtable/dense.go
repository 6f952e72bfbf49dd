package hashtable

import (
	"math"
	"slices"

	"github.com/sluice-engine/sluice/internal/memory"
)

// A narrow Index is dense while its keys are small for their number. It then has
// no slots, but an array by key that takes no more memory, and often so much less
// that it stays in the processor's cache.

// denseSpread is how many places of that array there may be for each key.
const denseSpread = 8

func (x *Index) condenseIfSmall() {
	if !x.narrow || x.dense != nil || x.Len() == 0 || x.highest >= uint64(min(2*len(x.slots), math.MaxInt32)) {
		return
	}
	x.dense, x.denseRoom, x.slots = memory.Table[int32](int(x.highest)+1, int(x.highest)+1), 2*len(x.slots), nil
	for id := range x.End() {
		if x.Has(id) {
			x.dense[x.entries[id].lo] = id + 1
		}
	}
}

// cover makes room for n more keys up to highest, or else goes back to slots and returns false.
func (x *Index) cover(highest uint64, n int) bool {
	if highest < uint64(len(x.dense)) {
		return true
	}
	room := min(max(x.denseRoom, denseSpread*(x.Len()+n)), math.MaxInt32)
	if highest >= uint64(room) {
		x.scatter(n)
		return false
	}
	// It grows by a quarter at least, even past its room, so that rising keys cost no more than others.
	size := max(int(highest)+1, len(x.dense)+len(x.dense)/4)
	x.dense = append(memory.Table[int32](0, size), x.dense...)[:size]
	return true
}

// scatter makes a dense Index one with slots, for n more keys.
func (x *Index) scatter(n int) {
	x.dense = nil
	x.rehash(slotsFor(x.Len() + n))
	x.occupyAll()
}

// words puts the keys in ids if they are all below 2³¹, and returns the highest.
func words(keys []string, ids []int32) (highest uint64) {
	for i, key := range keys {
		if len(key) != 8 {
			return math.MaxUint64
		}
		word := wordOf(key)
		highest, ids[i] = max(highest, word), int32(word)
	}
	return highest
}

// findDense is Find, unless the keys end the Index's being dense.
func (x *Index) findDense(keys []string, ids []int32) bool {
	x.missed = slices.Grow(x.missed[:0], len(keys))[:len(keys)]
	if !x.cover(words(keys, x.missed), len(keys)) {
		return false
	}
	dense, places := x.dense, x.missed[:len(ids)]
	for i, place := range places {
		ids[i] = dense[place] - 1
	}
	for i, id := range ids {
		if id != Absent {
			continue
		}
		if ids[i] = dense[places[i]] - 1; ids[i] == Absent {
			ids[i] = x.addDense(narrowEntry(keys[i]))
			x.fresh = append(x.fresh, ids[i])
		}
	}
	return true
}

func (x *Index) addDense(e entry) int32 {
	id := x.newID(e)
	x.dense[e.lo] = id + 1
	return id
}

func (x *Index) lookupDense(key string) int32 {
	if len(key) != 8 || wordOf(key) >= uint64(len(x.dense)) {
		return Absent
	}
	return x.dense[wordOf(key)] - 1
}
