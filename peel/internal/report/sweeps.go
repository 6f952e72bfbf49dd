package report

import (
	"maps"
	"slices"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

// addSweeps plots time against each parameter other than workers and slots.
func addSweeps(d *document, cells []*cell) {
	d.section("Parameters")
	for _, name := range otherNames(cells) {
		d.addFigure(sweepFigure("Time of "+cells[0].workload, timeLabel, name, cells, func(c *cell) spread { return c.seconds }))
	}
}

func sweepFigure(title, label, name string, cells []*cell, value func(*cell) spread) figure {
	valueOf := func(c *cell) string { return c.others[name] }
	cells = filter(cells, func(c *cell) bool { _, has := c.others[name]; return has })
	x, position := sweepAxis(name, sorted(collect(cells, valueOf)))
	f := figure{title: title + " by " + name, notes: []string{whiskerNote}}
	var names []string
	for _, experiment := range groupBy(cells, (*cell).experimentName) {
		p := panel{title: experiment[0].experiment, x: x, y: axis{label: label}}
		zipped := zippedWith(name, experiment)
		for _, line := range groupBy(experiment, func(c *cell) string { return c.without(name, zipped) }) {
			if len(filter(line, func(c *cell) bool { return value(c).n > 0 })) < 2 {
				continue
			}
			s := series{name: line[0].without(name, zipped)}
			names = distinct(append(names, s.name))
			s.style = nthStyle(slices.Index(names, s.name))
			s.points = collect(line, func(c *cell) point { return point{x: position(valueOf(c)), y: value(c)} })
			slices.SortFunc(s.points, byX)
			p.series = append(p.series, s)
		}
		if len(zipped) > 0 && len(p.series) > 0 {
			f.notes = append(f.notes, "In "+p.title+", these change with "+name+": "+joinWords(", ", zipped...)+".")
		}
		if len(p.series) > 0 {
			f.panels = append(f.panels, p)
		}
	}
	if len(f.panels) > 1 {
		f.notes = append(f.notes, ownScaleNote)
	}
	return f
}

// sweepAxis is by size if all the values are numbers, and logarithmic if the largest is 20 times the smallest.
func sweepAxis(name string, values []string) (axis, func(string) float64) {
	if slices.ContainsFunc(values, func(text string) bool { _, ok := parseNumber(text); return !ok }) {
		return axis{label: name, categories: values}, func(text string) float64 { return float64(slices.Index(values, text)) }
	}
	position := func(text string) float64 { value, _ := parseNumber(text); return value }
	x := axis{label: name, atValues: true}
	if numbers := collect(values, position); len(numbers) > 2 && numbers[0] > 0 && numbers[len(numbers)-1] >= 20*numbers[0] {
		x.label, x.logarithmic = name+" (logarithmic)", true
	}
	return x, position
}

// parameters has workers and slots too.
func (c *cell) parameters() map[string]string {
	all := map[string]string{"workers": known(c.workers), "slots": known(c.slots)}
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	maps.Copy(all, c.others)
	return all
}

// zippedWith is the other parameters that change, and only when the named one does.
func zippedWith(name string, cells []*cell) []string {
	byValue := groupBy(cells, func(c *cell) string { return c.others[name] })
	return filter(slices.Sorted(maps.Keys(cells[0].parameters())), func(other string) bool {
		of := func(c *cell) string { return c.parameters()[other] }
		return other != name && varies(cells, of) && !slices.ContainsFunc(byValue, func(same []*cell) bool { return varies(same, of) })
	})
}

// without spells the parameters that are held along a line of a sweep.
func (c *cell) without(name string, zipped []string) string {
	rest := c.parameters()
	maps.DeleteFunc(rest, func(other, _ string) bool { return other == name || slices.Contains(zipped, other) })
	return results.Spell(rest)
}
