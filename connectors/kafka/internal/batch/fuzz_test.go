package batch

import (
	"encoding/binary"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/segmentio/kafka-go/compress"
)

// Whatever is read is read the same once it has been written again.
func FuzzFetch(f *testing.F) {
	for compression := range compress.Zstd + 1 {
		whole, _ := sealed(f, 5, 3, compression)
		f.Add(whole)
	}
	f.Fuzz(func(t *testing.T, fetched []byte) {
		if len(fetched) >= headSize && sizeOf(fetched) >= headSize && sizeOf(fetched) <= len(fetched) {
			fetched = append([]byte(nil), fetched...)
			binary.BigEndian.PutUint32(fetched[checksumAt:], checksum(fetched[:sizeOf(fetched)]))
		}
		records, _, err := readAll(fetched)
		if err != nil || len(records) == 0 || len(records) > 1000 {
			return
		}
		var b Builder
		for i := range records {
			records[i].Offset = int64(i)
			b.Add(&records[i])
		}
		written, err := b.Seal(Stamp{}, compress.None)
		again, _, other := readAll(written)
		if diff := cmp.Diff(records, again); err != nil || other != nil || diff != "" {
			t.Fatal(err, other, diff)
		}
	})
}
