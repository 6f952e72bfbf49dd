package geo

import (
	"encoding/json"
	"math/rand/v2"
	"testing"
)

func hullAt(degrees ...float64) Hull {
	var points []Point
	for i := 0; i < len(degrees); i += 2 {
		points = append(points, At(degrees[i], degrees[i+1]))
	}
	return HullOf(points)
}

func TestGeometry(t *testing.T) {
	for want, hull := range map[string]Hull{
		`{"type":"Point","coordinates":[1.5,-2]}`:                                                                                      hullAt(1.5, -2, 1.5, -2, 1.5, -2),
		`{"type":"LineString","coordinates":[[0.1,0.3],[0.3,0.9]]}`:                                                                    hullAt(0.3, 0.9, 0.1, 0.3, 0.2, 0.6),
		`{"type":"Polygon","coordinates":[[[0,0],[4,0],[0,4],[0,0]]]}`:                                                                 hullAt(0, 4, 1, 1, 2, 2, 4, 0, 0, 0, 0, 1),
		`{"type":"LineString","coordinates":[[-180,0],[-179,0]]}`:                                                                      hullAt(180, 0, -179, 0),
		`{"type":"MultiLineString","coordinates":[[[179,0],[180,1]],[[-180,1],[-179,2]]]}`:                                             hullAt(179, 0, -179, 2),
		`{"type":"MultiPolygon","coordinates":[[[[179,0],[180,0],[180,1],[179,0]]],[[[-180,0],[-179,0],[-179,2],[-180,1],[-180,0]]]]}`: hullAt(179, 0, -179, 0, -179, 2),
	} {
		if got, err := json.Marshal(hull.Geometry()); string(got) != want {
			t.Errorf("got %s, %v, want %s", got, err, want)
		}
	}
}

func TestSmallest(t *testing.T) {
	index := NewIndex([]Hull{hullAt(0, 0, 8, 0, 0, 8), hullAt(1, 1, 3, 1, 1, 3), hullAt(2, 2, 5, 5), hullAt(2, 2), hullAt(179, 0, -179, 0, -179, 2)})
	for p, want := range map[Point]int{
		At(0, 4): 0, At(1.5, 1.5): 1, At(2, 2): 2, At(5, 5): 2, At(6, 6): -1, At(4, 4.0000001): -1,
		At(179.5, 0.1): 4, At(-179.5, 1): 4, At(-180, 1): 4, At(-178, 1): -1,
	} {
		if got := index.Smallest(p); got != want {
			t.Errorf("%v is in hull %d, want %d", p, got, want)
		}
	}
}

func TestAHullCoversItsPoints(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		points, extent := make([]Point, 1+random.IntN(20)), int64(2)<<random.IntN(28)
		for i := range points {
			points[i] = Point{random.Int64N(extent) - extent/2, random.Int64N(extent) - extent/2}
		}
		index := NewIndex([]Hull{HullOf(points)})
		for _, p := range points {
			if index.Smallest(p) != 0 {
				t.Fatalf("%v is outside the hull of %v", p, points)
			}
		}
	}
}
