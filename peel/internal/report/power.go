package report

import (
	"fmt"
	"slices"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

func addPower(d *document, cells []*cell) {
	for _, m := range metersOf(countedRuns(cells)) {
		d.section("Power and energy: " + m.String())
		metered := filter(cells, func(c *cell) bool { return !c.measured() || slices.Contains(metersOf(c.runs), m) })
		recordUnit, perJoule := unitPerRecord(spreadOf(m.values(countedRuns(cells), joulesPerRecord)).high)
		columns := []energyColumn{
			{"Mean power", "W", meanWatts, 1},
			{"Energy", "J", joules, 1},
			{"Energy above idle", "J", joulesAboveIdle, 1},
			{"Energy a record", recordUnit, joulesPerRecord, perJoule},
		}
		d.addTable(energyTable(m, metered, columns))
		d.addTable(meterNotes(m, metered))
		for _, column := range columns {
			d.addFigure(figure{
				title:    fmt.Sprintf("%s: %s, from %s", column.name, cells[0].workload, m),
				barLabel: m.label(column.name, column.unit), notes: []string{whiskerNote},
				bars: barsOf(metered, cells, func(c *cell) spread { return column.of(m, c) }),
			})
		}
		for _, name := range otherNames(cells) {
			d.addFigure(sweepFigure(fmt.Sprintf("Energy of %s, from %s,", cells[0].workload, m), m.label("Energy", "J"), name, metered,
				func(c *cell) spread { return spreadOf(m.values(c.runs, joules)) }))
		}
		for _, experiment := range groupBy(filter(metered, (*cell).measured), (*cell).experimentName) {
			for part := range slices.Chunk(experiment, 12) {
				d.addFigure(wattsFigure(m, part, experiment))
			}
		}
	}
}

type energyColumn struct {
	name, unit string
	quantity   quantity
	factor     float64
}

func (e energyColumn) of(m meter, c *cell) spread {
	return spreadOf(m.values(c.runs, e.quantity)).times(e.factor)
}

func countedRuns(cells []*cell) []results.Run {
	return slices.Concat(collect(cells, func(c *cell) []results.Run { return c.runs })...)
}

func unitPerRecord(largest float64) (unit string, perJoule float64) {
	perJoule = 1
	for _, unit := range []string{"J", "mJ", "µJ"} {
		if largest*perJoule >= 1 {
			return unit, perJoule
		}
		perJoule *= 1000
	}
	return "nJ", perJoule
}

func energyTable(m meter, cells []*cell, columns []energyColumn) *table {
	t := cellTable(fmt.Sprintf("Medians for one execution, from %s, over the runs that have a figure.", m), "Runs", m.label("Idle power", "W"))
	for _, column := range columns {
		t.Headings = append(t.Headings, m.label(column.name, column.unit))
	}
	t.Headings = append(t.Headings, m.label("Range of energy", "J"))
	for _, c := range filter(cells, (*cell).measured) {
		energy := spreadOf(m.values(c.runs, joules))
		row := c.row(fmt.Sprintf("%d of %d", energy.n, len(c.runs)), spreadOf(m.values(c.runs, idleWatts)).middle())
		for _, column := range columns {
			row = append(row, column.of(m, c).middle())
		}
		t.add(append(row, energy.extent())...)
	}
	return t
}

// meterNotes says why runs have no figure, and which have gaps.
func meterNotes(m meter, cells []*cell) *table {
	t := cellTable(fmt.Sprintf("Gaps and missing figures from %s.", m), "Repetitions", "Samples missed", "Note")
	for _, c := range cells {
		troubled := filter(c.runs, func(run results.Run) bool {
			p := m.in(run)
			return p != nil && (p.Energy == nil || missedSamples(p) > 0)
		})
		for _, alike := range groupBy(troubled, func(run results.Run) string { return trouble(m.in(run)) }) {
			missed, all := 0, 0
			for _, p := range collect(alike, m.in) {
				missed, all = missed+missedSamples(p), all+len(p.Samples)
			}
			repetitions := collect(alike, func(run results.Run) string { return known(run.Repetition) })
			t.add(c.row(joinWords(", ", repetitions...), fmt.Sprintf("%d of %d", missed, all), trouble(m.in(alike[0])))...)
		}
	}
	return t
}

// trouble is the note and the first error.
func trouble(p *results.Power) string {
	if i := slices.IndexFunc(p.Samples, func(s results.Watts) bool { return s.Error != "" }); i >= 0 && p.Samples[i].Error != p.Note {
		return joinWords("; ", p.Note, p.Samples[i].Error)
	}
	return p.Note
}
