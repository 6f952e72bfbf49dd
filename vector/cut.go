package vector

import (
	"fmt"
	"sync"
)

var spare = sync.Pool{New: func() any { return new([]float64) }}

// Cut gives emit the rows of b, in order, as blocks of so many rows and a last
// one of the rest. A block that fits the processor's cache comes from memory just
// once, however many kernels then pass over it.
//
// The blocks take over b's memory, so b must not be used again. Cut panics
// unless rows is above 0.
func Cut(b Block, rows int, emit func(Block)) {
	if rows < 1 {
		panic(fmt.Sprintf("vector: cannot Cut blocks of %d rows", rows))
	}
	all, was := b.RowCount(), spare.Get().(*[]float64)
	defer spare.Put(was)
	*was = append((*was)[:0], b.Values...)
	for first := 0; first < all; first += rows {
		n := min(rows, all-first)
		values := b.Values[first*b.Dim:][: n*b.Dim : n*b.Dim]
		for j := range b.Dim {
			copy(values[j*n:][:n], (*was)[j*all+first:])
		}
		emit(Block{b.Dim, values})
	}
}
