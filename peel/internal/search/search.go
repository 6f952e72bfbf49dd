// Package search looks for the best trade-offs in a grid of settings that are dear to try.
//
// It is NSGA-II in its steady-state form: each result joins the population before
// the next setting is bred, so that even a few trials learn from one another.
package search

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// Trial is a setting and what came of it.
type Trial struct {
	// Choice has an index into each parameter's ordered values.
	Choice []int
	// Objectives are all to be minimised. They are nil if the setting failed, and a NaN counts as a failure too.
	Objectives []float64
}

func (t Trial) failed() bool {
	return len(t.Objectives) == 0 || slices.ContainsFunc(t.Objectives, math.IsNaN)
}

// Run searches a grid with sizes[i] values of parameter i, until it has called try
// budget times or no choice is left. It tries no choice twice, none that is known,
// and one that is a step from a failure only when there is no other.
//
// Nil objectives from try are a failed setting, and an error ends the search. Run
// returns the known trials and then the new ones, even with an error. The same
// arguments and results give the same order.
func Run(ctx context.Context, sizes []int, budget int, seed uint64, known []Trial, try func(choice []int) (objectives []float64, err error)) ([]Trial, error) {
	trials := slices.Clone(known)
	if slices.ContainsFunc(sizes, func(size int) bool { return size < 1 }) {
		return trials, fmt.Errorf("every parameter needs a value, and the grid has %v", sizes)
	}
	s := searcher{grid: newGrid(sizes), random: rand.New(rand.NewPCG(seed, 0))}
	for _, trial := range known {
		if err := s.admit(trial); err != nil {
			return trials, err
		}
	}
	size := populationSize(budget)
	s.population = fittest(s.population, size)
	s.founders = s.spread(size - len(s.population))
	for range budget {
		choice, found := s.next()
		if !found {
			break
		}
		if err := ctx.Err(); err != nil {
			return trials, err
		}
		objectives, err := try(slices.Clone(choice))
		if err != nil {
			return trials, err
		}
		trial := Trial{choice, slices.Clone(objectives)}
		if err := s.admit(trial); err != nil {
			return trials, err
		}
		trials = append(trials, trial)
		s.population = fittest(s.population, size)
	}
	return trials, nil
}

// populationSize leaves most of a budget for breeding.
func populationSize(budget int) int { return min(max(budget/5, 3), 32) }

type searcher struct {
	grid   grid
	random *rand.Rand
	// founders are tried before any choice is bred.
	founders [][]int
	// population is best first whenever a choice is bred.
	population []Trial
}

func (s *searcher) admit(trial Trial) error {
	switch {
	case !s.grid.holds(trial.Choice):
		return fmt.Errorf("the choice %v is outside the grid %v", trial.Choice, s.grid.sizes)
	case trial.failed():
		s.grid.markFailed(trial.Choice)
	case len(s.population) > 0 && len(trial.Objectives) != len(s.population[0].Objectives):
		return fmt.Errorf("the choice %v has %d objectives, and others have %d", trial.Choice, len(trial.Objectives), len(s.population[0].Objectives))
	default:
		s.grid.markTried(trial.Choice)
		s.population = append(s.population, trial)
	}
	return nil
}

// attempts is how often one way of finding an open choice is used before the next.
const attempts = 64

func (s *searcher) next() (choice []int, found bool) {
	for len(s.founders) > 0 {
		if choice, s.founders = s.founders[0], s.founders[1:]; s.grid.standingOf(choice) == open {
			return choice, true
		}
	}
	for _, propose := range []func() []int{s.breed, s.anyChoice} {
		for range attempts {
			if choice = propose(); s.grid.standingOf(choice) == open {
				return choice, true
			}
		}
	}
	if choice, found = s.grid.firstFrom(choice, open); found {
		return choice, true
	}
	return s.grid.firstFrom(s.breed(), nearFailure)
}
