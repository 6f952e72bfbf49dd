package textcluster

import (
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
	dense    []float64 // for each of those, its weight in every centroid
	lengths  []float64 // of each centroid in them
	rare     index
	products []float64
	rivals   []int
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
		s.lengths[cluster] = common.Length()
		for i, term := range common.Terms {
			s.dense[int(term)*k+cluster] = common.Weights[i]
		}
	}
	s.rare = newIndex(vectors)
	return s
}

func (s *search) cut(v tfidf.Vector) (common, rare tfidf.Vector) {
	at, _ := slices.BinarySearch(v.Terms, s.common)
	return tfidf.Vector{Terms: v.Terms[:at], Weights: v.Weights[:at]}, tfidf.Vector{Terms: v.Terms[at:], Weights: v.Weights[at:]}
}

// nearest gives the first of equally near centroids.
func (s *search) nearest(v tfidf.Vector) int32 {
	common, rare := s.cut(v)
	s.rare.dots(rare, s.products)
	// The best by rare terms is likely to win, and so rules out most others.
	toBeat := s.cosine(common, firstGreatest(s.products)) - slack
	commonLength, lengths, rivals := common.Length(), s.lengths[:len(s.products)], s.rivals[:0]
	for cluster, product := range s.products {
		if product+commonLength*lengths[cluster] >= toBeat {
			rivals = append(rivals, cluster)
		}
	}
	if s.rivals = rivals; len(rivals) > len(s.products)/8 { // as with short q-grams, which are all common
		s.addCommon(common)
		return int32(firstGreatest(s.products))
	}
	best, greatest := 0, -1.0
	for _, cluster := range rivals {
		if cosine := s.cosine(common, cluster); cosine > greatest {
			best, greatest = cluster, cosine
		}
	}
	return int32(best)
}

func firstGreatest(products []float64) (at int) {
	var greatest float64
	for i, product := range products {
		if product > greatest {
			at, greatest = i, product
		}
	}
	return at
}

// cosine completes one centroid's product with the common terms.
func (s *search) cosine(common tfidf.Vector, cluster int) float64 {
	product, k := s.products[cluster], len(s.products)
	for i, term := range common.Terms {
		product += common.Weights[i] * s.dense[int(term)*k+cluster]
	}
	return product
}

// addCommon completes all the products, with four terms to a pass over them.
func (s *search) addCommon(common tfidf.Vector) {
	products, terms, weights := s.products, common.Terms, common.Weights
	row := func(term int32) []float64 { return s.dense[int(term)*len(products):][:len(products)] }
	for ; len(terms) >= 4; terms, weights = terms[4:], weights[4:] {
		a, b, c, d := row(terms[0]), row(terms[1]), row(terms[2]), row(terms[3])
		wa, wb, wc, wd := weights[0], weights[1], weights[2], weights[3]
		for i := range products {
			products[i] += wa*a[i] + wb*b[i] + (wc*c[i] + wd*d[i])
		}
	}
	for t, term := range terms {
		for i, weight := range row(term) {
			products[i] += weights[t] * weight
		}
	}
}
