package kernels

import "unsafe"

// SmallTable is about the most bytes that stay in a core's own cache.
const SmallTable = 256 << 10

// Prefetch starts loading table[i] for each index, and does not wait. A loop
// that then uses them finds them cached: by itself it would overlap only the
// few misses that fit in the processor's window. Indexes must be in range.
func Prefetch[T any](table []T, indexes []int32) {
	var zero T
	if size := unsafe.Sizeof(zero); uintptr(len(table))*size > SmallTable {
		prefetch(unsafe.Pointer(unsafe.SliceData(table)), size, indexes)
	}
}
