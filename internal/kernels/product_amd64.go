package kernels

// Both products need four rows or more, and leave out those after the last whole
// vector. The transposed one needs a positive multiple of four columns.

//go:noescape
func addProductAVX2(matrix, x, sums []float64)

//go:noescape
func addTransposedProductAVX2(matrix, y, sums []float64)
