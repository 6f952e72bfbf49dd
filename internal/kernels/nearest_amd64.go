package kernels

import (
	"math"
	"unsafe"
)

const (
	// planeRows, wideRows and tileRows are how many points the kernels take in a step.
	planeRows = 8
	wideRows  = 32
	tileRows  = 16

	// chunkRows is how many points in the plane go through both passes together.
	chunkRows = 256

	// groupSize centres in the plane are laid out as their xs, then their ys.
	groupSize = 4

	// stackRoom is how many numbers of working space need no allocation.
	stackRoom = 1536

	cacheLine = 64
)

// nearestGroupAVX2 finds, for each of n points, the least distance and the first
// group that has it. It needs n to be a positive multiple of planeRows, at least
// one group, and planeRows numbers of trail for each.
//
//go:noescape
func nearestGroupAVX2(xs, ys *float64, n int, groups []float64, trail, least *float64, nearest *int32)

// nearestGroupAVX512 is the same for a positive multiple of wideRows.
//
//go:noescape
func nearestGroupAVX512(xs, ys *float64, n int, groups []float64, least *float64, nearest *int32)

// nearestInGroupAVX2 then replaces each group by its first centre at that
// distance.
//
//go:noescape
func nearestInGroupAVX2(xs, ys *float64, n int, groups, least *float64, nearest *int32)

// nearestToTileAVX2 needs dim columns of tileRows numbers, at least one centre,
// and tileRows numbers of trail for each and for one more.
//
//go:noescape
func nearestToTileAVX2(tile *float64, dim int, centres *float64, k int, trail *float64, nearest *[tileRows]int32)

func nearestAVX2(points []float64, dim int, centres []float64, nearest []int32) {
	rows := len(nearest)
	if dim == 2 && rows >= planeRows {
		nearestByGroups(points[:rows], points[rows:2*rows], centres, nearest)
	} else {
		nearestByTiles(points, dim, centres, nearest)
	}
}

// nearestByGroups needs at least planeRows points.
func nearestByGroups(xs, ys, centres []float64, nearest []int32) {
	k := len(centres) / 2
	groupCount := (k + groupSize - 1) / groupSize
	var room [stackRoom]float64
	work := alignedScratch(room[:], chunkRows+groupCount*(planeRows+2*groupSize))
	least, work := work[:chunkRows], work[chunkRows:]
	trail, groups := work[:groupCount*planeRows], work[groupCount*planeRows:]
	for c := range groupCount * groupSize {
		x, y := math.Inf(1), 0.0 // pads the last group, and never wins
		if c < k {
			x, y = centres[2*c], centres[2*c+1]
		}
		at := 2*c - c%groupSize
		groups[at], groups[at+groupSize] = x, y
	}

	for i, rows := 0, len(nearest); i < rows; {
		i = min(i, rows-planeRows) // a last short step repeats some points
		n := min(rows-i, chunkRows) &^ (planeRows - 1)
		if useAVX512 && n >= wideRows {
			n &^= wideRows - 1
			nearestGroupAVX512(&xs[i], &ys[i], n, groups, &least[0], &nearest[i])
		} else {
			nearestGroupAVX2(&xs[i], &ys[i], n, groups, &trail[0], &least[0], &nearest[i])
		}
		nearestInGroupAVX2(&xs[i], &ys[i], n, &groups[0], &least[0], &nearest[i])
		i += n
	}
}

// nearestByTiles copies each tile together, because columns a power of two apart
// would evict each other from the cache. A short tile is padded with stale rows.
func nearestByTiles(points []float64, dim int, centres []float64, nearest []int32) {
	rows, k := len(nearest), len(centres)/dim
	_ = centres[k*dim-1]
	var room [stackRoom]float64
	work := alignedScratch(room[:], (dim+k+1)*tileRows)
	tile, trail := work[:dim*tileRows], work[dim*tileRows:]
	for i := 0; i < rows; i += tileRows {
		n := min(tileRows, rows-i)
		for j := range dim {
			copy(tile[j*tileRows:][:n], points[j*rows+i:])
		}
		var found [tileRows]int32
		nearestToTileAVX2(&tile[0], dim, &centres[0], k, &trail[0], &found)
		copy(nearest[i:], found[:])
	}
}

// alignedScratch is scratch that starts on a cache line. Only speed depends on
// that, so it does not matter if the stack moves.
func alignedScratch(room []float64, n int) []float64 {
	work := scratch(room, n+cacheLine/8)
	skip := -uintptr(unsafe.Pointer(&work[0])) % cacheLine / 8
	return work[skip:][:n]
}
