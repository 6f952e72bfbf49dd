package main

import (
	"strings"
	"testing"
	"time"
)

func TestNexmarkNamesAllQueries(t *testing.T) {
	for list, want := range map[string]int{"nexmark": 9, "sort, nexmark": 10, "nexmark-q3": 1} {
		if picked, err := pick(workloads, expandNexmark(list)); err != nil || len(picked) != want {
			t.Errorf("%q picks %v, %v; want %d", list, picked, err, want)
		}
	}
}

func TestNexmarkReport(t *testing.T) {
	// Sluice takes 2 s. Flink takes first for q0, and rest for the others.
	results := func(first, rest time.Duration) (all []result) {
		took := func(s system, seconds time.Duration) timing {
			return timing{s, []measurement{{Whole: seconds * time.Second, Job: (seconds - 1) * time.Second}}}
		}
		for _, w := range nexmarkQueries() {
			all, first = append(all, result{w, []timing{took(sluice{}, 2), took(peer("flink"), first)}}), rest
		}
		return all
	}
	for _, test := range []struct {
		results []result
		scale   float64
		want    string
	}{
		{results(4, 16), 1, "| nexmark-q0 | flink | 12.50 | 16.67 |\n"},
		{results(4, 16), 1, "| geometric mean | 6.9 | 12.5 | 5 with no query under 2, met |\n"},
		{results(3, 16), 1, "| geometric mean | 6.6 | 12.0 | 5 with no query under 2, **missed** |\n"},
		{results(8, 8), 1, "| geometric mean | 4.0 | 7.0 | 5 with no query under 2, **missed** |\n"},
		{results(8, 8)[:8], 1, "| geometric mean | 4.0 | 7.0 | none |\n"},
		{results(8, 8), 0.1, "| geometric mean | 4.0 | 7.0 | none |\n"},
		{results(8, 8), 0.1, "| nexmark-q8 | sluice | 2.50 | 5.00 |\n"},
	} {
		if text := nexmarkReport(test.results, test.scale); !strings.Contains(text, test.want) {
			t.Errorf("no %q in\n%s", test.want, text)
		}
	}
}
