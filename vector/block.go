// Package vector holds rows of numbers column by column and computes on them
// with the processor's vector instructions.
//
// The instructions are chosen when the program starts, and every choice gives
// the same bits. Setting SLUICE_KERNELS=portable forces plain Go.
package vector

import "fmt"

// A Block is many rows of Dim numbers in one record, stored column-major:
// column j is Values[j*RowCount():(j+1)*RowCount()]. The zero Block has no rows.
//
// Using a Block whose Values do not fill whole rows panics.
type Block struct {
	Dim    int
	Values []float64
}

// RowCount returns the number of rows in b, which a job counts it as where it is read or written.
func (b Block) RowCount() int {
	if b.Dim == 0 && len(b.Values) == 0 {
		return 0
	}
	if b.Dim <= 0 || len(b.Values)%b.Dim != 0 {
		panic(fmt.Sprintf("vector: a Block of Dim %d cannot hold %d values", b.Dim, len(b.Values)))
	}
	return len(b.Values) / b.Dim
}

// Column returns column j. It shares its memory with b.
func (b Block) Column(j int) []float64 {
	if j < 0 || j >= b.Dim {
		panic(fmt.Sprintf("vector: no column %d in a Block of Dim %d", j, b.Dim))
	}
	rows := b.RowCount()
	return b.Values[j*rows : (j+1)*rows : (j+1)*rows]
}

// AppendRow appends the Dim numbers of row i to dst and returns the result.
func (b Block) AppendRow(dst []float64, i int) []float64 {
	rows := b.RowCount()
	if i < 0 || i >= rows {
		panic(fmt.Sprintf("vector: no row %d in a Block of %d rows", i, rows))
	}
	for j := range b.Dim {
		dst = append(dst, b.Values[j*rows+i])
	}
	return dst
}
