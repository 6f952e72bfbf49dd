package textcluster

import (
	"slices"

	"github.com/sluice-engine/sluice/jobs/internal/tfidf"
)

// An index lists for each term the vectors that have it, by rising position.
type index struct {
	starts    []int // by term, and one more
	positions []int32
	weights   []float64
}

func newIndex(vectors []tfidf.Vector) index {
	counts := termCounts(vectors)
	x := index{starts: make([]int, len(counts)+1)}
	for term, count := range counts {
		x.starts[term+1] = x.starts[term] + count
	}
	x.positions, x.weights = make([]int32, x.starts[len(counts)]), make([]float64, x.starts[len(counts)])
	next := slices.Clone(x.starts)
	for position, v := range vectors {
		for i, term := range v.Terms {
			x.positions[next[term]], x.weights[next[term]] = int32(position), v.Weights[i]
			next[term]++
		}
	}
	return x
}

// termCounts says how many vectors have each term, up to the last that any has.
func termCounts(vectors []tfidf.Vector) []int {
	terms := 0
	for _, v := range vectors {
		if len(v.Terms) > 0 {
			terms = max(terms, int(v.Terms[len(v.Terms)-1])+1)
		}
	}
	counts := make([]int, terms)
	for _, v := range vectors {
		for _, term := range v.Terms {
			counts[term]++
		}
	}
	return counts
}

// dots sets products to those of v with the first len(products) vectors.
func (x *index) dots(v tfidf.Vector, products []float64) {
	clear(products)
	for i, term := range v.Terms {
		if int(term)+1 >= len(x.starts) {
			break
		}
		start, end := x.starts[term], x.starts[term+1]
		addScaled(products, x.positions[start:end], x.weights[start:end], v.Weights[i])
	}
}

// addScaled stops at the first position beyond products. Inlined, it would run short of registers.
//
//go:noinline
func addScaled(products []float64, positions []int32, weights []float64, scale float64) {
	weights = weights[:len(positions)]
	for i, position := range positions {
		if uint(position) >= uint(len(products)) {
			return
		}
		products[uint(position)] += scale * weights[i]
	}
}
