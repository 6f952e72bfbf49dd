//go:build !linux

package memory

// Table returns a slice for a table that is read at random.
func Table[T any](length, capacity int) []T { return make([]T, length, capacity) }
