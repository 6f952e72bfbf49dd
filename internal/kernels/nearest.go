package kernels

import "math"

// Nearest sets nearest[i] to the index of the centre nearest point i. Points
// are column-major with len(nearest) rows; centres are row-major.
//
// A distance is the sum, from the first dimension to the last, of the squared
// differences, with every operation rounded. The first least distance wins. An
// infinite or NaN one never does: a point with no other gets centre 0.
func Nearest(points []float64, dim int, centres []float64, nearest []int32) {
	if useAVX2 {
		nearestAVX2(points, dim, centres, nearest)
		return
	}
	nearestPortable(points, dim, centres, nearest)
}

// square's conversion keeps the compiler from fusing the product into a sum,
// which would round differently on some processors.
func square(x float64) float64 { return float64(x * x) }

// A leader is the nearest centre so far. Distances are never negative, so their
// bits order as they do, with NaN last; integers compare without branching.
type leader struct {
	distance uint64
	index    int
}

var noLeader = leader{distance: math.Float64bits(math.Inf(1))}

func (l leader) challenge(distance float64, index int) leader {
	if bits := math.Float64bits(distance); bits < l.distance {
		l = leader{bits, index}
	}
	return l
}

func nearestPortable(points []float64, dim int, centres []float64, nearest []int32) {
	rows := len(nearest)
	if dim == 2 {
		for i := range nearest {
			nearest[i] = nearestInPlane(points[i], points[rows+i], centres)
		}
		return
	}
	// Two points at a time give the processor two sums to overlap.
	var room [64][2]float64
	pair := scratch(room[:], dim)
	for i := 0; i < rows; i += 2 {
		next := min(i+1, rows-1)
		for j := range pair {
			pair[j] = [2]float64{points[j*rows+i], points[j*rows+next]}
		}
		nearest[i], nearest[next] = nearestToPair(pair, centres)
	}
}

func nearestInPlane(x, y float64, centres []float64) int32 {
	best := noLeader
	for c := 1; c < len(centres); c += 2 {
		best = best.challenge(square(x-centres[c-1])+square(y-centres[c]), c)
	}
	return int32(best.index / 2)
}

func nearestToPair(pair [][2]float64, centres []float64) (first, second int32) {
	bestA, bestB := noLeader, noLeader
	for c := 0; len(centres) >= len(pair); c, centres = c+1, centres[len(pair):] {
		var a, b float64
		for j := range pair {
			a += square(pair[j][0] - centres[j])
			b += square(pair[j][1] - centres[j])
		}
		bestA, bestB = bestA.challenge(a, c), bestB.challenge(b, c)
	}
	return int32(bestA.index), int32(bestB.index)
}

// scratch returns n elements, from room if it has them.
func scratch[T any](room []T, n int) []T {
	if n <= len(room) {
		return room[:n]
	}
	return make([]T, n)
}
