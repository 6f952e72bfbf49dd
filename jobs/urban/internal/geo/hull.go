package geo

import "slices"

// A Hull is the corners of a convex shape in the plane of longitude and latitude,
// anticlockwise from the least. One corner makes a point and two a line. In a hull
// that crosses the antimeridian, longitudes go on beyond 180°.
type Hull []Point

// HullOf returns the convex hull of at least one point.
func HullOf(points []Point) Hull {
	points = slices.Clone(points)
	west, east := Hull(points).bounds()
	if east.Lon-west.Lon > halfTurn {
		for i, p := range points {
			if p.Lon < 0 {
				points[i].Lon += 2 * halfTurn
			}
		}
	}
	return monotoneChain(points)
}

// monotoneChain is Andrew's algorithm. It reorders points.
func monotoneChain(points []Point) Hull {
	slices.SortFunc(points, Compare)
	if points = slices.Compact(points); len(points) <= 2 {
		return slices.Clone(points)
	}
	lower := leftTurns(points)
	slices.Reverse(points)
	return append(lower, leftTurns(points)...)
}

// leftTurns is one side of the hull of sorted points, without its last corner.
func leftTurns(points []Point) (side Hull) {
	for _, p := range points {
		for len(side) >= 2 && turn(side[len(side)-2], side[len(side)-1], p) <= 0 {
			side = side[:len(side)-1]
		}
		side = append(side, p)
	}
	return side[:len(side)-1]
}

func (h Hull) bounds() (southWest, northEast Point) {
	southWest, northEast = h[0], h[0]
	for _, p := range h {
		southWest = Point{min(southWest.Lon, p.Lon), min(southWest.Lat, p.Lat)}
		northEast = Point{max(northEast.Lon, p.Lon), max(northEast.Lat, p.Lat)}
	}
	return southWest, northEast
}

// covers reports whether p, taken as it is in the plane, is inside h or on its edge.
func (h Hull) covers(p Point) bool {
	last := h[len(h)-1]
	if len(h) <= 2 && (Compare(p, h[0]) < 0 || Compare(p, last) > 0) {
		return false
	}
	for _, corner := range h {
		if turn(last, corner, p) < 0 {
			return false
		}
		last = corner
	}
	return true
}

func (h Hull) twiceArea() (sum int64) {
	for i := 2; i < len(h); i++ {
		sum += turn(h[0], h[i-1], h[i])
	}
	return sum
}
