package report

import (
	"fmt"
	"slices"
)

const scalingNote = "Speed-up is against the smallest size that was measured, and efficiency is speed-up as a share of the ideal."

func addScaling(d *document, cells []*cell) {
	d.section("Speed-up and efficiency")
	dimensions := []dimension{byWorkers, bySlots, byBoth}
	t := cellTable(scalingNote + " A baseline other than 1 is in brackets.")
	for _, m := range dimensions {
		t.Headings = append(t.Headings, "Speed-up by "+m.name, "Efficiency by "+m.name)
	}
	for _, family := range groupBy(cells, (*cell).family) {
		family = filter(family, (*cell).sized)
		for _, m := range dimensions {
			if m.applies(family) {
				d.addFigure(scalingFigure(m, family, cells))
			}
		}
		for _, c := range family {
			var columns []string
			for _, m := range dimensions {
				columns = append(columns, scalingColumns(m, c, family)...)
			}
			if joinWords("", columns...) != "" {
				t.add(c.row(columns...)...)
			}
		}
	}
	d.addTable(t)
}

// applies is false for scaling by both where it would repeat one of the others.
func (m dimension) applies(family []*cell) bool {
	family = scalable(family)
	return !m.oneBaseline || varies(family, (*cell).workerCount) && varies(family, (*cell).slotCount)
}

func scalingColumns(m dimension, c *cell, family []*cell) []string {
	base := m.baseline(c, family)
	if base == nil || !m.applies(family) {
		return []string{"", ""}
	}
	speedUp := fmt.Sprintf("%.2f", m.speedUp(c, family).median)
	if m.size(base) != 1 {
		speedUp += fmt.Sprintf(" (%d)", m.size(base))
	}
	return []string{speedUp, percent(m.efficiency(c, family).median)}
}

func scalingFigure(m dimension, family, workload []*cell) figure {
	family = filter(family, func(c *cell) bool { return m.size(c) > 0 })
	speedUps := m.series(family, workload, func(c *cell) spread { return m.speedUp(c, family) })
	if len(speedUps) == 0 {
		return figure{}
	}
	efficiencies := m.series(family, workload, func(c *cell) spread { return m.efficiency(c, family).times(100) })
	var bases []int
	for _, c := range family {
		if base := m.baseline(c, family); base != nil {
			bases = append(bases, m.size(base))
		}
	}
	largest := float64(slices.Max(collect(family, m.size)))
	ideal := func(from int, first, last float64) series {
		return series{name: "ideal", style: idealStyle, kind: trace, points: []point{{x: float64(from), y: exactly(first)}, {x: largest, y: exactly(last)}}}
	}
	for _, base := range distinct(bases) {
		line := ideal(base, 1, largest/float64(base))
		if base != slices.Min(bases) {
			line.name, line.style.dashes = fmt.Sprint("ideal from ", base), "1 6"
		}
		speedUps = append(speedUps, line)
	}
	x, y := m.axis(), axis{label: "Speed-up"}
	// Over a wide range the small sizes would crowd into a corner.
	if largest >= 16*float64(slices.Min(bases)) {
		x.logarithmic, y.logarithmic, y.label = true, true, "Speed-up (logarithmic)"
	}
	return figure{
		title: "Scaling by " + m.name + ": " + family[0].family(),
		panels: []panel{
			{x: x, y: y, series: speedUps},
			{x: x, y: axis{label: "Efficiency (%)"}, series: append(efficiencies, ideal(slices.Min(bases), 100, 100))},
		},
	}
}
