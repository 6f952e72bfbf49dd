package kernels

import "unsafe"

//go:noescape
func prefetch(table unsafe.Pointer, size uintptr, indexes []int32)

//go:noescape
func prefetchEach(addresses []unsafe.Pointer)
