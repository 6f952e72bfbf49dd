package kernels

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// inBothForms runs a test with the chosen kernels and then the portable ones.
func inBothForms(t *testing.T, test func(*testing.T)) {
	t.Run("chosen", test)
	defer func(was bool) { useAVX2 = was }(useAVX2)
	useAVX2 = false
	t.Run("portable", test)
}

func sameBits(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

// checkProducts compares with the order of operations that the kernels promise.
func checkProducts(t *testing.T, matrix, x, y []float64) {
	t.Helper()
	rows := len(y)
	want := slices.Clone(y)
	for at, v := range matrix {
		want[at%rows] += float64(v * x[at/rows])
	}
	if AddProduct(matrix, x, y); !slices.EqualFunc(y, want, sameBits) {
		t.Fatalf("%d by %d: got %v, want %v", rows, len(x), y, want)
	}
	want = slices.Clone(x)
	for j := range want {
		var totals [4]float64
		for i := range y {
			product := float64(matrix[j*rows+i] * y[i])
			if i >= rows-rows%4 {
				want[j] += product
			} else if totals[i%4] += product; i == rows-rows%4-1 {
				want[j] += (totals[0] + totals[1]) + (totals[2] + totals[3])
			}
		}
	}
	if AddTransposedProduct(matrix, y, x); !slices.EqualFunc(x, want, sameBits) {
		t.Fatalf("%d by %d, transposed: got %v, want %v", rows, len(x), x, want)
	}
}

func TestProducts(t *testing.T) {
	inBothForms(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		extremes := []float64{math.NaN(), math.Inf(1), 1e200, -1e200, 5e-324, math.Copysign(0, -1), 0, 1, -2}
		for _, value := range []func() float64{random.NormFloat64, func() float64 { return extremes[random.IntN(len(extremes))] }} {
			for rows := range 22 {
				for columns := range 14 {
					checkProducts(t, draw(rows*columns, value), draw(columns, value), draw(rows, value))
				}
			}
			checkProducts(t, draw(145*82, value), draw(82, value), draw(145, value))
		}
	})
}
