package memory

import (
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	hugePage = 2 << 20
	// heapStep is how much Go adds to its heap at a time.
	heapStep = 4 << 20
)

// advisedUpTo is the end of the highest step of the heap that Fresh has seen.
var advisedUpTo atomic.Uintptr

// Fresh returns a slice of the kind that a job makes by the thousand. If the heap has grown for it,
// it asks for huge pages for that step, whose first touch then costs a seventh as much.
func Fresh[T any](length, capacity int) []T {
	fresh := make([]T, length, capacity)
	NoteFresh(unsafe.Pointer(unsafe.SliceData(fresh)), uintptr(capacity)*unsafe.Sizeof(fresh[0]))
	return fresh
}

// NoteFresh is Fresh for bytes that have just been allocated some other way.
func NoteFresh(start unsafe.Pointer, size uintptr) {
	if end := (uintptr(start) + size - 1) | (heapStep - 1) + 1; end > advisedUpTo.Load() && size > 0 && roomy.Load() {
		advisedUpTo.Store(end)
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, end-heapStep, heapStep, unix.MADV_HUGEPAGE) // only advice
	}
}

// Table returns a slice for a table that is read at random. If it is large, it
// asks for huge pages, since misses in the address cache are most of a look-up's cost.
func Table[T any](length, capacity int) []T {
	table := Fresh[T](length, capacity)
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
