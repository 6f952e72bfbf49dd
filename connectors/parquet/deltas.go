package parquet

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

var errBadDeltas = errors.New("a page's deltas are not what their header says")

// An undoer appends, as PLAIN, the values of a page that has at most so many.
type undoer func(plain, page []byte, most uint64) ([]byte, error)

// undoerFor returns the encoding of a column, if any, that the library cannot be left to decode.
func undoerFor(column *schema.Column, createdBy string) (parquet.Encoding, undoer) {
	switch {
	case column.PhysicalType() == parquet.Types.FixedLenByteArray:
		// It has no such decoder.
		return parquet.Encodings.DeltaByteArray, func(plain, page []byte, most uint64) ([]byte, error) {
			return undoPrefixes(plain, page, most, column.TypeLength())
		}
	case column.PhysicalType() == parquet.Types.Int32 && strings.HasPrefix(createdBy, "DuckDB"):
		// It refuses deltas that grow beyond 32 bits where they should wrap round.
		return parquet.Encodings.DeltaBinaryPacked, func(plain, page []byte, most uint64) ([]byte, error) {
			plain, _, err := undoDeltas(plain, page, most)
			return plain, err
		}
	}
	return 0, nil
}

// makePlain keeps the levels of the current page, and undoes its values.
func (p *pager) makePlain(data []byte) ([]byte, error) {
	h, start := &p.header, int(p.header.def+p.header.rep)
	if h.kind == dataPage {
		start = 0
		for range p.levelKinds {
			start += 4 + int(binary.LittleEndian.Uint32(data[start:]))
		}
	}
	plain, err := slices.Clone(data[:start]), error(nil)
	if start < len(data) { // or all are null
		plain, err = p.undo(plain, data[start:], min(uint64(h.values), maxPageSize/4))
	}
	h.encoding, h.size = int32(parquet.Encodings.Plain), int64(len(plain))
	return plain, err
}

// undoPrefixes reads DELTA_BYTE_ARRAY: how much of each value is that of the one before, and the rest.
func undoPrefixes(plain, page []byte, most uint64, size int) ([]byte, error) {
	most = min(most, uint64(maxPageSize/max(size, 1)))
	prefixes, page, err := undoDeltas(nil, page, most)
	if err != nil {
		return nil, err
	}
	suffixes, page, err := undoDeltas(nil, page, most)
	if err != nil || len(suffixes) != len(prefixes) {
		return nil, errBadDeltas
	}
	var last []byte
	for i := 0; i < len(prefixes); i += 4 {
		prefix, suffix := int(binary.LittleEndian.Uint32(prefixes[i:])), int(binary.LittleEndian.Uint32(suffixes[i:]))
		if prefix > len(last) || prefix+suffix != size || suffix > len(page) {
			return nil, errBadDeltas
		}
		plain, page = append(append(plain, last[:prefix]...), page[:suffix]...), page[suffix:]
		last = plain[len(plain)-size:]
	}
	return plain, nil
}

// undoDeltas reads DELTA_BINARY_PACKED as numbers of 32 bits, and returns what follows them too.
func undoDeltas(plain, in []byte, most uint64) (_, rest []byte, _ error) {
	whole := true
	number := func() uint64 {
		n, size := binary.Uvarint(in)
		whole, in = whole && size > 0, in[max(size, 0):]
		return n
	}
	signed := func() uint32 { n := number(); return uint32(n>>1 ^ -(n & 1)) }
	blockSize, runs, left, value := number(), number(), number(), signed()
	if !whole || left > most || runs == 0 || blockSize > maxPageSize || blockSize/runs == 0 || blockSize%(8*min(runs, blockSize)) != 0 {
		return nil, nil, errBadDeltas
	} else if left == 0 {
		return plain, in, nil
	}
	plain = binary.LittleEndian.AppendUint32(plain, value)
	for left--; left > 0; {
		least := signed()
		if !whole || runs > uint64(len(in)) {
			return nil, nil, errBadDeltas
		}
		widths := in[:runs]
		in = in[runs:]
		for i := 0; i < len(widths) && left > 0; i++ {
			width, count := uint64(widths[i]), min(left, blockSize/runs)
			if width > 64 || count*width > 8*uint64(len(in)) {
				return nil, nil, errBadDeltas
			}
			for bit := uint64(0); count > 0; count, left, bit = count-1, left-1, bit+width {
				var word [8]byte // holds the low 32 bits of a delta, wherever in a byte they start
				copy(word[:], in[bit/8:])
				value += least + uint32(binary.LittleEndian.Uint64(word[:])>>(bit%8)&(1<<width-1))
				plain = binary.LittleEndian.AppendUint32(plain, value)
			}
			in = in[min(blockSize/runs*width/8, uint64(len(in))):]
		}
	}
	return plain, in, nil
}
