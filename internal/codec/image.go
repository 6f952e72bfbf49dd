package codec

import (
	"bytes"
	"encoding/binary"
)

// An image moves batches of a flat type as their memory.
type image struct {
	// mask has the bits that a run of records may set: none in padding and one in
	// a bool. It is nil if they may set all.
	mask []byte
}

func imageOf(pl *plan) *image {
	switch {
	case !pl.flat || pl.size == 0:
		return nil
	case pl.dense():
		return &image{}
	}
	mask := make([]byte, pl.size)
	fillMask(mask, pl)
	if pl.size%8 != 0 || pl.size < 512 {
		mask = bytes.Repeat(mask, 8)
	}
	return &image{mask: mask}
}

func fillMask(mask []byte, pl *plan) {
	for _, s := range pl.steps {
		switch s.op {
		case opRaw:
			for i := range s.n {
				mask[s.offset+i] = 0xff
			}
		case opBool:
			mask[s.offset] = 1
		case opRepeat:
			for i := range s.n {
				fillMask(mask[s.offset+i*s.elem.size:], s.elem)
			}
		}
	}
}

// append appends records with their padding cleared, so that equal batches give
// equal bytes and stale memory stays in the process.
func (im *image) append(dst, records []byte) []byte {
	dst = append(dst, records...)
	if im.mask != nil {
		im.apply(dst[len(dst)-len(records):])
	}
	return dst
}

// apply clears the bits of records outside the mask, and reports if any was set.
func (im *image) apply(records []byte) bool {
	var stray uint64
	for len(records) > 0 {
		n := min(len(records), len(im.mask))
		chunk, mask := records[:n], im.mask[:n]
		for ; len(chunk) >= 8 && len(mask) >= 8; chunk, mask = chunk[8:], mask[8:] {
			word, allowed := binary.LittleEndian.Uint64(chunk), binary.LittleEndian.Uint64(mask)
			if word&^allowed != 0 {
				stray |= word &^ allowed
				binary.LittleEndian.PutUint64(chunk, word&allowed)
			}
		}
		for i, allowed := range mask {
			stray |= uint64(chunk[i] &^ allowed)
			chunk[i] &= allowed
		}
		records = records[n:]
	}
	return stray != 0
}

// image fills records from the input.
func (d *decoder) image(im *image, records []byte) error {
	if err := d.raw(base(records), len(records)); err != nil {
		return err
	}
	if im.mask != nil && im.apply(records) {
		return errDamaged
	}
	return nil
}
