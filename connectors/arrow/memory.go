package arrow

import (
	"github.com/apache/arrow/go/v14/arrow/memory"

	"github.com/sluice-engine/sluice/connectors/internal/columnar"
)

// maxBatchSize is the most bytes that a batch in a file may take, and one of its buffers once decompressed.
const maxBatchSize = 2 << 30

func tooLarge(size int64) error {
	return columnar.Refusef("a batch is said to take %d bytes, and the limit is %d GiB", size, maxBatchSize>>30)
}

// boundedAllocator keeps the library from believing any size that it reads. It also
// reuses the room that the library reads each batch into, and copies it out of.
type boundedAllocator struct {
	memory.GoAllocator
	spare []byte
}

func (a *boundedAllocator) Free(b []byte) {
	if cap(b) > cap(a.spare) {
		a.spare = b
	}
}

func (a *boundedAllocator) Allocate(size int) []byte {
	if size > maxBatchSize {
		panic(tooLarge(int64(size)))
	}
	if spare := a.spare; size <= cap(spare) && size > cap(spare)*3/4 {
		a.spare = nil
		clear(spare[:size])
		return spare[:size]
	}
	return a.GoAllocator.Allocate(size)
}
