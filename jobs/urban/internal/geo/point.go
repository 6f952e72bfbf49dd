// Package geo has positions on the Earth, their convex hulls, and GeoJSON for those.
package geo

import (
	"cmp"
	"math"
)

const (
	// EarthRadius is the mean radius in metres. The Earth is taken for a sphere.
	EarthRadius = 6_371_008.8

	degree   = 10_000_000
	halfTurn = 180 * degree
)

// A Point is a position in ten-millionths of a degree, about a centimetre. Whole
// numbers make it exact which side of a line a point is on.
type Point struct{ Lon, Lat int64 }

// At returns the point nearest to a position in degrees.
func At(longitude, latitude float64) Point {
	return Point{int64(math.Round(longitude * degree)), int64(math.Round(latitude * degree))}
}

// Degrees is the inverse of [At].
func (p Point) Degrees() (longitude, latitude float64) {
	return float64(p.Lon) / degree, float64(p.Lat) / degree
}

// Compare orders points from west to east, and then from south to north.
func Compare(a, b Point) int {
	if a.Lon != b.Lon {
		return cmp.Compare(a.Lon, b.Lon)
	}
	return cmp.Compare(a.Lat, b.Lat)
}

// turn is positive if c is left of the line from a to b, and 0 if it is on it.
// It is twice a triangle's area, which fits even if that spans the whole map.
func turn(a, b, c Point) int64 {
	return (b.Lon-a.Lon)*(c.Lat-a.Lat) - (b.Lat-a.Lat)*(c.Lon-a.Lon)
}
