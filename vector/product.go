package vector

import (
	"fmt"

	"github.com/sluice-engine/sluice/internal/kernels"
)

// AddProduct adds b × x to sums: to sums[i], the dot product of row i and x.
//
// It panics unless len(x) is b.Dim and len(sums) is b.RowCount().
func AddProduct(b Block, x, sums []float64) {
	if len(x) != b.Dim || len(sums) != b.RowCount() {
		panic(fmt.Sprintf("vector: AddProduct needs %d factors and %d sums, but has %d and %d", b.Dim, b.RowCount(), len(x), len(sums)))
	}
	kernels.AddProduct(b.Values, x, sums)
}

// AddTransposedProduct adds bᵀ × y to sums: to sums[j], the dot product of
// column j and y.
//
// It panics unless len(y) is b.RowCount() and len(sums) is b.Dim.
func AddTransposedProduct(b Block, y, sums []float64) {
	if len(y) != b.RowCount() || len(sums) != b.Dim {
		panic(fmt.Sprintf("vector: AddTransposedProduct needs %d factors and %d sums, but has %d and %d", b.RowCount(), b.Dim, len(y), len(sums)))
	}
	kernels.AddTransposedProduct(b.Values, y, sums)
}
