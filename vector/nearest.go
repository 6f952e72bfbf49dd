package vector

import (
	"fmt"
	"math"

	"github.com/sluice-engine/sluice/internal/kernels"
)

// Nearest sets nearest[i] to the index of the centre nearest row i of points,
// by squared Euclidean distance. The centres are row-major, points.Dim numbers
// each. The first of equally near centres wins.
//
// Distances are computed from differences, so they stay accurate far from the
// origin. One that is NaN or overflows never wins, and a row with no other gets
// centre 0.
//
// Nearest panics unless there is at least one centre, all of them whole, and
// len(nearest) is points.RowCount().
func Nearest(points Block, centres []float64, nearest []int32) {
	rows := points.RowCount()
	if len(nearest) != rows {
		panic(fmt.Sprintf("vector: Nearest has %d rows but room for %d results", rows, len(nearest)))
	}
	if rows == 0 {
		return
	}
	if k := len(centres) / points.Dim; k == 0 || k > math.MaxInt32 || len(centres)%points.Dim != 0 {
		panic(fmt.Sprintf("vector: Nearest needs one or more centres of Dim %d, but has %d values", points.Dim, len(centres)))
	}
	kernels.Nearest(points.Values, points.Dim, centres, nearest)
}

// Implementation names the widest instructions in use, such as "avx512", "avx2" or "portable".
func Implementation() string { return kernels.Implementation() }
