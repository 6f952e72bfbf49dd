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
	var zero T
	if size := capacity * int(unsafe.Sizeof(zero)); size >= 2*hugePage {
		bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(table))), size)
		bytes = bytes[-uintptr(unsafe.Pointer(&bytes[0]))%hugePage:]
		bytes = bytes[:len(bytes)/hugePage*hugePage]
		// Both are only advice. The second is for memory that Go has used before.
		_ = unix.Madvise(bytes, unix.MADV_HUGEPAGE)
		_ = unix.Madvise(bytes, unix.MADV_COLLAPSE)
	}
	return table
}
