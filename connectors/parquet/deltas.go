package parquet

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
)

var errBadDeltas = errors.New("a page's deltas are not what their header says")

// undoDeltas turns a DELTA_BINARY_PACKED page of INT32 into a PLAIN one. DuckDB
// lets such deltas grow beyond 32 bits where they should wrap round, and the library refuses them.
func (p *pager) undoDeltas(data []byte) ([]byte, error) {
	h, start := &p.header, int(p.header.def+p.header.rep)
	if h.kind == dataPage {
		start = 0
		for range p.levelKinds {
			start += 4 + int(binary.LittleEndian.Uint32(data[start:]))
		}
	}
	plain, err := appendUndone(slices.Clone(data[:start]), data[start:], min(uint64(h.values), maxPageSize/4))
	h.encoding, h.size = int32(parquet.Encodings.Plain), int64(len(plain))
	return plain, err
}

func appendUndone(plain, in []byte, most uint64) ([]byte, error) {
	whole := true
	number := func() uint64 {
		n, size := binary.Uvarint(in)
		whole, in = whole && size > 0, in[max(size, 0):]
		return n
	}
	signed := func() uint32 { n := number(); return uint32(n>>1 ^ -(n & 1)) }
	blockSize, runs, left, value := number(), number(), number(), signed()
	if !whole || left > most || runs == 0 || blockSize > maxPageSize || blockSize/runs == 0 || blockSize%(8*min(runs, blockSize)) != 0 {
		return nil, errBadDeltas
	} else if left == 0 {
		return plain, nil
	}
	plain = binary.LittleEndian.AppendUint32(plain, value)
	for left--; left > 0; {
		least := signed()
		if !whole || runs > uint64(len(in)) {
			return nil, errBadDeltas
		}
		widths := in[:runs]
		in = in[runs:]
		for i := 0; i < len(widths) && left > 0; i++ {
			width, count := uint64(widths[i]), min(left, blockSize/runs)
			if width > 64 || count*width > 8*uint64(len(in)) {
				return nil, errBadDeltas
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
	return plain, nil
}
