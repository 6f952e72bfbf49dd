package geo

import (
	"cmp"
	"math/bits"
	"slices"
)

// An Index finds the smallest of some hulls that covers a point.
type Index struct {
	hulls []Hull
	areas []int64
	// A hull is filed in the finest grid in which it touches at most two squares each way.
	squares map[square][]int
	levels  []int
}

// A square has sides of 2 to the power of level.
type square struct {
	level int
	x, y  int64
}

// NewIndex keeps hulls, which must not change.
func NewIndex(hulls []Hull) *Index {
	index := &Index{hulls: hulls, squares: map[square][]int{}}
	for i, hull := range hulls {
		index.areas = append(index.areas, hull.twiceArea())
		low, high := hull.bounds()
		level := bits.Len64(uint64(max(high.Lon-low.Lon, high.Lat-low.Lat)))
		if !slices.Contains(index.levels, level) {
			index.levels = append(index.levels, level)
		}
		for x := low.Lon >> level; x <= high.Lon>>level; x++ {
			for y := low.Lat >> level; y <= high.Lat>>level; y++ {
				at := square{level, x, y}
				index.squares[at] = append(index.squares[at], i)
			}
		}
	}
	return index
}

// Smallest returns the number of the hull of least area that has p inside it or on
// its edge, the first of equals, or -1 if there is none.
func (index *Index) Smallest(p Point) int {
	best := index.improve(-1, p)
	if p.Lon < 0 {
		best = index.improve(best, Point{p.Lon + 2*halfTurn, p.Lat})
	}
	return best
}

func (index *Index) improve(best int, p Point) int {
	for _, level := range index.levels {
		for _, i := range index.squares[square{level, p.Lon >> level, p.Lat >> level}] {
			if (best < 0 || cmp.Or(cmp.Compare(index.areas[i], index.areas[best]), i-best) < 0) && index.hulls[i].covers(p) {
				best = i
			}
		}
	}
	return best
}
