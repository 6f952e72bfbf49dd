package dbscan

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice-engine/sluice/jobs/urban/internal/geo"
)

func haversine(a, b geo.Point) float64 {
	const radians = math.Pi / 180 / 1e7
	sinLat, sinLon := math.Sin(float64(a.Lat-b.Lat)*radians/2), math.Sin(float64(a.Lon-b.Lon)*radians/2)
	return 2 * geo.EarthRadius * math.Asin(math.Sqrt(sinLat*sinLat+math.Cos(float64(a.Lat)*radians)*math.Cos(float64(b.Lat)*radians)*sinLon*sinLon))
}

func naiveClusters(points []geo.Point, radius float64, minPoints int) [][]geo.Point {
	points = slices.SortedFunc(slices.Values(points), geo.Compare)
	near := make([][]int, len(points))
	for i, p := range points {
		for j, q := range points {
			if haversine(p, q) <= radius {
				near[i] = append(near[i], j)
			}
		}
	}
	labels, count := map[int]int{}, 0
	var spread func(i int)
	spread = func(i int) {
		if _, done := labels[i]; !done && len(near[i]) >= minPoints {
			labels[i] = count
			for _, j := range near[i] {
				spread(j)
			}
		}
	}
	for i := range points {
		before := len(labels)
		if spread(i); len(labels) > before {
			count++
		}
	}
	clusters := make([][]geo.Point, count)
	for i, p := range points {
		if cores := slices.DeleteFunc(slices.Clone(near[i]), func(j int) bool { return len(near[j]) < minPoints }); len(cores) > 0 {
			label := labels[slices.MinFunc(cores, func(a, b int) int { return cmp.Compare(haversine(p, points[a]), haversine(p, points[b])) })]
			clusters[label] = append(clusters[label], p)
		}
	}
	slices.SortFunc(clusters, func(a, b []geo.Point) int { return cmp.Or(len(b)-len(a), geo.Compare(a[0], b[0])) })
	return clusters
}

func TestAgainstNaiveCode(t *testing.T) {
	for seed := range 32 {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		origin := [][2]float64{{12.5, 41.9}, {179.999, -17}, {-0.001, -0.001}, {0, 89.99}}[seed%4]
		var points []geo.Point
		for range 8 {
			lon, lat := origin[0]+random.Float64()*0.002, origin[1]+random.Float64()*0.002
			extent := []float64{0, 0.0001, 0.001}[random.IntN(3)]
			for range random.IntN(40) {
				points = append(points, geo.At(math.Remainder(lon+random.Float64()*extent, 360), lat+random.Float64()*extent))
			}
		}
		radius, minPoints := 10+random.Float64()*50, 1+random.IntN(25)
		if got, want := Clusters(points, radius, minPoints), naiveClusters(points, radius, minPoints); !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}

func TestAnyWithinFindsTheClosestPair(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 100 {
		var a, b []spot
		for range 60 {
			a = append(a, spot{at: vector{random.Float64(), random.Float64(), random.Float64()}})
			b = append(b, spot{at: vector{random.Float64() + 1, random.Float64() + 0.5, random.Float64()}})
		}
		least := math.Inf(1)
		for _, p := range a {
			for _, q := range b {
				least = min(least, p.at.squaredDistance(q.at))
			}
		}
		if anyWithin(a, b, least*0.999) || !anyWithin(a, b, least*1.001) {
			t.Fatalf("the closest pair of %v and %v is at %v", a, b, least)
		}
	}
}

// Pair by pair, this would measure more than a billion distances.
func TestCrowdsJustOutOfReach(t *testing.T) {
	const crowd = 40_000
	var points []geo.Point
	for i := range int64(crowd) {
		points = append(points, geo.Point{Lon: i % 200, Lat: i / 200}, geo.Point{Lon: 4700})
	}
	if clusters := Clusters(points, 50, 10); len(clusters) != 2 || len(clusters[1]) != crowd {
		t.Errorf("%d clusters, want 2 of one size", len(clusters))
	}
}
