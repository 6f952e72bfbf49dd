package state

import (
	"github.com/zeebo/xxh3"

	"github.com/sluice-engine/sluice/internal/memory"
)

// filter is a Bloom filter of fixed size with each key's bits in one word. It
// spares a new key the cost of asking Badger, and only grows less useful as it fills.
type filter struct {
	words       []uint64
	reservation *memory.Reservation
}

// newFilter returns a filter of so many bytes, or a useless one if they are not to be had.
func newFilter(budget *memory.Budget, size int64) *filter {
	reservation := budget.Reserve("a filter of spilled keys")
	_ = reservation.Resize(size)
	return &filter{words: make([]uint64, reservation.Size()/8+1), reservation: reservation}
}

func (f *filter) locate(key []byte) (word *uint64, bits uint64) {
	hash := xxh3.Hash(key)
	bits = 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63)
	return &f.words[hash>>32*uint64(len(f.words))>>32], bits
}

func (f *filter) add(key []byte) {
	word, bits := f.locate(key)
	*word |= bits
}

func (f *filter) mayHave(key []byte) bool {
	word, bits := f.locate(key)
	return *word&bits == bits
}

func (f *filter) reset() { clear(f.words) }
