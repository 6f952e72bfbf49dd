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
	plain, err := appendUndone(nil, page, 3)
	got := make([]int32, 3)
	if _, short := binary.Decode(plain, binary.LittleEndian, got); err != nil || short != nil || !slices.Equal(got, []int32{math.MaxInt32, math.MinInt32, math.MaxInt32}) {
		t.Errorf("got %v, %v", got, err)
	}
	for size := range page {
		if _, err := appendUndone(nil, page[:size], 3); err == nil {
			t.Errorf("the first %d bytes were read", size)
		}
	}
}
