package hashtable

import (
	"math/bits"
	"unsafe"

	"github.com/zeebo/xxh3"
)

// entry is a short key's bytes, little-endian, with its length as the last byte,
// the tag. For a long key it is the key's hash and its place in the arena.
type entry struct{ lo, hi uint64 }

const (
	maxShort = 15
	freeTag  = 0xfe
	longTag  = 0xff
	longMark = longTag << 56
	pageSize = 4096
)

func (e entry) tag() uint8 { return uint8(e.hi >> 56) }

// shortMasks[n] keeps the first n bytes of an entry.
var shortMasks = func() (masks [maxShort + 1]entry) {
	for n := range masks {
		masks[n] = entry{1<<(8*min(n, 8)) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// loadsWhole reports whether a key is short and 16 bytes from its start lie in
// one page, so that loading them cannot fault.
func loadsWhole(key string) bool {
	return uint(len(key)-1) < maxShort && uintptr(unsafe.Pointer(unsafe.StringData(key)))%pageSize <= pageSize-16
}

// loadShort reads past the key's end and masks that off, because branching on
// the length of real words costs more than all the rest of a look-up.
//
//go:nocheckptr
//go:norace
func loadShort(key string) entry {
	e, mask := *(*entry)(unsafe.Pointer(unsafe.StringData(key))), &shortMasks[len(key)&maxShort]
	return entry{e.lo & mask.lo, e.hi&mask.hi | uint64(len(key))<<56}
}

// isMedium reports whether a key is long, but covered by its first and last 16 bytes.
func isMedium(key string) bool { return uint(len(key)-16) <= 16 }

func ends(key string) (first, last *entry) {
	start := unsafe.Pointer(unsafe.StringData(key))
	return (*entry)(start), (*entry)(unsafe.Add(start, len(key)-16))
}

func (x *Index) hashMedium(key string) uint64 {
	first, last := ends(key)
	return fold(first.lo^x.seeds[0], first.hi^x.seeds[1]) + fold(last.lo^x.seeds[2], last.hi^x.seeds[3]) + uint64(len(key))
}

func sameEnds(a, b string) bool {
	firstA, lastA := ends(a)
	firstB, lastB := ends(b)
	return *firstA == *firstB && *lastA == *lastB
}

func fold(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}

func (x *Index) pack(key string) entry {
	switch {
	case loadsWhole(key):
		return loadShort(key)
	case isMedium(key):
		return entry{x.hashMedium(key), longMark}
	case len(key) > maxShort:
		return entry{xxh3.HashString(key) ^ x.seeds[1], longMark}
	}
	e := entry{hi: uint64(len(key)) << 56}
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&e)), maxShort), key)
	return e
}
