package main

import (
	"encoding/binary"
	"math/bits"
)

// names numbers short texts in the order that they come, in an open-addressed table that has the first 16 bytes of each inline.
type names struct {
	slots []nameSlot
	texts []string
}

type nameSlot struct {
	head [2]uint64
	// number is one more than the text's, and 0 in an empty slot.
	number, length int32
}

// numberOf reads up to 16 bytes past a text's end, which must be within its capacity.
func (n *names) numberOf(text []byte) int {
	if 2*len(n.texts) >= len(n.slots) {
		old := n.texts
		n.slots, n.texts = make([]nameSlot, max(1024, 4*len(n.slots))), nil
		for _, kept := range old {
			n.numberOf(append(make([]byte, 0, len(kept)+16), kept...))
		}
	}
	wide := text[:16]
	head := [2]uint64{binary.LittleEndian.Uint64(wide) & (1<<(8*len(text)) - 1), binary.LittleEndian.Uint64(wide[8:]) & (1<<(8*max(0, len(text)-8)) - 1)}
	mixed := head[1]
	if len(text) > 16 {
		mixed += 31 * binary.LittleEndian.Uint64(text[len(text)-8:])
	}
	high, low := bits.Mul64(head[0]^0x9e3779b97f4a7c15, mixed^0xc2b2ae3d27d4eb4f)
	for at := high ^ low; ; at++ {
		slot := &n.slots[at&uint64(len(n.slots)-1)]
		if slot.number == 0 {
			n.texts = append(n.texts, string(text))
			*slot = nameSlot{head, int32(len(n.texts)), int32(len(text))}
		}
		if slot.head == head && int(slot.length) == len(text) && (len(text) <= 16 || n.texts[slot.number-1] == string(text)) {
			return int(slot.number - 1)
		}
	}
}
