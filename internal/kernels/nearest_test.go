package kernels

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

type nearestFunc func(points []float64, dim int, centres []float64, nearest []int32)

var nearestForms = []struct {
	name string
	run  nearestFunc
}{{"chosen", Nearest}, {"portable", nearestPortable}}

func naiveNearest(points []float64, dim int, centres []float64) []int32 {
	rows := len(points) / dim
	nearest := make([]int32, rows)
	for i := range nearest {
		least := math.Inf(1)
		for c := range len(centres) / dim {
			distance := 0.0
			for j := range dim {
				d := points[j*rows+i] - centres[c*dim+j]
				distance += float64(d * d)
			}
			if distance < least {
				least, nearest[i] = distance, int32(c)
			}
		}
	}
	return nearest
}

func draw(n int, value func() float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = value()
	}
	return values
}

func checkNearest(t *testing.T, rows, dim, k, misalign int, value func() float64) {
	t.Helper()
	points, centres := draw(misalign+rows*dim, value)[misalign:], draw(misalign+k*dim, value)[misalign:]
	const untouched = -7
	want := slices.Concat(slices.Repeat([]int32{untouched}, misalign), naiveNearest(points, dim, centres), []int32{untouched})
	for _, form := range nearestForms {
		got := slices.Repeat([]int32{untouched}, len(want))
		form.run(points, dim, centres, got[misalign:misalign+rows])
		if !slices.Equal(got, want) {
			t.Fatalf("%s, %d rows, dim %d, k %d:\n got %v\nwant %v", form.name, rows, dim, k, got, want)
		}
	}
}

func TestNearest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	extremes := []float64{math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), 1e200, -1e154, 1e-170, 5e-324, 0, 1, 2, 3}
	for _, values := range []struct {
		name string
		next func() float64
	}{
		{"spread", random.NormFloat64},
		{"ties", func() float64 { return float64(random.IntN(4)) }},
		// Distances equal on paper and a rounding apart expose a fused or reordered sum.
		{"near ties", func() float64 { return float64(random.IntN(9)) / 10 }},
		{"far from the origin", func() float64 { return 1e12 + random.Float64() }},
		{"extremes", func() float64 { return extremes[random.IntN(len(extremes))] }},
	} {
		t.Run(values.name, func(t *testing.T) {
			for _, dim := range []int{1, 2, 3, 4, 7} {
				for rows := range 41 {
					for k := 1; k <= 10; k++ {
						checkNearest(t, rows, dim, k, random.IntN(8), values.next)
					}
				}
			}
			for misalign := range 8 {
				checkNearest(t, 510+misalign, 2, 125+50*misalign, misalign, values.next)
				checkNearest(t, 50, 29+12*misalign, 17, misalign, values.next)
			}
		})
	}
}

func BenchmarkNearest(b *testing.B) {
	const rows = 4096
	random := rand.New(rand.NewPCG(1, 2))
	for _, form := range nearestForms {
		for _, size := range [][2]int{{2, 8}, {2, 64}, {2, 1024}, {3, 64}, {8, 64}, {64, 64}} {
			dim, k := size[0], size[1]
			points, centres := draw(rows*dim, random.Float64), draw(k*dim, random.Float64)
			nearest := make([]int32, rows)
			b.Run(fmt.Sprintf("%s/dim=%d/k=%d", form.name, dim, k), func(b *testing.B) {
				for b.Loop() {
					form.run(points, dim, centres, nearest)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows*k), "ns/pair")
			})
		}
	}
}
