package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
)

// Point is one setting that was tried, with a value for each objective.
type Point struct {
	Label   string
	Values  []float64
	OnFront bool
}

// Front writes a standalone SVG of the Pareto front among all the points, with a panel for each pair of objectives.
// A single objective is plotted against the points' order. The objectives label the axes, so they should have units.
func Front(w io.Writer, objectives []string, points []Point) error {
	if len(objectives) < 1 || len(objectives) > 3 || len(points) == 0 {
		return fmt.Errorf("a front needs one to three objectives and a point, and has %s and %s", count(len(objectives), "objective"), count(len(points), "point"))
	}
	var front, rest []int
	for i, p := range points {
		if len(p.Values) != len(objectives) || slices.ContainsFunc(p.Values, func(v float64) bool { return math.IsNaN(v) || math.Abs(v) > 1e300 }) {
			return fmt.Errorf("the point %q has the values %v, and needs a finite one for each of %q", p.Label, p.Values, objectives)
		}
		if p.OnFront {
			front = append(front, i)
		} else {
			rest = append(rest, i)
		}
	}
	slices.SortStableFunc(front, func(a, b int) int { return cmp.Compare(points[a].Values[0], points[b].Values[0]) })

	f := figure{title: fmt.Sprintf("Pareto front: %d of %s", len(front), count(len(points), "setting"))}
	for n, i := range front {
		f.notes = append(f.notes, fmt.Sprintf("%d: %s (%s)", n+1, points[i].Label, joinWords("; ", collect(points[i].Values, number)...)))
	}
	addPanel := func(x axis, across func(i int) float64, up int) {
		at := func(i int) point { return point{x: across(i), y: exactly(points[i].Values[up])} }
		best := series{name: "on the front", style: nthStyle(1), kind: scattered, points: collect(front, at)}
		for n := range best.points {
			best.points[n].label = strconv.Itoa(n + 1)
		}
		// With three objectives the front is a surface, and a line through one view of it would mislead.
		if len(objectives) == 2 {
			best.kind, best.style.dashes = joined, "none"
		}
		all := []series{{name: "dominated", style: dominatedStyle, kind: scattered, points: collect(rest, at)}, best}
		f.panels = append(f.panels, panel{
			x: x, y: axis{label: objectives[up], tight: true},
			series: filter(all, func(s series) bool { return len(s.points) > 0 }),
		})
	}
	if len(objectives) == 1 {
		addPanel(axis{label: "Order tried", atValues: true}, func(i int) float64 { return float64(i + 1) }, 0)
	}
	for a := range objectives {
		for b := a + 1; b < len(objectives); b++ {
			addPanel(axis{label: objectives[a], tight: true}, func(i int) float64 { return points[i].Values[a] }, b)
		}
	}
	_, err := io.WriteString(w, f.svg())
	return err
}
