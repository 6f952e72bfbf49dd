//go:build !linux

package memory

// ShedCode does nothing but on Linux.
func ShedCode() (bytes int64) { return 0 }
