package memory

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePage = 2 << 20

// Table returns a slice for a table that is read at random. If it is large, it
// asks for huge pages, since misses in the address cache are most of a look-up's cost.
func Table[T any](length, capacity int) []T {
	table := make([]T, length, capacity)
	askForHugePages(unsafe.Pointer(unsafe.SliceData(table)), uintptr(capacity)*unsafe.Sizeof(table[0]))
	return table
}

func askForHugePages(start unsafe.Pointer, size uintptr) {
	if size >= 2*hugePage {
		bytes := unsafe.Slice((*byte)(start), size)
		bytes = bytes[-uintptr(unsafe.Pointer(&bytes[0]))%hugePage:]
		bytes = bytes[:len(bytes)/hugePage*hugePage]
		// Both are only advice. The second is for memory that Go has used before.
		_ = unix.Madvise(bytes, unix.MADV_HUGEPAGE)
		_ = unix.Madvise(bytes, unix.MADV_COLLAPSE)
	}
}
