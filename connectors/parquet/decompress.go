package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"

	"github.com/sluice-engine/sluice/connectors/internal/columnar"
)

// The library's decoder would allocate whatever a frame claims to need.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(0))
})

var errWrongSize = errors.New("its size is not what its header says")

// decompress fills dst exactly.
func decompress(compression compress.Compression, dst, src []byte) error {
	out, err := decode(compression, dst[:len(dst):len(dst)], src)
	if err == nil && len(out) != len(dst) {
		err = errWrongSize
	}
	if err != nil {
		return fmt.Errorf("decompressing a page: %w", err)
	}
	if len(out) > 0 && &out[0] != &dst[0] {
		copy(dst, out)
	}
	return nil
}

func decode(compression compress.Compression, dst, src []byte) ([]byte, error) {
	switch compression {
	case compress.Codecs.Zstd:
		decoder, err := zstdDecoder()
		if err != nil {
			return nil, err
		}
		return decoder.DecodeAll(src, dst[:0])
	case compress.Codecs.Snappy:
		if size, err := snappy.DecodedLen(src); err == nil && size != len(dst) {
			return nil, errWrongSize
		}
	case compress.Codecs.Lz4:
		if decodeHadoopLZ4(dst, src) {
			return dst, nil
		}
		compression = compress.Codecs.Lz4Raw // as some writers meant it
	}
	codec, err := compress.GetCodec(compression)
	if err != nil {
		return nil, columnar.Refusef("the compression %v is not supported", compression)
	}
	return compress.Decode(codec, dst, src)
}

// decodeHadoopLZ4 reads blocks, each its size and then compressed chunks behind their own sizes.
func decodeHadoopLZ4(dst, src []byte) bool {
	for left := 0; len(src) >= 4; {
		size, rest := int(binary.BigEndian.Uint32(src)), src[4:]
		if left == 0 {
			left, src = size, rest
			continue
		} else if size > len(rest) || left > len(dst) {
			return false
		}
		out, err := decode(compress.Codecs.Lz4Raw, dst[:left], rest[:size])
		if err != nil {
			return false
		}
		left, dst, src = left-len(out), dst[len(out):], rest[size:]
	}
	return len(dst) == 0 && len(src) == 0
}
