// Package dbscan clusters positions on the Earth by their density.
//
// Points are placed in space, where the straight distance between two grows with
// that along the ground, so the poles and the antimeridian are no special cases.
// Space is cut into cubes so small that all points of one are neighbours. A crowded
// cube is then all core points with no distance measured, and clusters are joined
// cube by cube, not point by point.
package dbscan

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluice-engine/sluice/jobs/urban/internal/geo"
)

// Clusters returns the clusters of points, largest first, without the noise.
//
// A core point has at least minPoints, itself included, within radius metres, which
// must be at least 0.01. A border point goes with its nearest core point. Every tie
// is settled by [geo.Compare], so the order of points does not matter.
func Clusters(points []geo.Point, radius float64, minPoints int) [][]geo.Point {
	g := newGrid(points, radius)
	for c, around := range g.neighbourhoods() {
		g.findCores(c, around, minPoints)
	}
	for c, around := range g.neighbourhoods() {
		for _, other := range around {
			if a, b := c.root(), other.root(); a != b && anyWithin(c.cores(), other.cores(), g.reach) {
				b.parent = a
			}
		}
	}
	members := map[*cube][]geo.Point{}
	for c, around := range g.neighbourhoods() {
		for i, s := range c.spots {
			home := c
			if i >= c.coreCount {
				home = g.nearestCore(s, around)
			}
			if home != nil {
				members[home.root()] = append(members[home.root()], s.point)
			}
		}
	}
	var clusters [][]geo.Point
	for _, cluster := range members {
		slices.SortFunc(cluster, geo.Compare)
		clusters = append(clusters, cluster)
	}
	slices.SortFunc(clusters, func(a, b []geo.Point) int { return cmp.Or(len(b)-len(a), geo.Compare(a[0], b[0])) })
	return clusters
}

// findCores moves the core points of c to its front.
func (g *grid) findCores(c *cube, around []*cube, minPoints int) {
	c.coreCount = partition(c.spots, func(s spot) bool {
		missing := minPoints - len(c.spots)
		for _, other := range around {
			for i := 0; other != c && missing > 0 && i < len(other.spots); i++ {
				if s.at.squaredDistance(other.spots[i].at) <= g.reach {
					missing--
				}
			}
		}
		return missing <= 0
	})
}

// nearestCore returns the cube of the core point nearest to s, or nil if s is noise.
func (g *grid) nearestCore(s spot, around []*cube) (home *cube) {
	least, nearest := g.reach, geo.Point{Lon: math.MaxInt64}
	for _, other := range around {
		for _, core := range other.cores() {
			if d := s.at.squaredDistance(core.at); d < least || d == least && geo.Compare(core.point, nearest) < 0 {
				least, nearest, home = d, core.point, other
			}
		}
	}
	return home
}

// partition moves the spots that pass to the front, and returns how many they are.
func partition(spots []spot, passes func(spot) bool) (n int) {
	for i, s := range spots {
		if passes(s) {
			spots[i], spots[n] = spots[n], s
			n++
		}
	}
	return n
}
