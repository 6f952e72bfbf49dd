package keys

import (
	"encoding/binary"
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
	groups = groups[:len(keys)]
	first := unsafe.Pointer(unsafe.SliceData(keys))
	switch e.shape {
	case ShapeString:
		stringGroups(unsafe.Slice((*string)(first), len(keys)), groups, scratch)
	case ShapeInt64:
		integerGroups(unsafe.Slice((*uint64)(first), len(keys)), e.steps[0].op == opSigned, groups)
	default:
		encodedGroups(e.steps, first, unsafe.Sizeof(*new(K)), groups, scratch)
	}
}

// Every path writes a run of keys before hashing any: the hash's loads would stall on overlapping
// stores just before them. Integers and strings go into slots, by whole words.
const (
	slotsInRun = 64
	bytesInRun = 4 << 10
)

func encodedGroups(steps []step, keys unsafe.Pointer, size uintptr, groups []uint16, scratch *[]byte) {
	var ends [slotsInRun + 1]int
	for from, n := 0, 0; from < len(groups); from += n {
		run := (*scratch)[:0]
		for n = 0; n < slotsInRun && from+n < len(groups) && len(run) < bytesInRun; n++ {
			run = appendValue(run, steps, unsafe.Add(keys, uintptr(from+n)*size))
			ends[n+1] = len(run)
		}
		for i := range n {
			groups[from+i] = GroupOf(run[ends[i]:ends[i+1]])
		}
		*scratch = run
	}
}

type slot struct {
	bytes [31]byte
	n     uint8 // 0 if the key is not here
}

func integerGroups(keys []uint64, signed bool, groups []uint16) {
	var slots [slotsInRun]slot
	for len(keys) > 0 {
		run := keys[:min(len(keys), slotsInRun)]
		for i, word := range run {
			first, n := unsignedHead(word)
			if signed {
				first, n = signedHead(int64(word))
			}
			s := &slots[i]
			s.bytes[0], s.n = first, uint8(1+n)
			binary.BigEndian.PutUint64(s.bytes[1:], word<<(uint(64-8*n)&63))
		}
		for i := range run {
			groups[i] = GroupOf(slots[i].bytes[:slots[i].n])
		}
		keys, groups = keys[len(run):], groups[len(run):]
	}
}

func stringGroups(keys []string, groups []uint16, scratch *[]byte) {
	var slots [slotsInRun]slot
	for len(keys) > 0 {
		run := keys[:min(len(keys), slotsInRun)]
		for i, key := range run {
			slots[i].setString(bytesOf(key))
		}
		for i, key := range run {
			encoded := slots[i].bytes[:slots[i].n]
			if len(encoded) == 0 {
				*scratch = appendBytes((*scratch)[:0], bytesOf(key))
				encoded = *scratch
			}
			groups[i] = GroupOf(encoded)
		}
		keys, groups = keys[len(run):], groups[len(run):]
	}
}

// setString takes a string of 1 to 16 bytes that needs no escapes.
func (s *slot) setString(b []byte) {
	le, n := binary.LittleEndian, len(b)
	var plain bool
	switch {
	case n == 0 || n > 16:
	case n >= 8:
		head, tail := le.Uint64(b), le.Uint64(b[n-8:])
		le.PutUint64(s.bytes[:], head)
		le.PutUint64(s.bytes[n-8:], tail)
		plain = lowBytes(head)|lowBytes(tail) == 0
	case n >= 4:
		head, tail := le.Uint32(b), le.Uint32(b[n-4:])
		le.PutUint32(s.bytes[:], head)
		le.PutUint32(s.bytes[n-4:], tail)
		plain = lowBytes(uint64(head)<<32|uint64(tail)) == 0
	default:
		s.bytes[0], s.bytes[n/2], s.bytes[n-1] = b[0], b[n/2], b[n-1]
		plain = min(b[0], b[n/2], b[n-1]) > escape
	}
	if s.n = 0; plain {
		s.bytes[n], s.n = terminator, uint8(n+1)
	}
}
