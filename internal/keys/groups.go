package keys

import (
	"unsafe"

	"github.com/zeebo/xxh3"
)

const groupBits = 15

// GroupCount is the number of key groups, and so the highest parallelism.
const GroupCount = 1 << groupBits

// GroupOf returns the key group of a key's canonical bytes: the top 15 bits of
// their 64-bit XXH3 hash. A subtask's keys have similar top bits, so a table
// that uses the same hash must index by the low ones.
func GroupOf(encoded []byte) uint16 {
	return uint16(xxh3.Hash(encoded) >> (64 - groupBits))
}

// Owner returns the subtask whose Range holds group.
func Owner(group uint16, parallelism int) int {
	return int(group) * parallelism >> groupBits
}

// Range returns the groups that a subtask owns, from first up to but not
// including end.
func Range(subtask, parallelism int) (first, end int) {
	return (subtask*GroupCount + parallelism - 1) / parallelism,
		((subtask+1)*GroupCount + parallelism - 1) / parallelism
}

// Groups sets groups[i] to the key group of keys[i]. It works in *scratch, which
// the caller keeps between calls so that none allocates.
func (e *Encoding[K]) Groups(keys []K, groups []uint16, scratch *[]byte) {
	// A run of keys is encoded before any is hashed: the hash's wide loads would
	// otherwise wait for the narrow stores just before them.
	const run, runBytes = 64, 16 << 10
	var ends [run]int
	groups = groups[:len(keys)]
	buf := *scratch
	for len(keys) > 0 {
		buf = buf[:0]
		n := 0
		for limit := min(run, len(keys)); n < limit && len(buf) < runBytes; n++ {
			switch p := unsafe.Pointer(&keys[n]); {
			case e.shape == ShapeString:
				buf = appendString(buf, *(*string)(p))
			case e.shape == ShapeOther:
				buf = appendValue(buf, e.steps, p)
			case e.steps[0].op == opSigned:
				buf = appendSigned(buf, *(*int64)(p))
			default:
				buf = appendUnsigned(buf, *(*uint64)(p))
			}
			ends[n] = len(buf)
		}
		start := 0
		for i, end := range ends[:n] {
			groups[i] = GroupOf(buf[start:end])
			start = end
		}
		keys, groups = keys[n:], groups[n:]
	}
	*scratch = buf
}
