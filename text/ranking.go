package text

import (
	"cmp"
	"slices"
)

// A ranking gathers the best n matches. It sorts them only when it has twice as
// many, so that a large n costs little more for each than a small one.
type ranking struct {
	n       int
	matches []Match
	bar     Match // what does not beat this is not among the best
}

func compareMatches(a, b Match) int {
	return cmp.Or(cmp.Compare(a.Distance, b.Distance), cmp.Compare(a.Index, b.Index))
}

func (r *ranking) offer(m Match) {
	if compareMatches(m, r.bar) >= 0 {
		return
	}
	if r.matches = append(r.matches, m); len(r.matches)/2 >= r.n {
		r.settle()
	}
}

// settle leaves the best n matches, in order, once there are so many.
func (r *ranking) settle() {
	if len(r.matches) >= r.n {
		slices.SortFunc(r.matches, compareMatches)
		r.matches, r.bar = r.matches[:r.n], r.matches[r.n-1]
	}
}
