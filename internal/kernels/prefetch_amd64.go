package kernels

import "unsafe"

//go:noescape
func prefetch(table unsafe.Pointer, size uintptr, indexes []int32)
