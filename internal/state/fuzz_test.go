package state

import (
	"bytes"
	"testing"
)

// A block with the right checksum is refused, or gives entries that lie within it.
func FuzzBlock(f *testing.F) {
	f.Add(appendEncoded(appendEncoded(beginBlock(nil, "table"), []byte("key"), -3, []byte("value")), nil, 1<<40, nil), false)
	f.Fuzz(func(t *testing.T, block []byte, unsealed bool) {
		file := append([]byte(fileHeader), block...)
		if len(block) >= blockHeadSize && !unsealed {
			seal(file[len(fileHeader):])
		}
		given := 0
		_ = readBlocks(t.Context(), bytes.NewReader(file), int64(len(file)), func(_ string, entries []byte) error {
			return eachEntry(entries, func(e entry) error {
				if given += 5 + len(e.key) + len(e.value); given > len(block) {
					t.Fatalf("%d bytes have given %d", len(block), given)
				}
				return nil
			})
		})
	})
}
