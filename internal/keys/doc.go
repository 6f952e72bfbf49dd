// Package keys gives every key one encoding, which defines equality, order and
// key groups alike in every process, architecture and release.
//
// Equal keys have equal bytes, bytes.Compare orders keys of one type, and no
// key's bytes start with those of another of its type, so more may follow them.
// Stored state depends on the format below, which never changes. Numbers are
// big-endian.
//
//	bool       0 or 1
//	unsigned   up to 247, that byte; else 0xf7+n and the value's n bytes
//	signed     from -120 to 119, the byte 128+v; above, 0xf7+n and the value's
//	           n bytes; below, 8-n and its low n bytes, the rest being all ones
//	float      its 4 or 8 bytes, with the sign bit set if it is not negative and
//	           all bits inverted if it is; -0 as 0; every NaN as zeros, so first
//	complex    its real, then its imaginary part
//	string     its bytes, with 0 written as 1 1 and 1 as 1 2, then a 0
//	[]byte     as a string
//	[n]byte    its bytes
//	array      its elements
//	struct     its fields in order, unexported ones too, blank ones left out
//	slice      a 1 before each element, then a 0; nil is as empty
//	pointer    0 for nil, or 1 and the value pointed to
//	time.Time  Unix seconds as signed, then nanoseconds as unsigned
//	big.Int    the length of its magnitude as signed, negated if the number is
//	           negative, then the magnitude, inverted if the number is negative
//
// Integers take the fewest bytes that hold them, whatever their type's width.
//
// Any other struct that has its own MarshalBinary and UnmarshalBinary, such as
// netip.Addr, is the string of its marshalled bytes, and is equal and ordered as
// they are. One that holds a map, or has only gob methods (big.Float, big.Rat),
// is refused, since equal values may give different bytes.
package keys
