package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/bench/internal/figures"
)

// Sluice's targets, in times Flink's events a second.
const nexmarkMeanTarget, nexmarkQueryTarget = 5, 2

func nexmark(query string, keyColumns int) workload {
	job := "nexmark --query " + query
	return workload{
		name: "nexmark-" + query, generates: true, rows: 50_000_000, warmUpRows: 1_000_000,
		jobs: map[string]string{"sluice": "--mode streaming " + checkpoints + " " + job, "flink": job + " " + checkpoints},
		jvm:  map[string]string{"flink": "-Xms2g -Xmx2g"}, keyColumns: keyColumns, target: nexmarkQueryTarget,
	}
}

func (w workload) isNexmark() bool { return strings.HasPrefix(w.name, "nexmark-") }

func nexmarkQueries() []workload {
	return slices.DeleteFunc(slices.Clone(workloads), func(w workload) bool { return !w.isNexmark() })
}

// expandNexmark puts all the queries in place of "nexmark" in a comma-separated list.
func expandNexmark(list string) string {
	names := strings.Split(list, ",")
	for i, name := range names {
		if strings.TrimSpace(name) == "nexmark" {
			names[i] = joinNames(nexmarkQueries())
		}
	}
	return strings.Join(names, ",")
}

// events is how many a timed run generates.
func (w workload) events(scale float64) int64 {
	return max(int64(float64(w.rows)*scale), minScaledRows)
}

// warmUpAnswers checks the warm-ups alone, since the timed runs discard their rows.
type warmUpAnswers struct{ first firstAnswers }

func (a warmUpAnswers) run(ctx context.Context, t trial, s system) (measurement, error) {
	if t.warmUp {
		return a.first.check(ctx, t, s)
	}
	return t.measure(ctx, s, "")
}

// nexmarkReport gives each system's rates, and the ratios where both ran. Their
// mean is judged only for all the queries at full size.
func nexmarkReport(results []result, scale float64) string {
	var rates, ratios [][]string
	whole, job, least := 1.0, 1.0, math.Inf(1)
	for _, r := range results {
		if !r.isNexmark() {
			continue
		}
		rate := func(d time.Duration) string { return fmt.Sprintf("%.2f", float64(r.events(scale))/d.Seconds()/1e6) }
		for _, t := range r.timings {
			rates = append(rates, []string{r.name, t.system.String(), rate(t.median().Whole), rate(t.median().Job)})
		}
		if len(r.timings) == 2 {
			ours, theirs := r.timings[0].median(), r.timings[1].median()
			byWhole, byJob := float64(theirs.Whole)/float64(ours.Whole), float64(theirs.Job)/float64(ours.Job)
			whole, job, least = whole*byWhole, job*byJob, min(least, byWhole)
			ratios = append(ratios, ratioRow(r.name, byWhole, byJob, ""))
		}
	}
	if n := len(ratios); n > 0 {
		whole, job = math.Pow(whole, 1/float64(n)), math.Pow(job, 1/float64(n))
		target := "none"
		if scale == 1 && n == len(nexmarkQueries()) {
			target = fmt.Sprintf("%d with no query under %d", nexmarkMeanTarget, nexmarkQueryTarget)
			target = figures.Verdict(target, whole >= nexmarkMeanTarget && least >= nexmarkQueryTarget)
		}
		ratios = append(ratios, ratioRow("geometric mean", whole, job, target))
	}
	return figures.Table(rates, "Workload", "System", "Million events a second", "Without start-up") +
		figures.Table(ratios, "Workload", "Times Flink's events a second", "Without start-up", "Target")
}

func ratioRow(name string, whole, job float64, target string) []string {
	return []string{name, fmt.Sprintf("%.1f", whole), fmt.Sprintf("%.1f", job), target}
}
