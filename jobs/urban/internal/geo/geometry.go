package geo

import "math"

// A Geometry encodes with encoding/json as a geometry object of RFC 7946.
type Geometry struct {
	Type string `json:"type"`
	// Coordinates is a position, or slices of them nested as deeply as Type says.
	Coordinates any        `json:"coordinates,omitempty"`
	Geometries  []Geometry `json:"geometries,omitempty"`
}

// Geometry returns a Polygon, or for a hull with no area a LineString or a Point.
// A hull that crosses the antimeridian is cut in two there, as the RFC asks.
func (h Hull) Geometry() Geometry {
	switch west, east := h.bounds(); {
	case east.Lon <= halfTurn:
		return h.shape(0)
	case west.Lon >= halfTurn:
		return h.shape(-2 * halfTurn)
	}
	west, east := h.cut()
	a, b := west.shape(0), east.shape(-2*halfTurn)
	if a.Type == b.Type {
		return Geometry{Type: "Multi" + a.Type, Coordinates: []any{a.Coordinates, b.Coordinates}}
	}
	return Geometry{Type: "GeometryCollection", Geometries: []Geometry{a, b}}
}

func (h Hull) shape(shift int64) Geometry {
	positions := make([][2]float64, len(h))
	for i, p := range h {
		positions[i][0], positions[i][1] = Point{p.Lon + shift, p.Lat}.Degrees()
	}
	switch len(h) {
	case 1:
		return Geometry{Type: "Point", Coordinates: positions[0]}
	case 2:
		return Geometry{Type: "LineString", Coordinates: positions}
	}
	return Geometry{Type: "Polygon", Coordinates: [][][2]float64{append(positions, positions[0])}}
}

// cut returns the parts of h on either side of the antimeridian.
func (h Hull) cut() (west, east Hull) {
	for i, p := range h {
		if p.Lon <= halfTurn {
			west = append(west, p)
		}
		if p.Lon >= halfTurn {
			east = append(east, p)
		}
		a, b := p, h[(i+1)%len(h)]
		if a.Lon > b.Lon {
			a, b = b, a
		}
		if a.Lon < halfTurn && halfTurn < b.Lon {
			rise := float64(b.Lat-a.Lat) * float64(halfTurn-a.Lon) / float64(b.Lon-a.Lon)
			crossing := Point{halfTurn, a.Lat + int64(math.Round(rise))}
			west, east = append(west, crossing), append(east, crossing)
		}
	}
	return monotoneChain(west), monotoneChain(east)
}
