package vector

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func randomRows(random *rand.Rand, rows, dim, k int) (Block, []int32) {
	points, groups := Block{dim, make([]float64, rows*dim)}, make([]int32, rows)
	for i := range points.Values {
		points.Values[i] = random.NormFloat64()
	}
	for i := range groups {
		groups[i] = random.Int32N(int32(k))
	}
	return points, groups
}

func TestSumByGroupAddsRowsInOrder(t *testing.T) {
	const k = 5
	random := rand.New(rand.NewPCG(1, 2))
	for dim := 1; dim <= 6; dim++ {
		sums, wantSums := make([]float64, k*dim), make([]float64, k*dim)
		counts, wantCounts := make([]int64, k), make([]int64, k)
		for rows := range 20 {
			points, groups := randomRows(random, rows, dim, k)
			for i, g := range groups {
				wantCounts[g]++
				for j, v := range points.AppendRow(nil, i) {
					wantSums[int(g)*dim+j] += v
				}
			}
			SumByGroup(points, groups, sums, counts)
			if !slices.Equal(sums, wantSums) || !slices.Equal(counts, wantCounts) {
				t.Fatalf("dim %d, %d rows: got %v %v, want %v %v", dim, rows, sums, counts, wantSums, wantCounts)
			}
		}
	}
}

func TestZeroBlockIsEmpty(t *testing.T) {
	sums, counts := []float64{1, 2}, []int64{3}
	Nearest(Block{}, sums, nil)
	SumByGroup(Block{}, nil, sums, counts)
	if got := fmt.Sprint(Block{}.RowCount(), sums, counts); got != "0 [1 2] [3]" {
		t.Errorf("got %s", got)
	}
}

func TestMisusePanicsClearly(t *testing.T) {
	b := Block{2, []float64{1, 2, 3, 4}}
	two, sums, counts := make([]int32, 2), make([]float64, 4), make([]int64, 2)
	for want, misuse := range map[string]func(){
		"Dim 3 cannot hold 4 values": func() { Block{3, b.Values}.RowCount() },
		"Dim 0 cannot hold 4 values": func() { Block{0, b.Values}.RowCount() },
		"no column 2":                func() { b.Column(2) },
		"no row 2":                   func() { b.AppendRow(nil, 2) },
		"2 rows but room for 1":      func() { Nearest(b, sums, two[:1]) },
		"of Dim 2, but has 0 values": func() { Nearest(b, nil, two) },
		"of Dim 2, but has 3 values": func() { Nearest(b, sums[:3], two) },
		"2 rows but 1 groups":        func() { SumByGroup(b, two[:1], sums, counts) },
		"needs 4 sums":               func() { SumByGroup(b, two, sums[:2], counts) },
		"row 1 is in group 2":        func() { SumByGroup(b, []int32{0, 2}, sums, counts) },
		"row 0 is in group -1":       func() { SumByGroup(b, []int32{-1, 0}, sums, counts) },
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got panic %q", got)
				}
			}()
			misuse()
		})
	}
}

func BenchmarkSumByGroup(b *testing.B) {
	const rows, k = 4096, 64
	for _, dim := range []int{2, 8} {
		points, groups := randomRows(rand.New(rand.NewPCG(1, 2)), rows, dim, k)
		sums, counts := make([]float64, k*dim), make([]int64, k)
		b.Run(fmt.Sprint("dim=", dim), func(b *testing.B) {
			for b.Loop() {
				SumByGroup(points, groups, sums, counts)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}
