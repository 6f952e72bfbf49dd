//go:build !amd64

package kernels

const hasAssembly = false

// The AVX2 names exist so that the choice compiles; useAVX2 is false here.

func nearestAVX2(points []float64, dim int, centres []float64, nearest []int32) {
	nearestPortable(points, dim, centres, nearest)
}

func decimalAVX2(s string, mark byte) (mantissa uint64, decimals, n int) {
	return decimalPortable(s, mark)
}

func findRunsAVX2(s string, runs *Runs) (n int, capital, wide uint64) {
	return findRunsPortable(s, runs)
}

func stopsAVX2(text string, separator byte, stops []int32) int {
	return stopsPortable(text, separator, stops)
}

func decimalsAVX2(text string, bounds []int32, stride int, mark byte, values []float64) int {
	return decimalsPortable(text, bounds, stride, mark, values)
}

func findStripAVX2(p *Patterns, text []Symbol, from, to, limit int) (at int, scores strip) {
	return findStripPortable(p, text, from, to, limit)
}

func addProductAVX2(_, _, _ []float64) { panic("kernels: no AVX2") }

func addTransposedProductAVX2(_, _, _ []float64) { panic("kernels: no AVX2") }

func logisticAVX2(_, _ []float64, _ *exponential) { panic("kernels: no AVX2") }
