//go:build !amd64

package kernels

import (
	"runtime"
	"unsafe"
)

// prefetch loads for real, in a loop short enough for many misses to overlap.
func prefetch(table unsafe.Pointer, size uintptr, indexes []int32) {
	var sum byte
	for _, i := range indexes {
		sum += *(*byte)(unsafe.Add(table, uintptr(i)*size))
	}
	runtime.KeepAlive(sum)
}

func prefetchEach(addresses []unsafe.Pointer) {
	var sum byte
	for _, address := range addresses {
		sum += *(*byte)(address)
	}
	runtime.KeepAlive(sum)
}
