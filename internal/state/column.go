package state

import (
	"unsafe"

	"github.com/sluice-engine/sluice/internal/kernels"
)

// column is a Table's Values, reached without their type.
type column struct {
	slice *sliceHeader
	size  uintptr
	grow  func(capacity int)
	zero  func(from, to int)
}

type sliceHeader struct {
	data             unsafe.Pointer
	length, capacity int
}

func (c *column) at(id int32) unsafe.Pointer { return unsafe.Add(c.slice.data, uintptr(id)*c.size) }

// extend adds a zero value.
func (c *column) extend() {
	if c.slice.length == c.slice.capacity {
		c.grow(c.slice.length + max(8, c.slice.length/2))
	}
	c.slice.length++
}

func (c *column) truncate() {
	c.zero(0, c.slice.length)
	c.slice.length = 0
}

func (c *column) prefetch(ids []int32) { kernels.PrefetchAt(c.slice.data, c.size, c.slice.length, ids) }
