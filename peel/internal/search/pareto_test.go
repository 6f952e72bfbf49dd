package search

import (
	"math"
	"reflect"
	"slices"
	"testing"
)

func trialsOf(objectives ...[]float64) (trials []Trial) {
	for i, values := range objectives {
		trials = append(trials, Trial{[]int{i}, values})
	}
	return trials
}

func TestSortingIntoFronts(t *testing.T) {
	trials := trialsOf([][]float64{{4, 1}, {3, 4}, {1, 5}, nil, {2, 3}, {5, 5}, {2, 3}, {4, 2}, {0, math.NaN()}}...)
	if got, want := sortIntoFronts(trials), [][]int{{2, 4, 6, 0}, {1, 7}, {5}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got, want := Front(trials), []int{2, 4, 6, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := Front(trialsOf(nil, nil)); got != nil {
		t.Errorf("failures have the front %v", got)
	}
}

func TestCrowding(t *testing.T) {
	end := math.Inf(1)
	for name, c := range map[string]struct {
		objectives [][]float64
		want       []float64
	}{
		"two objectives":     {[][]float64{{0, 16}, {1, 8}, {4, 4}, {8, 0}}, []float64{end, 4.0/8 + 12.0/16, 7.0/8 + 8.0/16, end}},
		"one never changes":  {[][]float64{{7, 1, 1}, {7, 0, 2}, {7, 2, 0}}, []float64{2, end, end}},
		"one has no maximum": {[][]float64{{0, end}, {1, 5}, {2, 0}}, []float64{end, 1, end}},
	} {
		if got := crowding(trialsOf(c.objectives...), []int{0, 1, 2, 3}[:len(c.want)]); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestTheFittestAreByFrontAndThenByRoom(t *testing.T) {
	trials := trialsOf([][]float64{{9, 17}, {0, 16}, {1, 8}, {4, 4}, {8, 0}}...)
	for n, want := range map[int][]int{3: {1, 4, 3}, 9: {1, 4, 3, 2, 0}} {
		var got []int
		for _, trial := range fittest(trials, n) {
			got = append(got, trial.Choice[0])
		}
		if !slices.Equal(got, want) {
			t.Errorf("the best %d are %v, want %v", n, got, want)
		}
	}
}
