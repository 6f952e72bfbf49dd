package kernels

import "unsafe"

// SmallTable is about the most bytes of one table that stay in a core's own cache, beside other tables and batches.
const SmallTable = 64 << 10

// Prefetch starts loading table[i] for each index, and does not wait. A loop
// that then uses them finds them cached: by itself it would overlap only the
// few misses that fit in the processor's window. Indexes must be in range.
func Prefetch[T any](table []T, indexes []int32) {
	PrefetchAt(unsafe.Pointer(unsafe.SliceData(table)), unsafe.Sizeof(table[0]), len(table), indexes)
}

// PrefetchAt is Prefetch for a table given by its start, its elements' size and its length.
func PrefetchAt(table unsafe.Pointer, size uintptr, length int, indexes []int32) {
	if uintptr(length)*size > SmallTable {
		prefetch(table, size, indexes)
	}
}

// PrefetchEach starts loading about 128 bytes at each address, and does not wait.
func PrefetchEach(addresses []unsafe.Pointer) { prefetchEach(addresses) }
