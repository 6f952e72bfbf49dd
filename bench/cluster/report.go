package main

import (
	"slices"
	"time"

	"github.com/sluice-engine/sluice/bench/internal/figures"
	"github.com/sluice-engine/sluice/internal/stats"
)

// report is the rows of the table of targets, and any further tables as text.
type report struct {
	targets [][]string
	further string
}

func (r *report) String() string {
	return figures.Table(r.targets, "Measurement", "Median", "Spread", "Target") + r.further
}

func (r *report) addTimes(what string, times []time.Duration, under time.Duration) {
	r.targets = append(r.targets, row(what, times, figures.Seconds, figures.Verdict("under "+under.String(), stats.Median(times) < under)))
}

func row[T ~int64 | ~float64](what string, samples []T, spell func(T) string, target string) []string {
	return []string{what, spell(stats.Median(samples)), spread(samples, spell), target}
}

func spread[T ~int64 | ~float64](samples []T, spell func(T) string) string {
	return spell(slices.Min(samples)) + " to " + spell(slices.Max(samples))
}
