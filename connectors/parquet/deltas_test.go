package parquet

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"
)

func TestDeltasOfMoreThan32BitsWrapRound(t *testing.T) {
	// Three values in blocks of 128, in 4 runs. The deltas are the least, and 2^33-2 more.
	page := binary.AppendVarint([]byte{128, 1, 4, 3}, math.MaxInt32)
	page = append(binary.AppendVarint(page, -math.MaxUint32), 33, 0, 0, 0)
	page = append(page, 0, 0, 0, 0, 0xfc, 0xff, 0xff, 0xff, 3)
	plain, _, err := undoDeltas(nil, page, 3)
	got := make([]int32, 3)
	if _, short := binary.Decode(plain, binary.LittleEndian, got); err != nil || short != nil || !slices.Equal(got, []int32{math.MaxInt32, math.MinInt32, math.MaxInt32}) {
		t.Errorf("got %v, %v", got, err)
	}
	for size := range page {
		if _, _, err := undoDeltas(nil, page[:size], 3); err == nil {
			t.Errorf("the first %d bytes were read", size)
		}
	}
}

func TestFixedValuesShareTheirPrefixes(t *testing.T) {
	// Prefixes of 0 and 2 bytes, and suffixes of 3 and 1.
	page := []byte("\x80\x01\x04\x02\x00\x04\x00\x00\x00\x00" + "\x80\x01\x04\x02\x06\x03\x00\x00\x00\x00" + "abcd")
	if plain, err := undoPrefixes(nil, page, 2, 3); string(plain) != "abcabd" || err != nil {
		t.Errorf("got %q, %v", plain, err)
	}
	for size := range page {
		if _, err := undoPrefixes(nil, page[:size], 2, 3); err == nil {
			t.Errorf("the first %d bytes were read", size)
		}
	}
}
