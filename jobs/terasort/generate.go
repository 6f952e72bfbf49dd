package terasort

import (
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
)

const (
	hexDigits = "0123456789ABCDEF"

	// Where the generated parts of a record start.
	rowNumberAt = 12
	fillerAt    = 48
)

// blankRecord has the three breaks in place, and a row number of zero.
var blankRecord = [recordSize]byte([]byte(
	"kkkkkkkkkk" + "\x00\x11" + "00000000000000000000000000000000" + "\x88\x99\xaa\xbb" +
		"ffffffffffffffffffffffffffffffffffffffffffffffff" + "\xcc\xdd\xee\xff"))

// Generate writes rows records of 100 bytes in the layout of TeraGen and of
// gensort's binary records: a random key of 10 bytes, the row's number from 0 in
// 32 hex digits, and 12 random hex digits written four times each, with fixed
// bytes after each of the three. The random numbers are not those programs'.
func Generate(w io.Writer, rows int64, seed uint64) error {
	if rows < 0 {
		return fmt.Errorf("cannot generate %d rows", rows)
	}
	random := rand.NewPCG(seed, 0)
	block := make([]byte, 0, 4096*recordSize)
	for row := range rows {
		block = append(block, blankRecord[:]...)
		fillRecord((*[recordSize]byte)(block[len(block)-recordSize:]), row, random)
		if len(block) == cap(block) || row == rows-1 {
			if _, err := w.Write(block); err != nil {
				return err
			}
			block = block[:0]
		}
	}
	return nil
}

func fillRecord(r *[recordSize]byte, row int64, random *rand.PCG) {
	binary.BigEndian.PutUint64(r[:], random.Uint64())
	bits := random.Uint64()
	binary.BigEndian.PutUint16(r[8:], uint16(bits>>48))
	for at := rowNumberAt + 31; row > 0; at, row = at-1, row>>4 {
		r[at] = hexDigits[row&15]
	}
	for i := range 12 {
		binary.BigEndian.PutUint32(r[fillerAt+4*i:], 0x01010101*uint32(hexDigits[bits>>(4*i)&15]))
	}
}
