package spill

import (
	"bytes"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/kernels"
	"github.com/sluice-engine/sluice/internal/memory"
)

const (
	minChunk = 16 << 10
	maxChunk = 4 << 20
	// A list of up to insertionLimit items is sorted by insertion.
	insertionLimit = 24
	maxRadixBits   = 11
)

// arena holds entries and sorts them. The collector has nothing to scan in it.
type arena struct {
	// chunks are filled in order; those after the current one are empty.
	chunks  [][]byte
	current int
	room    int
	// longest is the length of the longest key.
	longest int
	// spare is as long as items while they are sorted.
	items, spare []item
}

// item is eight bytes of an entry's key, and where the entry is.
type item struct {
	prefix        uint64
	chunk, offset uint32
}

func (a *arena) entry(it item) []byte { return a.chunks[it.chunk][it.offset:] }

func (a *arena) hasRoom(size int) bool {
	return a.current < len(a.chunks) && size <= cap(a.chunks[a.current])-len(a.chunks[a.current]) && len(a.items) < cap(a.items)
}

// grow makes room for an entry of that size, if the arena's size then fits.
// Its parts grow in steps of at most about step bytes.
func (a *arena) grow(size, step int, fits func(int64) bool) bool {
	for a.current < len(a.chunks) && size > cap(a.chunks[a.current])-len(a.chunks[a.current]) {
		a.current++
	}
	chunk, items := 0, cap(a.items)
	if a.current == len(a.chunks) {
		chunk = max(size, min(max(a.room, minChunk), step, maxChunk))
	}
	if len(a.items) == items {
		items += max(256, items/2)
	}
	if !fits(int64(a.room + chunk + 2*items*int(unsafe.Sizeof(item{})))) {
		return false
	}
	if chunk > 0 {
		a.chunks, a.room = append(a.chunks, memory.Table[byte](0, chunk)), a.room+chunk
	}
	if items > cap(a.items) {
		a.items = append(memory.Table[item](0, items), a.items...)
	}
	return true
}

func (a *arena) add(key, value []byte) {
	chunk := &a.chunks[a.current]
	a.items = append(a.items, item{prefixOf(key), uint32(a.current), uint32(len(*chunk))})
	*chunk, a.longest = appendEntry(*chunk, key, value), max(a.longest, len(key))
}

// used is the bytes of the entries.
func (a *arena) used() (size int) {
	for _, chunk := range a.chunks {
		size += len(chunk)
	}
	return size
}

func (a *arena) reset() {
	for i := range a.chunks {
		a.chunks[i] = a.chunks[i][:0]
	}
	a.current, a.items = 0, a.items[:0]
}

// sort orders the items by key, and equal keys as they were added.
func (a *arena) sort() {
	if cap(a.spare) < len(a.items) {
		a.spare = memory.Table[item](0, cap(a.items))
	}
	a.sortFrom(a.items, a.spare[:len(a.items)], 0)
}

// sortFrom sorts items whose keys agree before depth, and whose prefixes start
// there. It is a radix sort from the highest bit in which they differ.
func (a *arena) sortFrom(items, spare []item, depth int) {
	for len(items) > insertionLimit {
		var differing uint64
		for i := range items {
			differing |= items[i].prefix ^ items[0].prefix
		}
		if differing != 0 {
			items = a.distribute(items, spare[:len(items)], depth, bits.Len64(differing))
		} else if depth += 8; !a.reload(items, depth) {
			return
		}
	}
	a.insert(items, depth)
}

// distribute puts items in buckets by their highest bits below top. It sorts all
// but the largest, which it returns so that recursion stays shallow.
func (a *arena) distribute(items, spare []item, depth, top int) (largest []item) {
	width := min(top, maxRadixBits, bits.Len(uint(len(items)))-1)
	shift, mask := uint(top-width)&63, uint64(1)<<width-1
	var few [1 << 7]int32
	ends := few[:]
	if width > 7 {
		ends = new([1 << maxRadixBits]int32)[:]
	}
	ends = ends[:mask+1]
	for i := range items {
		ends[items[i].prefix>>shift&mask]++
	}
	var start int32
	for bucket, count := range ends {
		ends[bucket], start = start, start+count
	}
	for _, it := range items {
		end := &ends[it.prefix>>shift&mask]
		spare[*end] = it
		*end++
	}
	copy(items, spare)
	start = 0
	for _, end := range ends {
		bucket := items[start:end]
		if start = end; len(bucket) > len(largest) {
			bucket, largest = largest, bucket
		}
		if len(bucket) > 1 {
			a.sortFrom(bucket, spare, depth)
		}
	}
	return largest
}

// reload sets the prefixes from depth on, unless the keys have ended. No key
// starts with another, so if one has ended they are all equal.
func (a *arena) reload(items []item, depth int) bool {
	if a.longest <= depth || len(keyOf(a.entry(items[0]))) <= depth {
		return false
	}
	for i := range items {
		key := keyOf(a.entry(items[i]))
		items[i].prefix = prefixOf(key[min(depth, len(key)):])
	}
	return true
}

func (a *arena) insert(items []item, depth int) {
	for i := 1; i < len(items); i++ {
		it, j := items[i], i
		for ; j > 0 && (it.prefix < items[j-1].prefix || it.prefix == items[j-1].prefix && a.before(it, items[j-1], depth)); j-- {
			items[j] = items[j-1]
		}
		items[j] = it
	}
}

func (a *arena) before(x, y item, depth int) bool {
	return a.longest > depth+8 && bytes.Compare(keyOf(a.entry(x))[depth:], keyOf(a.entry(y))[depth:]) < 0
}

// prefetched is how many entries are asked for before the first of them is copied.
const prefetched = 32

// appendBlock appends the entries of items until dst has size bytes, and returns the items left.
func (a *arena) appendBlock(dst []byte, items []item, size int) ([]byte, []item) {
	dst = slices.Grow(dst, min(size, a.room))
	var entries [prefetched]unsafe.Pointer
	for i, it := range items {
		if i%prefetched == 0 {
			ahead := items[i:min(len(items), i+prefetched)]
			for j, next := range ahead {
				entries[j] = unsafe.Pointer(&a.chunks[next.chunk][next.offset])
			}
			kernels.PrefetchEach(entries[:len(ahead)])
		}
		entry := a.entry(it)
		_, _, end := bounds(entry)
		if dst = append(dst, entry[:end]...); len(dst) >= size {
			return dst, items[i+1:]
		}
	}
	return dst, nil
}
