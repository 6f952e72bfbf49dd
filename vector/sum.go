package vector

import "fmt"

// SumByGroup adds row i of points to row groups[i] of sums, which is row-major,
// and 1 to counts[groups[i]]. Rows are added in order.
//
// It panics unless len(groups) is points.RowCount(), len(sums) is
// len(counts)*points.Dim, and every group is an index of counts.
func SumByGroup(points Block, groups []int32, sums []float64, counts []int64) {
	rows, dim := points.RowCount(), points.Dim
	if len(groups) != rows {
		panic(fmt.Sprintf("vector: SumByGroup has %d rows but %d groups", rows, len(groups)))
	}
	if rows == 0 {
		return
	}
	if len(sums) != len(counts)*dim {
		panic(fmt.Sprintf("vector: SumByGroup needs %d sums for %d counts and Dim %d, but has %d",
			len(counts)*dim, len(counts), dim, len(sums)))
	}
	// The first pass counts, and takes two columns with it if that leaves pairs.
	first := 2 - dim%2
	if row := countAndSum(points.Values[:first*rows], groups, sums, dim, counts); row < rows {
		panic(fmt.Sprintf("vector: SumByGroup has %d counts, but row %d is in group %d", len(counts), row, groups[row]))
	}
	for j := first; j < dim; j += 2 {
		sumPair(points.Column(j), points.Column(j+1), groups, sums[j:], dim)
	}
}

// countAndSum takes one column or two. It returns how many rows it added before
// a group was out of range.
func countAndSum(columns []float64, groups []int32, sums []float64, dim int, counts []int64) int {
	xs, ys := columns[:len(groups)], columns[len(groups):]
	for i, group := range groups {
		g := int(group)
		if uint(g) >= uint(len(counts)) {
			return i
		}
		counts[g]++
		sums[g*dim] += xs[i]
		if i < len(ys) {
			sums[g*dim+1] += ys[i]
		}
	}
	return len(groups)
}

func sumPair(xs, ys []float64, groups []int32, sums []float64, dim int) {
	xs, ys = xs[:len(groups)], ys[:len(groups)]
	for i, group := range groups {
		at := int(group) * dim
		sums[at] += xs[i]
		sums[at+1] += ys[i]
	}
}
