package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/bench/internal/figures"
	"github.com/sluice-engine/sluice/internal/stats"
)

// A result is what the systems that ran a workload measured.
type result struct {
	workload
	timings []timing
}

type timing struct {
	system system
	runs   []measurement
}

// median takes the median of each quantity by itself.
func (t timing) median() measurement {
	return measurement{
		Whole:     medianOf(t.runs, func(m measurement) time.Duration { return m.Whole }),
		Job:       medianOf(t.runs, func(m measurement) time.Duration { return m.Job }),
		CPU:       medianOf(t.runs, func(m measurement) time.Duration { return m.CPU }),
		PeakBytes: medianOf(t.runs, func(m measurement) int64 { return m.PeakBytes }),
	}
}

func medianOf[T ~int64](runs []measurement, quantity func(measurement) T) T {
	var values []T
	for _, m := range runs {
		values = append(values, quantity(m))
	}
	return stats.Median(values)
}

func byWholeTime(a, b measurement) int { return cmp.Compare(a.Whole, b.Whole) }

func report(results []result, chosen settings, environment []string) string {
	var times, ratios [][]string
	for _, r := range results {
		for _, t := range r.timings {
			m := t.median()
			spread := figures.Seconds(slices.MinFunc(t.runs, byWholeTime).Whole) + " to " + figures.Seconds(slices.MaxFunc(t.runs, byWholeTime).Whole)
			times = append(times, []string{r.name, t.system.String(), figures.Seconds(m.Whole), spread, figures.Seconds(m.Job), figures.Seconds(m.CPU), figures.Mebibytes(m.PeakBytes)})
		}
		if len(r.timings) > 1 && r.timings[0].system == (sluice{}) {
			ratios = append(ratios, r.ratios(chosen.scale == 1))
		}
	}
	return figures.Table(times, "Workload", "System", "Whole process", "Spread", "Without start-up", "CPU time", "Peak memory") +
		figures.Table(ratios, "Workload", "Best peer", "Times faster", "Target", "Times faster without start-up", "Share of its memory") +
		nexmarkReport(results, chosen.scale) +
		fmt.Sprintf("- Medians of %d after a warm-up, at scale %v\n- %s\n", chosen.repetitions, chosen.scale, strings.Join(environment, "\n- "))
}

// ratios compares Sluice, which is first, with the peer whose whole process is
// fastest. Targets hold at full size only.
func (r result) ratios(fullSize bool) []string {
	best := slices.MinFunc(r.timings[1:], func(a, b timing) int { return byWholeTime(a.median(), b.median()) })
	ours, theirs := r.timings[0].median(), best.median()
	faster := float64(theirs.Whole) / float64(ours.Whole)
	target := "none"
	if r.target > 0 && fullSize {
		target = figures.Verdict(fmt.Sprint(r.target), faster >= r.target)
	}
	return []string{
		r.name, best.system.String(), fmt.Sprintf("%.1f", faster), target,
		fmt.Sprintf("%.1f", float64(theirs.Job)/float64(ours.Job)),
		fmt.Sprintf("%.2f", float64(ours.PeakBytes)/float64(theirs.PeakBytes)),
	}
}
