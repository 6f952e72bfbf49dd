package kernels

import (
	"math/bits"
	"unsafe"
)

// Window is how many bytes FindRuns looks at: one under 128, so that the end of
// every run has a bit in a mask.
const Window = 127

// Runs holds the start and end of each run in a window, and room for the kernel
// to write beyond them.
type Runs [64 + 4]struct{ Start, End uint8 }

// InRun reports whether c is an ASCII letter or digit, or outside ASCII.
func InRun(c byte) bool { return (c|0x20)-'a' < 26 || c-'0' < 10 || c >= 0x80 }

// FindRuns finds the n runs of [InRun] bytes in the first Window bytes of s.
// Bit i of capital says that run i has one of A to Z, and of wide that it has a
// byte outside ASCII.
func FindRuns(s string, runs *Runs) (n int, capital, wide uint64) {
	s = s[:min(len(s), Window)]
	switch {
	case !useAVX2 || s == "":
		return findRunsPortable(s, runs)
	case !pageHolds(s, 0, Window+1):
		var padded [Window + 1]byte
		return findRunsAVX2(unsafe.String(&padded[0], copy(padded[:], s)), runs)
	}
	return findRunsAVX2(s, runs)
}

func findRunsPortable(s string, runs *Runs) (n int, capital, wide uint64) {
	var edges [Window + 1]uint8
	var count int
	var inRun, inCapital, inWide uint64 // carries from one half to the next
	for at := 0; at <= len(s); at += 64 {
		members, capitals, wides := classify(s[at:])
		changes := members ^ (members<<1 | inRun)
		inRun = members >> 63
		// Adding any of a run's bits to all of them carries into the bit after it.
		capitals, inCapital = bits.Add64(members, capitals, inCapital)
		wides, inWide = bits.Add64(members, wides, inWide)
		capital |= perRun(capitals&^members, changes, count)
		wide |= perRun(wides&^members, changes, count)
		for ; changes != 0; changes &= changes - 1 {
			edges[count&Window] = uint8(at + bits.TrailingZeros64(changes))
			count++
		}
	}
	for i := range count / 2 {
		runs[i].Start, runs[i].End = edges[2*i], edges[2*i+1]
	}
	return count / 2, capital, wide
}

// perRun turns a mask of some runs' ends into a mask of those runs, given all
// the edges and how many came before them.
func perRun(ends, edges uint64, before int) (runs uint64) {
	for ; ends != 0; ends &= ends - 1 {
		runs |= 1 << ((before + bits.OnesCount64(edges&(ends-1)&^ends)) / 2 & 63)
	}
	return runs
}

// classify describes up to 64 bytes, byte i in bit i.
func classify(s string) (members, capitals, wides uint64) {
	for i := 0; i < min(len(s), 64); i += 8 {
		var w uint64
		if i+8 <= len(s) {
			w = word(s[i:])
		} else {
			w, _, _ = leadingWords(s[i:])
		}
		low := w &^ topBits
		members |= gatherTops(between(low|0x20*eachByte, 'a', 'z')|between(low, '0', '9')|w) << (i & 63)
		capitals |= gatherTops(between(low, 'A', 'Z')&^w) << (i & 63)
		wides |= gatherTops(w) << (i & 63)
	}
	return members, capitals, wides
}

// between sets the top bit of each seven-bit byte of w that is in the range.
func between(w, first, last uint64) uint64 {
	return (w + (0x80-first)*eachByte) &^ (w + (0x7f-last)*eachByte)
}

// gatherTops packs the top bits of w's bytes into one byte.
func gatherTops(w uint64) uint64 { return (w & topBits) * 0x0002040810204081 >> 56 }
