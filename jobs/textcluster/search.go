package textcluster

import (
	"math"
	"slices"

	"github.com/sluice-engine/sluice/jobs/internal/tfidf"
)

// A search finds the centroid of greatest cosine.
//
// The commonest terms, which have the lowest numbers, would take most of the time and carry
// little of the weight. So only the rare terms are multiplied with every centroid, through an
// index. The common ones add at most the product of the two vectors' lengths in them, and are
// multiplied only where that could win.
type search struct {
	common   int32     // how many terms are
	dense    []float64 // each centroid's weights of those
	lengths  []float64 // and their length
	rare     index
	products []float64
}

// slack is more than rounding can take from a bound.
const slack = 1e-9

func newSearch(centres []centroid) *search {
	k := len(centres)
	vectors := make([]tfidf.Vector, k)
	for _, c := range centres {
		vectors[c.Cluster] = c.Vector
	}
	s := &search{lengths: make([]float64, k), products: make([]float64, k)}
	for _, count := range termCounts(vectors) {
		if count > k/4 {
			s.common++
		}
	}
	s.dense = make([]float64, k*int(s.common))
	for cluster, v := range vectors {
		var common tfidf.Vector
		common, vectors[cluster] = s.cut(v)
		s.lengths[cluster] = length(common)
		for i, term := range common.Terms {
			s.dense[cluster*int(s.common)+int(term)] = common.Weights[i]
		}
	}
	s.rare = newIndex(vectors)
	return s
}

func (s *search) cut(v tfidf.Vector) (common, rare tfidf.Vector) {
	at, _ := slices.BinarySearch(v.Terms, s.common)
	return tfidf.Vector{Terms: v.Terms[:at], Weights: v.Weights[:at]}, tfidf.Vector{Terms: v.Terms[at:], Weights: v.Weights[at:]}
}

func length(v tfidf.Vector) float64 {
	var squares float64
	for _, weight := range v.Weights {
		squares += weight * weight
	}
	return math.Sqrt(squares)
}

// nearest gives the first of equally near centroids.
func (s *search) nearest(v tfidf.Vector) int32 {
	common, rare := s.cut(v)
	s.rare.dots(rare, s.products)
	// The best by rare terms is likely to win, and so rules out most others.
	best, greatest := 0, 0.0
	for cluster, product := range s.products {
		if product > greatest {
			best, greatest = cluster, product
		}
	}
	greatest = s.cosine(common, best)
	commonLength, lengths := length(common), s.lengths[:len(s.products)]
	for cluster, product := range s.products {
		if product+commonLength*lengths[cluster] < greatest-slack || cluster == best {
			continue
		}
		if cosine := s.cosine(common, cluster); cosine > greatest || cosine == greatest && cluster < best {
			best, greatest = cluster, cosine
		}
	}
	return int32(best)
}

// cosine completes a centroid's product with the common terms.
func (s *search) cosine(common tfidf.Vector, cluster int) float64 {
	product, dense, weights := s.products[cluster], s.dense[cluster*int(s.common):], common.Weights[:len(common.Terms)]
	for i, term := range common.Terms {
		product += weights[i] * dense[term]
	}
	return product
}
