package report

import (
	"fmt"
	"slices"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

// A resource is one series of a node's usage.
type resource struct {
	name, unit string
	of         func(results.Usage) float64
	// peak is set if a run is summed up by its highest value and not its mean.
	peak bool
	// full is what its axis reaches at least, so that a trickle looks like one.
	full float64
}

var resources = []resource{
	{"CPU", "%", func(u results.Usage) float64 { return 100 * u.CPU }, false, 100},
	{"Disk read", "MB/s", func(u results.Usage) float64 { return u.DiskRead / 1e6 }, false, 1},
	{"Network in", "MB/s", func(u results.Usage) float64 { return u.Received / 1e6 }, false, 1},
	{"Memory", "GiB", func(u results.Usage) float64 { return float64(u.Memory) / (1 << 30) }, true, 0},
	{"Disk written", "MB/s", func(u results.Usage) float64 { return u.DiskWritten / 1e6 }, false, 1},
	{"Network out", "MB/s", func(u results.Usage) float64 { return u.Sent / 1e6 }, false, 1},
}

func (r resource) label() string { return r.name + " (" + r.unit + ")" }

// over weighs each sample by the length of its interval.
func (r resource) over(usage []results.Usage) float64 {
	values := collect(usage, r.of)
	if r.peak {
		return slices.Max(values)
	}
	sum, end := 0.0, 0.0
	for i, u := range usage {
		sum += values[i] * (u.At - end)
		end = u.At
	}
	if end <= 0 {
		return mean(values)
	}
	return sum / end
}

func sampledNodes(runs ...results.Run) (nodes []results.Node) {
	for _, run := range runs {
		nodes = append(nodes, filter(run.Nodes, func(n results.Node) bool { return len(n.Usage) > 0 })...)
	}
	return nodes
}

func addUtilisation(d *document, cells []*cell) {
	d.section("Utilisation")
	cells = filter(cells, func(c *cell) bool { return len(sampledNodes(c.runs...)) > 0 })
	for _, experiment := range groupBy(cells, (*cell).experimentName) {
		slices.Reverse(experiment)
		d.addFigure(usageFigure(slices.MaxFunc(experiment, func(a, b *cell) int { return a.totalSlots() - b.totalSlots() })))
	}
	t := cellTable("Use of each whole node: the median over the runs of each run's mean, or for memory its peak.", "Node")
	// The figure has memory below CPU, and writing below reading. The table has them side by side.
	columns := collect([]int{0, 3, 1, 4, 2, 5}, func(i int) resource { return resources[i] })
	t.Headings = append(t.Headings, collect(columns, resource.label)...)
	for _, c := range cells {
		for _, node := range groupBy(sampledNodes(c.runs...), func(n results.Node) string { return n.Name }) {
			row := c.row(node[0].Name)
			for _, r := range columns {
				row = append(row, fmt.Sprintf("%.1f", spreadOf(collect(node, func(n results.Node) float64 { return r.over(n.Usage) })).median))
			}
			t.add(row...)
		}
	}
	d.addTable(t)
}

func usageFigure(c *cell) figure {
	run := c.typicalRun()
	f := figure{
		title: "Utilisation: " + c.name(),
		notes: []string{fmt.Sprintf("Run %d, which has the median time at the experiment's largest size.", run.Repetition)},
	}
	for _, r := range resources {
		p := panel{x: axis{label: windowLabel}, y: axis{label: r.label(), reach: r.full}}
		for i, node := range sampledNodes(run) {
			points := collect(node.Usage, func(u results.Usage) point { return point{x: u.At, y: exactly(r.of(u))} })
			p.series = append(p.series, series{name: node.Name, style: nthStyle(i), kind: trace, points: points})
		}
		f.panels = append(f.panels, p)
	}
	return f
}
