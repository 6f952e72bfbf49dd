package kernels

import "math"

const (
	// tileRows is how many points nearestToTileAVX2 takes.
	tileRows = 16

	// planeRows is how many points nearestInPlaneAVX2 takes in a step.
	planeRows = 8

	// rowsPerCall bounds the time in assembly, which cannot be preempted.
	rowsPerCall = 512
)

// A centreGroup is four centres in the plane.
type centreGroup struct{ x, y [4]float64 }

// nearestInPlaneAVX2 needs len(nearest) to be a positive multiple of planeRows,
// and at least one group.
//
//go:noescape
func nearestInPlaneAVX2(xs, ys *float64, groups []centreGroup, nearest []int32)

// nearestToTileAVX2 needs at least one dimension and one centre.
//
//go:noescape
func nearestToTileAVX2(tile [][tileRows]float64, centres []float64, nearest *[tileRows]int32)

func nearestAVX2(points []float64, dim int, centres []float64, nearest []int32) {
	rows, done := len(nearest), 0
	_, _ = points[:rows*dim:len(points)], centres[dim-1]
	centres = centres[:len(centres)-len(centres)%dim]
	if dim == 2 && rows >= planeRows {
		var room [32]centreGroup
		groups := groupCentres(room[:], centres)
		for rows-done >= planeRows {
			n := min(rows-done, rowsPerCall) &^ (planeRows - 1)
			nearestInPlaneAVX2(&points[done], &points[rows+done], groups, nearest[done:done+n])
			done += n
		}
	}
	if done < rows {
		nearestByTiles(points, dim, centres, nearest, done)
	}
}

// groupCentres fills the last group with centres that never win.
func groupCentres(room []centreGroup, centres []float64) []centreGroup {
	k := len(centres) / 2
	groups := scratch(room, (k+3)/4)
	inf := math.Inf(1)
	groups[len(groups)-1].x = [4]float64{inf, inf, inf, inf}
	for c := range k {
		groups[c/4].x[c%4], groups[c/4].y[c%4] = centres[2*c], centres[2*c+1]
	}
	return groups
}

// nearestByTiles handles the rows from start on. It copies each tile together
// because columns a power of two apart would evict each other from the cache.
func nearestByTiles(points []float64, dim int, centres []float64, nearest []int32, start int) {
	var room [32][tileRows]float64
	tile, rows := scratch(room[:], dim), len(nearest)
	for i := start; i < rows; i += tileRows {
		n := min(tileRows, rows-i)
		for j := range tile {
			copy(tile[j][:n], points[j*rows+i:])
		}
		var found [tileRows]int32
		nearestToTileAVX2(tile, centres, &found)
		copy(nearest[i:], found[:])
	}
}
