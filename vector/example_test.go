package vector_test

import (
	"fmt"

	"github.com/sluice-engine/sluice/vector"
)

// One round of k-means moves each centre to the mean of the points nearest it.
func Example() {
	points := vector.Block{Dim: 2, Values: []float64{
		0, 2, 9, 11, // x
		1, 3, 8, 10, // y
	}}
	centres := []float64{0, 0, 10, 10}

	nearest := make([]int32, points.RowCount())
	vector.Nearest(points, centres, nearest)
	sums, counts := make([]float64, len(centres)), make([]int64, 2)
	vector.SumByGroup(points, nearest, sums, counts)
	for i, sum := range sums {
		centres[i] = sum / float64(counts[i/points.Dim])
	}
	fmt.Println(nearest, centres)
	// Output: [0 0 1 1] [1 2 10 9]
}

func ExampleBlock() {
	b := vector.Block{Dim: 2, Values: []float64{1, 2, 3, 10, 20, 30}}
	fmt.Println(b.RowCount(), b.Column(1), b.AppendRow(nil, 2))
	// Output: 3 [10 20 30] [3 30]
}
