package kernels

import "unsafe"

// The portable kernels read text a word at a time: eight bytes in a uint64, the
// first byte lowest.
const (
	eachByte = 0x0101010101010101
	topBits  = 0x80 * eachByte
)

// word returns the first eight bytes of s. It compiles to one load.
func word(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

func halfWord(s string) uint64 {
	_ = s[3]
	return uint64(uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24)
}

// pageHolds reports whether so many bytes before and after the start of s, which
// is not empty, are in its page of memory, where reading them cannot fault.
func pageHolds(s string, before, after uintptr) bool {
	const smallestPage = 4096
	return uintptr(unsafe.Pointer(unsafe.StringData(s)))%smallestPage-before <= smallestPage-before-after
}
