package search

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func tradeOff(choice []int) ([]float64, error) {
	return []float64{float64(choice[0]), float64(choice[1] - choice[0])}, nil
}

func mustRun(t *testing.T, sizes []int, budget int, seed uint64, known []Trial, try func([]int) ([]float64, error)) []Trial {
	t.Helper()
	trials, err := Run(t.Context(), sizes, budget, seed, known, try)
	if err != nil {
		t.Fatal(err)
	}
	return trials
}

func TestEachChoiceIsTriedOnceWithinTheBudget(t *testing.T) {
	known := []Trial{{[]int{1, 1, 0}, []float64{1, 0}}, {[]int{3, 2, 0}, nil}}
	for budget, want := range map[int]int{-1: 0, 0: 0, 5: 5, 18: 18, 1000: 18} {
		calls := 0
		trials := mustRun(t, []int{5, 4, 1}, budget, 1, known, func(choice []int) ([]float64, error) {
			calls++
			defer clear(choice)
			return tradeOff(choice)
		})
		distinct := map[[3]int]bool{}
		for _, trial := range trials {
			distinct[[3]int(trial.Choice)] = true
		}
		if calls != want || len(trials) != 2+want || len(distinct) != 2+want || !reflect.DeepEqual(trials[:2], known) {
			t.Errorf("a budget of %d made %d calls: %v", budget, calls, trials)
		}
	}
}

func TestGridsOfExtremeSizes(t *testing.T) {
	constant := func([]int) ([]float64, error) { return []float64{1}, nil }
	if trials := mustRun(t, nil, 9, 1, nil, constant); len(trials) != 1 {
		t.Errorf("no parameters gave %v", trials)
	}
	if trials := mustRun(t, slices.Repeat([]int{1000}, 30), 9, 1, nil, constant); len(trials) != 9 {
		t.Errorf("a vast grid gave %v", trials)
	}
}

func TestTheSeedSettlesTheOrder(t *testing.T) {
	run := func(seed uint64) []Trial { return mustRun(t, []int{20, 20}, 30, seed, nil, tradeOff) }
	if first := run(1); !reflect.DeepEqual(first, run(1)) || reflect.DeepEqual(first, run(2)) {
		t.Error("the order does not follow the seed")
	}
}

func TestNeighboursOfFailuresComeLast(t *testing.T) {
	for seed := range uint64(20) {
		trials := mustRun(t, []int{6, 6}, 100, seed, nil, func(choice []int) ([]float64, error) {
			if choice[0]+choice[1] < int(seed) {
				return nil, nil
			}
			return tradeOff(choice)
		})
		if len(trials) != 36 {
			t.Fatalf("seed %d: %d trials", seed, len(trials))
		}
		nearFailureAt := func(now int, choice []int) bool {
			return slices.ContainsFunc(trials[:now], func(earlier Trial) bool {
				return earlier.Objectives == nil && math.Hypot(float64(earlier.Choice[0]-choice[0]), float64(earlier.Choice[1]-choice[1])) == 1
			})
		}
		for now, trial := range trials {
			if nearFailureAt(now, trial.Choice) && slices.ContainsFunc(trials[now:], func(later Trial) bool { return !nearFailureAt(now, later.Choice) }) {
				t.Fatalf("seed %d: %v came too soon in %v", seed, trial.Choice, trials)
			}
		}
	}
}

func TestAnErrorKeepsTheTrialsSoFar(t *testing.T) {
	broken := errors.New("broken")
	for _, cause := range []error{broken, context.Canceled} {
		ctx, cancel := context.WithCancel(t.Context())
		calls := 0
		trials, err := Run(ctx, []int{9, 9}, 20, 1, []Trial{{Choice: []int{0, 0}}}, func(choice []int) ([]float64, error) {
			if calls++; calls == 4 {
				return nil, broken
			}
			if calls == 3 && errors.Is(cause, context.Canceled) {
				cancel()
			}
			return tradeOff(choice)
		})
		cancel()
		if !errors.Is(err, cause) || len(trials) != 4 {
			t.Errorf("%v: got %v, %v", cause, trials, err)
		}
	}
}

func TestArgumentsThatDisagreeAreRefused(t *testing.T) {
	for name, c := range map[string]struct {
		sizes []int
		known Trial
	}{
		"no values":        {[]int{3, 0}, Trial{Choice: []int{0, 0}}},
		"outside the grid": {[]int{3, 3}, Trial{Choice: []int{0, 3}}},
		"a short choice":   {[]int{3, 3}, Trial{Choice: []int{0}}},
		"other objectives": {[]int{3, 3}, Trial{[]int{0, 0}, []float64{1, 2, 3}}},
	} {
		if trials, err := Run(t.Context(), c.sizes, 5, 1, []Trial{c.known}, tradeOff); err == nil || len(trials) != 1 {
			t.Errorf("%s: got %v, %v", name, trials, err)
		}
	}
}

// hypervolume is the area that the trials dominate below a corner.
func hypervolume(trials []Trial, corner [2]float64) (area float64) {
	ceiling := corner[1]
	for _, i := range Front(trials) {
		if x, y := trials[i].Objectives[0], trials[i].Objectives[1]; x < corner[0] && y < ceiling {
			area += (corner[0] - x) * (ceiling - y)
			ceiling = y
		}
	}
	return area
}

var problems = map[string]struct {
	sizes      []int
	corner     [2]float64
	objectives func(choice []int) []float64
}{
	"a concave front off the centre": {[]int{16, 10, 10, 10, 10}, [2]float64{1.1, 3}, func(choice []int) []float64 {
		x, distance := float64(choice[0])/15, 1.0
		for i, best := range []int{2, 7, 4, 8} {
			distance += math.Abs(float64(choice[i+1]-best)) / 5
		}
		return []float64{x, distance - x*x/distance}
	}},
	"time and cost of a cluster that can run out of memory": {[]int{16, 8, 8, 10}, [2]float64{200, 2000}, func(choice []int) []float64 {
		workers, slots, memory, batch := float64(choice[0]+1), float64(choice[1]+1), float64(choice[2]+1), float64(choice[3])
		if memory < slots/2 {
			return nil
		}
		seconds := 1000/(workers*slots)*(1+(batch-6)*(batch-6)/10) + 5 + workers
		return []float64{seconds, seconds * workers * (1 + slots/2 + memory/2)}
	}},
}

func TestItBeatsRandomSearch(t *testing.T) {
	const seeds = 20
	for name, problem := range problems {
		for _, budget := range []int{20, 60, 200} {
			var ours, theirs float64
			wins := 0
			for seed := range uint64(seeds) {
				bred := mustRun(t, problem.sizes, budget, seed, nil, func(choice []int) ([]float64, error) { return problem.objectives(choice), nil })
				var drawn []Trial
				for s := (searcher{grid: newGrid(problem.sizes), random: rand.New(rand.NewPCG(seed, 1))}); len(drawn) < budget; {
					if choice := s.anyChoice(); s.grid.standingOf(choice) == open {
						s.grid.markTried(choice)
						drawn = append(drawn, Trial{choice, problem.objectives(choice)})
					}
				}
				a, b := hypervolume(bred, problem.corner), hypervolume(drawn, problem.corner)
				if ours, theirs = ours+a, theirs+b; a > b {
					wins++
				}
			}
			t.Logf("%s, %d trials: %.3f times the hypervolume, and more for %d of %d seeds", name, budget, ours/theirs, wins, seeds)
			if ours <= theirs || budget >= 60 && wins < seeds*3/4 {
				t.Errorf("%s: %d trials do not beat random search", name, budget)
			}
		}
	}
}
