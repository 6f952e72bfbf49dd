package search

import "slices"

const (
	crossoverRate = 0.9
	// meanStep is the share of a parameter's values that a mutation goes beyond the neighbouring one, on average.
	meanStep = 0.15
)

func (s *searcher) anyChoice() []int {
	choice := make([]int, len(s.grid.sizes))
	for parameter, size := range s.grid.sizes {
		choice[parameter] = s.random.IntN(size)
	}
	return choice
}

// spread returns a Latin hypercube: n choices that cover each parameter's values evenly.
func (s *searcher) spread(n int) [][]int {
	choices := make([][]int, n)
	for _, size := range s.grid.sizes {
		for i, stratum := range s.random.Perm(n) {
			share := (float64(stratum) + s.random.Float64()) / float64(n)
			choices[i] = append(choices[i], min(int(share*float64(size)), size-1))
		}
	}
	return choices
}

// breed returns a child of the population, which may have been tried already.
func (s *searcher) breed() []int {
	if len(s.population) == 0 {
		return s.anyChoice()
	}
	child := slices.Clone(s.tournament())
	if s.random.Float64() < crossoverRate {
		for parameter, index := range s.tournament() {
			if s.random.IntN(2) == 0 {
				child[parameter] = index
			}
		}
	}
	for parameter, size := range s.grid.sizes {
		if s.random.IntN(len(child)) == 0 {
			child[parameter] = s.mutate(child[parameter], size)
		}
	}
	return child
}

// tournament returns the choice of the better of two members.
func (s *searcher) tournament() []int {
	n := len(s.population)
	return s.population[min(s.random.IntN(n), s.random.IntN(n))].Choice
}

// mutate returns another of size indices, if there is one, and most often a near one.
func (s *searcher) mutate(index, size int) int {
	step := 1 + int(s.random.ExpFloat64()*meanStep*float64(size))
	if index == size-1 || index > 0 && s.random.IntN(2) == 0 {
		return max(index-step, 0)
	}
	return min(index+step, size-1)
}
