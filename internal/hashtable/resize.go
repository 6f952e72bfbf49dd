package hashtable

import (
	"math/bits"

	"github.com/sluice-engine/sluice/internal/kernels"
	"github.com/sluice-engine/sluice/internal/memory"
)

// Reserve makes room for n more keys with at most half the slots in use.
func (x *Index) Reserve(n int) {
	x.mixIfCrowded()
	if x.dense == nil && 2*(x.Len()+n) > len(x.slots) {
		x.rehash(slotsFor(x.Len() + n))
	}
	if len(x.entries)+n-len(x.free) > cap(x.entries) {
		x.entries = append(memory.Table[entry](0, len(x.entries)+max(n, len(x.entries)/2)), x.entries...)
	}
}

func slotsFor(keys int) int { return max(minSlots, 1<<bits.Len(uint(2*max(1, keys)-1))) }

// rehash goes through the slots in order, which is that of the new slots too.
// Early keys, which tend to be frequent, thus stay ahead of those that they displaced.
func (x *Index) rehash(slots int) {
	old := x.slots
	x.slots, x.shift = memory.Table[uint64](slots, slots), uint8(32-bits.TrailingZeros(uint(slots)))
	for _, slot := range old {
		if slot != 0 {
			x.occupy(slot)
		}
	}
}

func (x *Index) occupyAll() {
	for id := range x.End() {
		if x.Has(id) {
			x.occupy(uint64(x.hashOf(id))<<32 | uint64(id+1))
		}
	}
}

// occupy puts a hash and id in the first free slot for it.
func (x *Index) occupy(content uint64) {
	slot := int(uint32(content>>32) >> x.shift)
	for x.slots[slot] != 0 {
		slot = (slot + 1) & (len(x.slots) - 1)
	}
	x.slots[slot] = content
	x.noteDistance(slot, uint32(content>>32))
}

func (x *Index) hashOf(id int32) uint32 {
	e := x.entries[id]
	if e.tag() == longTag {
		e.hi = longMark
	}
	return x.hash(e, x.Space(id))
}

// PrefetchSlots makes it quicker to Delete some ids next.
func (x *Index) PrefetchSlots(ids []int32) {
	if x.dense != nil {
		return
	}
	x.missed = x.missed[:0]
	for _, id := range ids {
		x.missed = append(x.missed, int32(x.hashOf(id)>>x.shift))
	}
	kernels.Prefetch(x.slots, x.missed)
}

// Delete removes a key. Its id will be given out again.
func (x *Index) Delete(id int32) {
	if x.dense != nil {
		x.dense[x.entries[id].lo] = 0
	} else {
		x.vacate(id)
	}

	if e := x.entries[id]; e.tag() == longTag {
		x.garbage += 4 + len(x.longKey(e))
	}
	x.entries[id], x.free = entry{hi: freeTag << 56}, append(x.free, id)
	if x.garbage > len(x.arena)/2+len(x.entries)+1<<16 {
		x.compact()
	}
}

func (x *Index) vacate(id int32) {
	mask := len(x.slots) - 1
	hole := int(x.hashOf(id) >> x.shift)
	for int32(x.slots[hole]) != id+1 {
		hole = (hole + 1) & mask
	}
	// Move back each later key of the run that the hole would cut off from its first slot.
	for next := (hole + 1) & mask; x.slots[next] != 0; next = (next + 1) & mask {
		home := int(uint32(x.slots[next]>>32) >> x.shift)
		if (next-home)&mask >= (next-hole)&mask {
			x.slots[hole], hole = x.slots[next], next
		}
	}
	x.slots[hole] = 0
}

func (x *Index) compact() {
	old := x.arena
	x.arena, x.garbage = make([]byte, 0, 2*(len(old)-x.garbage)), 0
	for id, e := range x.entries {
		if e.tag() == longTag {
			x.entries[id] = x.storeLong(e, keyIn(old, e))
		}
	}
}

// Clear removes every key and keeps the memory.
func (x *Index) Clear() {
	clear(x.slots)
	clear(x.dense)
	x.entries, x.spaces, x.free, x.arena, x.garbage = x.entries[:0], x.spaces[:0], x.free[:0], x.arena[:0], 0
}
