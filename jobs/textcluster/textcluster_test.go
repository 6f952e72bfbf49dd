package textcluster

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice-engine/sluice/jobs/internal/tfidf"
)

func randomVector(random *rand.Rand) (v tfidf.Vector) {
	for term := range 40 {
		if random.IntN(2+term) == 0 || term == 39 && v.Terms == nil {
			v.Terms, v.Weights = append(v.Terms, int32(term)), append(v.Weights, float64(1+random.IntN(3)))
		}
	}
	v.Normalize()
	return v
}

func dot(a, b tfidf.Vector) (product float64) {
	for i, term := range a.Terms {
		if j := slices.Index(b.Terms, term); j >= 0 {
			product += a.Weights[i] * b.Weights[j]
		}
	}
	return product
}

func TestSearchFindsTheFirstOfTheNearest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for k := 1; k <= 40; k++ {
		centres := make([]centroid, 2*k)
		for i := range k {
			v := randomVector(random)
			centres[i], centres[k+i] = centroid{Vector: v, Cluster: int32(i)}, centroid{Vector: v, Cluster: int32(k + i)}
		}
		search := newSearch(centres)
		for range 50 {
			v := randomVector(random)
			got := search.nearest(v)
			if int(got) >= k || slices.ContainsFunc(centres, func(c centroid) bool { return dot(v, c.Vector) > dot(v, centres[got].Vector)+1e-12 }) {
				t.Fatalf("%v went to centroid %d of %v", v, got, centres)
			}
		}
	}
}

func TestCentroidWithNoDocumentsStays(t *testing.T) {
	c := centroid{tfidf.Vector{Terms: []int32{3}, Weights: []float64{1}}, 7, true}
	if next := c.movedTo(new(adder).take(7).direction()); next.Moved || next.Cluster != 7 || dot(next.Vector, c.Vector) != 1 {
		t.Errorf("%v became %v", c, next)
	}
}

// Many similarities are equal, so there is no one right tree. But replayed in order, every
// merge must join a most similar pair, by the definition of the linkage.
func TestChainMergesTheMostSimilarAmongTies(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for name, link := range linkages {
		for n := 1; n <= 24; n++ {
			given, used := make(triangle, n), make(triangle, n)
			alive := map[int][]int{}
			for i := range n {
				for range i {
					given[i] = append(given[i], float32(random.IntN(4))/4)
				}
				used[i], alive[i] = slices.Clone(given[i]), []int{i}
			}
			merges, _ := agglomerate(t.Context(), used, link)
			if k := 1 + random.IntN(n); int(slices.Max(cutTree(merges, k))) != k-1 {
				t.Fatalf("%s: %d documents did not give %d clusters", name, n, k)
			}
			for _, m := range merges {
				best := 0.0
				for a := range alive {
					for b := range alive {
						if a < b {
							best = max(best, between(given, name, alive[a], alive[b]))
						}
					}
				}
				if got := between(given, name, alive[m.first], alive[m.last]); math.Abs(got-best) > 1e-6 {
					t.Fatalf("%s, %d documents: merged at %v, when %v was possible", name, n, got, best)
				}
				alive[m.last] = append(alive[m.last], alive[m.first]...)
				delete(alive, m.first)
			}
		}
	}
}

func between(similarities triangle, linkage string, a, b []int) float64 {
	var pairs []float64
	var total float64
	for _, i := range a {
		for _, j := range b {
			pairs, total = append(pairs, float64(similarities.at(i, j))), total+float64(similarities.at(i, j))
		}
	}
	switch linkage {
	case "single":
		return slices.Max(pairs)
	case "complete":
		return slices.Min(pairs)
	}
	return total / float64(len(pairs))
}
