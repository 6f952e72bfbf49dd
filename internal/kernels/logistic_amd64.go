package kernels

// logisticAVX2 needs a positive multiple of four numbers.
//
//go:noescape
func logisticAVX2(x, results []float64, e *exponential)
