package report

import (
	"fmt"
	"slices"
)

// addSystems sets experiments side by side wherever several did the workload with the same parameters.
func addSystems(d *document, cells []*cell) {
	d.section("Systems side by side")
	t := cellTable("Median time of each experiment, and as a multiple of the fastest with the same parameters.", "System", "Median (s)", "Against the fastest")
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
			t.add(c.row(c.system, c.seconds.middle(), ratio)...)
		}
	}
	d.addFigure(figure{
		title: "Systems side by side: " + cells[0].workload, barLabel: timeLabel, notes: []string{whiskerNote},
		bars: barsOf(compared, cells, func(c *cell) spread { return c.seconds }),
	})
	d.addTable(t)
}

func (c *cell) conditions() string { return joinWords(", ", c.setting, c.shape()) }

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
