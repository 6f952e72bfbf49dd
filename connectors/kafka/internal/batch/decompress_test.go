package batch

import (
	"bytes"
	"encoding/binary"
	"runtime"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/segmentio/kafka-go/compress"
)

// framed is as Java's clients write Snappy.
func framed(blocks ...[]byte) []byte {
	packed := []byte("\x82SNAPPY\x00\x00\x00\x00\x01\x00\x00\x00\x01")
	for _, block := range blocks {
		packed = append(binary.BigEndian.AppendUint32(packed, uint32(len(block))), block...)
	}
	return packed
}

func TestSnappyIsReadBareAndFramed(t *testing.T) {
	want := bytes.Repeat([]byte("abcdefg"), 30_000)
	for name, packed := range map[string][]byte{
		"bare":   snappy.Encode(nil, want),
		"framed": framed(snappy.Encode(nil, want[:1<<15]), snappy.Encode(nil, nil), snappy.Encode(nil, want[1<<15:])),
	} {
		if got, err := decompress(compress.Snappy, packed); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: %d bytes of %d, and %v", name, len(got), len(want), err)
		}
	}
}

func TestSizesThatABatchClaimsTakeNoMemory(t *testing.T) {
	claiming := func(size uint64) []byte { return append(binary.AppendUvarint(nil, size), 0, 'a') }
	for name, c := range map[string]struct {
		kind   compress.Compression
		packed []byte
		want   string
	}{
		"a bare block":           {compress.Snappy, claiming(1 << 30), "more than 128 MiB"},
		"a framed block":         {compress.Snappy, framed(claiming(1 << 30)), "more than 128 MiB"},
		"a later block":          {compress.Snappy, framed(snappy.Encode(nil, []byte("a")), claiming(maxSize)), "more than 128 MiB"},
		"a frame":                {compress.Snappy, binary.BigEndian.AppendUint32(framed(), 1<<30), "malformed"},
		"half of a frame's size": {compress.Snappy, append(framed(), 0, 0), "malformed"},
		"a window of 512 MiB":    {compress.Zstd, []byte("\x28\xb5\x2f\xfd\x00\x98\x08\x00\x00a"), "more than 128 MiB"},
		"a content of 1 GiB":     {compress.Zstd, []byte("\x28\xb5\x2f\xfd\x80\x00\x00\x00\x00\x40\x08\x00\x00a"), "more than 128 MiB"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := decompress(c.kind, c.packed)
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; taken > 8<<20 || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %d MiB were taken, and the error is %v", name, taken>>20, err)
		}
	}
}

func TestZstdOfTheHighestLevelIsRead(t *testing.T) {
	want := bytes.Repeat([]byte("abcdefg"), 30_000)
	var packed bytes.Buffer
	packing, err := zstd.NewWriter(&packed, zstd.WithEncoderConcurrency(1))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := packing.Write(want); err != nil || packing.Close() != nil {
		t.Fatal(err)
	}
	packed.Bytes()[5] = 17 << 3 // level 22 declares a window of 128 MiB
	if got, err := decompress(compress.Zstd, packed.Bytes()); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%d bytes of %d, and %v", len(got), len(want), err)
	}
}
