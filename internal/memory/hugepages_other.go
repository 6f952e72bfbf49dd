//go:build !linux

package memory

import "unsafe"

// Table returns a slice for a table that is read at random.
func Table[T any](length, capacity int) []T { return make([]T, length, capacity) }

// Fresh returns a slice of the kind that a job makes by the thousand.
func Fresh[T any](length, capacity int) []T { return make([]T, length, capacity) }

// NoteFresh is Fresh for bytes that have just been allocated some other way.
func NoteFresh(unsafe.Pointer, uintptr) {}
