package dbscan

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/sluice-engine/sluice/jobs/urban/internal/geo"
)

// A vector is in metres from the centre of the Earth.
type vector [3]float64

func vectorOf(p geo.Point) vector {
	longitude, latitude := p.Degrees()
	sinLon, cosLon := math.Sincos(longitude * math.Pi / 180)
	sinLat, cosLat := math.Sincos(latitude * math.Pi / 180)
	return vector{geo.EarthRadius * cosLat * cosLon, geo.EarthRadius * cosLat * sinLon, geo.EarthRadius * sinLat}
}

func (v vector) squaredDistance(w vector) float64 {
	x, y, z := v[0]-w[0], v[1]-w[1], v[2]-w[2]
	return x*x + y*y + z*z
}

type spot struct {
	point geo.Point
	at    vector
	cube  address
}

type address struct{ x, y, z int32 }

func (a address) compare(b address) int {
	switch {
	case a.x != b.x:
		return cmp.Compare(a.x, b.x)
	case a.y != b.y:
		return cmp.Compare(a.y, b.y)
	}
	return cmp.Compare(a.z, b.z)
}

type cube struct {
	address
	spots     []spot // core points first
	coreCount int
	parent    *cube // towards the cube that stands for its cluster
}

func (c *cube) cores() []spot { return c.spots[:c.coreCount] }

func (c *cube) root() *cube {
	for ; c.parent != nil; c = c.parent {
		if c.parent.parent != nil {
			c.parent = c.parent.parent
		}
	}
	return c
}

type grid struct {
	cubes []cube  // those with points, in order of address
	reach float64 // the greatest squared distance between neighbours
}

func newGrid(points []geo.Point, radius float64) *grid {
	chord := 2 * geo.EarthRadius * math.Sin(min(radius/geo.EarthRadius, math.Pi)/2)
	// A cube's diagonal, √3 sides, is within the chord, and the chord within two sides.
	side := chord / 1.75
	spots := make([]spot, len(points))
	for i, p := range points {
		at := vectorOf(p)
		spots[i] = spot{p, at, address{int32(math.Floor(at[0] / side)), int32(math.Floor(at[1] / side)), int32(math.Floor(at[2] / side))}}
	}
	slices.SortFunc(spots, func(a, b spot) int { return a.cube.compare(b.cube) })
	g := &grid{reach: chord * chord}
	for start, end := 0, 1; start < len(spots); end++ {
		if end == len(spots) || spots[end].cube != spots[start].cube {
			g.cubes = append(g.cubes, cube{address: spots[start].cube, spots: spots[start:end]})
			start = end
		}
	}
	return g
}

// neighbourhoods gives each cube with all those up to two steps away, itself included.
// They lie in 25 columns, each of which is found by a cursor that only moves forward.
func (g *grid) neighbourhoods() iter.Seq2[*cube, []*cube] {
	return func(yield func(*cube, []*cube) bool) {
		var cursors [25]int
		var around []*cube
		for i := range g.cubes {
			c := &g.cubes[i]
			around = around[:0]
			for column, at := range cursors {
				first := address{c.x + int32(column/5-2), c.y + int32(column%5-2), c.z - 2}
				last := address{first.x, first.y, c.z + 2}
				for at < len(g.cubes) && g.cubes[at].compare(first) < 0 {
					at++
				}
				for cursors[column] = at; at < len(g.cubes) && g.cubes[at].compare(last) <= 0; at++ {
					around = append(around, &g.cubes[at])
				}
			}
			if !yield(c, around) {
				return
			}
		}
	}
}
