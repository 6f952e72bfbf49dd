package kernels

import "math/bits"

// findRunsAVX2 needs len(s) <= Window, and reads Window+1 bytes regardless.
//
//go:noescape
func findRunsAVX2(s string, runs *Runs) (n int, capital, wide uint64)

// setBits lists the positions of the bits set in each byte, for findRunsAVX2.
var setBits [256][8]uint8

func init() {
	for b := range setBits {
		for i, rest := 0, uint(b); rest != 0; i, rest = i+1, rest&(rest-1) {
			setBits[b][i] = uint8(bits.TrailingZeros(rest))
		}
	}
}
