package report

import (
	"slices"
	"strconv"
)

const (
	ownScaleNote = "Each panel has its own scale."
	timeLabel    = "Time (s)"
	whiskerNote  = "Medians, with whiskers from the lowest run to the highest."
)

func addTimes(d *document, cells []*cell) {
	d.section("Time")
	for _, setting := range groupBy(cells, (*cell).settingName) {
		f := figure{title: joinWords(", ", "Time of "+cells[0].workload, setting[0].setting), notes: []string{whiskerNote}}
		for _, family := range groupBy(setting, (*cell).experimentName) {
			if len(scalable(family)) > 1 {
				f.panels = append(f.panels, timePanel(filter(family, (*cell).sized), cells))
			}
		}
		if len(f.panels) > 1 {
			f.notes = append(f.notes, ownScaleNote)
		}
		d.addFigure(f)
	}
	t := cellTable("Time of one execution, over the runs that count. Slots are for each worker.",
		"Runs", "Failed", "Median (s)", "Range (s)", "Records/s", "Cost", "Note")
	for _, c := range cells {
		var rates, costs []float64
		note := ""
		if !c.measured() && c.failures > 0 {
			note = "every run failed"
		}
		for _, run := range c.runs {
			if run.Records > 0 && run.Seconds > 0 {
				rates = append(rates, float64(run.Records)/run.Seconds)
			}
			if slices.ContainsFunc(run.Nodes, isCrowded) {
				note = "more slots than cores"
			}
			if run.Cost > 0 {
				costs = append(costs, run.Cost)
			}
		}
		t.add(c.row(strconv.Itoa(len(c.runs)), known(c.failures), c.seconds.middle(), c.seconds.extent(),
			spreadOf(rates).middle(), spreadOf(costs).middle(), note)...)
	}
	d.addTable(t)
}

func timePanel(family, workload []*cell) panel {
	along := byWorkers
	switch {
	case !varies(family, (*cell).workerCount):
		along = bySlots
	case len(groupBy(family, (*cell).slotCount)) == len(family):
		along = byBoth
	}
	return panel{
		title: family[0].experiment, x: along.axis(), y: axis{label: timeLabel},
		series: along.series(family, workload, func(c *cell) spread { return c.seconds }),
	}
}
