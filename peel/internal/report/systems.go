package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

// addSystems sets experiments side by side wherever several did the workload with the same parameters.
func addSystems(d *document, cells []*cell) {
	d.section("Systems side by side")
	t := cellTable("Median time of each experiment, and as a multiple of the fastest with the same parameters.",
		"System", "Median (s)", "Against the fastest", "Without start-up (s)", "CPU time (s)", "Peak memory (MiB)")
	var compared []*cell
	for _, rivals := range groupBy(slices.SortedStableFunc(slices.Values(cells), compareCells), (*cell).conditions) {
		times := collect(filter(rivals, (*cell).measured), func(c *cell) float64 { return c.seconds.median })
		if len(rivals) < 2 || len(times) == 0 {
			continue
		}
		compared = append(compared, rivals...)
		for _, c := range rivals {
			ratio := ""
			if fastest := slices.Min(times); c.measured() && fastest > 0 {
				ratio = fmt.Sprintf("%.2f", c.seconds.median/fastest)
			}
			t.add(c.row(c.system, c.seconds.middle(), ratio, c.spreadOf(ownSeconds).middle(), c.spreadOf(cpuSeconds).middle(), c.spreadOf(peakMebibytes).middle())...)
		}
	}
	d.addFigure(figure{
		title: "Systems side by side: " + cells[0].workload, barLabel: timeLabel, notes: []string{whiskerNote},
		bars: barsOf(compared, cells, func(c *cell) spread { return c.seconds }),
	})
	d.addTable(t)
}

func ownSeconds(r results.Run) float64    { return r.OwnSeconds }
func cpuSeconds(r results.Run) float64    { return r.CPUSeconds }
func peakMebibytes(r results.Run) float64 { return r.PeakMemory / (1 << 20) }

// spreadOf is over the runs that have the figure.
func (c *cell) spreadOf(figure func(results.Run) float64) spread {
	return spreadOf(filter(collect(c.runs, figure), func(value float64) bool { return value > 0 }))
}

// addOverview has a row for each comparison in a suite that has several.
func addOverview(d *document, cells []*cell) {
	t := &table{
		Caption:  "Each workload's first experiment against the fastest of the others with the same parameters, by their medians.",
		Headings: []string{"Workload", "Parameters", "System", "Fastest other", "Times as fast", "Times as fast without start-up", "Share of its memory"},
	}
	var all [3][]float64
	for _, rivals := range groupBy(cells, func(c *cell) string { return c.workload + "\x00" + c.conditions() }) {
		first, others := rivals[0], filter(rivals[1:], (*cell).measured)
		if !first.measured() || len(others) == 0 {
			continue
		}
		best := slices.MinFunc(others, func(a, b *cell) int { return cmp.Compare(a.seconds.median, b.seconds.median) })
		row := []string{first.workload, first.conditions(), first.system, best.system, "", "", ""}
		for i, pair := range [][2]spread{
			{best.seconds, first.seconds}, {best.spreadOf(ownSeconds), first.spreadOf(ownSeconds)}, {first.spreadOf(peakMebibytes), best.spreadOf(peakMebibytes)},
		} {
			if pair[0].median > 0 && pair[1].median > 0 {
				ratio := pair[0].median / pair[1].median
				all[i], row[4+i] = append(all[i], ratio), number(ratio)
			}
		}
		t.add(row...)
	}
	if len(t.Rows) < 2 {
		return
	}
	means := []string{"geometric mean", "", "", "", "", "", ""}
	for i, ratios := range all {
		if len(ratios) == len(t.Rows) {
			means[4+i] = number(geometricMean(ratios))
		}
	}
	t.add(means...)
	d.chapter("Overview")
	d.addTable(t)
}

func (c *cell) conditions() string { return c.swept }

// barsOf puts rival experiments together, each in one colour throughout the workload. It is nil if no cell has a value.
func barsOf(cells, workload []*cell, value func(*cell) spread) []bar {
	if !slices.ContainsFunc(cells, func(c *cell) bool { return value(c).n > 0 }) {
		return nil
	}
	experiments := distinct(collect(workload, (*cell).experimentName))
	return collect(slices.SortedStableFunc(slices.Values(cells), compareCells), func(c *cell) bar {
		b := bar{name: c.nameAmong(workload), value: value(c), absent: "no figure", colour: nthStyle(slices.Index(experiments, c.experiment)).colour}
		if len(experiments) > 1 {
			b.group = c.conditions()
		}
		if !c.measured() && c.failures > 0 {
			b.absent = "failed"
		}
		return b
	})
}
