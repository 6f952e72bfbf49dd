//go:build !amd64

package kernels

const hasAssembly = false

// The AVX2 names exist so that the choice compiles; useAVX2 is false here.

func nearestAVX2(points []float64, dim int, centres []float64, nearest []int32) {
	nearestPortable(points, dim, centres, nearest)
}

func classifyAVX2(s string) (word, capital, wide uint64) { return classifyPortable(s) }
