package search

import (
	"cmp"
	"math"
	"slices"
)

// Front returns the indices of the trials that no other dominates, in order of
// the first objective. Failed trials are never among them.
func Front(trials []Trial) []int {
	fronts := sortIntoFronts(trials)
	if len(fronts) == 0 {
		return nil
	}
	return fronts[0]
}

// dominates reports whether a is nowhere worse than b, and somewhere better.
func dominates(a, b []float64) (better bool) {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if a[i] > b[i] {
			return false
		}
		better = better || a[i] < b[i]
	}
	return better
}

// sortIntoFronts groups the indices of the trials that did not fail. A trial is
// dominated only by those of earlier fronts, and each front is in order of objectives.
func sortIntoFronts(trials []Trial) (fronts [][]int) {
	var order []int
	for i, trial := range trials {
		if !trial.failed() {
			order = append(order, i)
		}
	}
	// In this order a trial comes after all that dominate it, so one pass places each.
	slices.SortStableFunc(order, func(a, b int) int { return slices.Compare(trials[a].Objectives, trials[b].Objectives) })
	for _, i := range order {
		beats := func(other int) bool { return dominates(trials[other].Objectives, trials[i].Objectives) }
		rank := slices.IndexFunc(fronts, func(front []int) bool { return !slices.ContainsFunc(front, beats) })
		if rank < 0 {
			rank, fronts = len(fronts), append(fronts, nil)
		}
		fronts[rank] = append(fronts[rank], i)
	}
	return fronts
}

// crowding returns, for each of a front's trials, the gaps between its two
// neighbours as shares of each objective's range, summed. The ends get infinity.
func crowding(trials []Trial, front []int) []float64 {
	distances := make([]float64, len(front))
	order := make([]int, len(front))
	for i := range order {
		order[i] = i
	}
	last := len(front) - 1
	for objective := range trials[front[0]].Objectives {
		value := func(member int) float64 { return trials[front[member]].Objectives[objective] }
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(value(a), value(b)) })
		span := value(order[last]) - value(order[0])
		if !(span > 0) {
			continue // an objective that is the same for all has no ends
		}
		distances[order[0]], distances[order[last]] = math.Inf(1), math.Inf(1)
		for i := 1; i < last && !math.IsInf(span, 1); i++ {
			distances[order[i]] += (value(order[i+1]) - value(order[i-1])) / span
		}
	}
	return distances
}

// fittest returns up to n trials, best first: by front, and in a front the least crowded.
func fittest(trials []Trial, n int) (best []Trial) {
	for _, front := range sortIntoFronts(trials) {
		distance := make(map[int]float64, len(front))
		for member, d := range crowding(trials, front) {
			distance[front[member]] = d
		}
		slices.SortStableFunc(front, func(a, b int) int { return cmp.Compare(distance[b], distance[a]) })
		for _, i := range front {
			if best = append(best, trials[i]); len(best) == n {
				return best
			}
		}
	}
	return best
}
