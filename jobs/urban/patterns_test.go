package urban

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// subsequences returns every choice of 1 to maxLength items, each once.
func subsequences(items []int32, maxLength int) map[string]bool {
	all := map[string]bool{}
	for mask := 1; mask < 1<<len(items); mask++ {
		var chosen []int32
		for i, item := range items {
			if mask>>i&1 == 1 {
				chosen = append(chosen, item)
			}
		}
		if len(chosen) <= maxLength {
			all[fmt.Sprint(chosen)] = true
		}
	}
	return all
}

func TestMinersAgainstNaiveCode(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		m, minCount, maxLength := []miner{sets, sequences}[seed%2], 1+random.Int64N(8), 1+random.IntN(7)
		want, byItem := map[string]int64{}, map[int32][]projection{}
		for range 30 {
			route, count := make([]int32, random.IntN(8)), 1+random.Int64N(3)
			for i := range route {
				route[i] = random.Int32N(6)
			}
			m.project(route, func(item int32, others []int32) { byItem[item] = append(byItem[item], projection{item, others, count}) })
			if !m.ordered {
				route = slices.Compact(slices.Sorted(slices.Values(route)))
			}
			for found := range subsequences(route, maxLength) {
				want[found] += count
			}
		}
		maps.DeleteFunc(want, func(_ string, count int64) bool { return count < minCount })
		got := map[string]int64{}
		for item, projections := range byItem {
			m.mine(item, withCounts(slices.Values(projections)), minCount, maxLength, func(items []int32, count int64) {
				if !m.ordered {
					items = slices.Sorted(slices.Values(items))
				}
				got[fmt.Sprint(items)] += count
			})
		}
		if !maps.Equal(got, want) {
			t.Fatalf("seed %d: %s gives %v, want %v", seed, m.name, got, want)
		}
	}
}
