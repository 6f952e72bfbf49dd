package batch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/segmentio/kafka-go/compress"
)

// maxSize is the most that one batch may hold once it is decompressed.
const maxSize = 128 << 20

var errTooLarge = fmt.Errorf("it needs more than %d MiB to unpack", maxSize>>20)

// decompress keeps Snappy and zstd from kafka-go's readers, which allocate whatever the data claims to need.
func decompress(kind compress.Compression, packed []byte) ([]byte, error) {
	switch {
	case kind == compress.Snappy:
		return unpackSnappy(packed)
	case kind == compress.Zstd:
		return unpackZstd(packed)
	case kind.Codec() == nil:
		return nil, fmt.Errorf("its compression, %d, is unknown", int(kind))
	}
	plain, unpacking := bytes.NewBuffer(make([]byte, 0, 4*len(packed)+bytes.MinRead)), kind.Codec().NewReader(bytes.NewReader(packed))
	defer unpacking.Close()
	if _, err := plain.ReadFrom(io.LimitReader(unpacking, maxSize+1)); err != nil {
		return nil, err
	} else if plain.Len() > maxSize {
		return nil, errTooLarge
	}
	return plain.Bytes(), nil
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxSize), zstd.WithDecoderConcurrency(0))
})

func unpackZstd(packed []byte) ([]byte, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	plain, err := decoder.DecodeAll(packed, nil)
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
		return nil, errTooLarge
	}
	return plain, err
}

// Java's clients write a header of this magic and two versions, and then blocks behind their sizes. Others write one bare block.
const (
	framingMagic = "\x82SNAPPY\x00"
	framingSize  = 16
)

func unpackSnappy(packed []byte) (plain []byte, err error) {
	if len(packed) < framingSize || !bytes.HasPrefix(packed, []byte(framingMagic)) {
		return appendSnappy(nil, packed)
	}
	for rest := packed[framingSize:]; len(rest) > 0 && err == nil; {
		if len(rest) < 4 || int(binary.BigEndian.Uint32(rest)) > len(rest)-4 {
			return nil, errMalformed
		}
		end := 4 + int(binary.BigEndian.Uint32(rest))
		plain, err = appendSnappy(plain, rest[4:end])
		rest = rest[end:]
	}
	return plain, err
}

func appendSnappy(plain, block []byte) ([]byte, error) {
	size, err := snappy.DecodedLen(block)
	if err != nil {
		return nil, err
	} else if size > maxSize-len(plain) {
		return nil, errTooLarge
	}
	plain = slices.Grow(plain, size)[:len(plain)+size]
	_, err = snappy.Decode(plain[len(plain)-size:], block)
	return plain, err
}
