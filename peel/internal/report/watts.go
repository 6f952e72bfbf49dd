package report

import (
	"fmt"
	"slices"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

const windowLabel = "Time into the window (s)"

// wattsFigure has a panel for each cell's typical run, and one for its first run with a gap if the typical has none.
func wattsFigure(m meter, cells, experiment []*cell) figure {
	f := figure{
		title: fmt.Sprintf("Power over time of %s, from %s", cells[0].experiment, m),
		notes: []string{"The run with the median time, and one with a gap if there is any. A window may hold several executions."},
	}
	peak := 0.0
	for _, c := range cells {
		shown := []results.Run{c.typicalRun()}
		hasGap := func(run results.Run) bool { return missedSamples(m.in(run)) > 0 }
		if i := slices.IndexFunc(c.runs, hasGap); i >= 0 && !hasGap(shown[0]) {
			shown = append(shown, c.runs[i])
		}
		for _, run := range shown {
			if power := m.in(run); power != nil && len(power.Samples) > 0 {
				p := wattsPanel(m, power, run.Window)
				p.title = fmt.Sprintf("%s, run %d", c.nameAmong(experiment), run.Repetition)
				f.panels = append(f.panels, p)
				for _, at := range p.series[0].points {
					peak = max(peak, at.y.high)
				}
			}
		}
	}
	// A meter that never answered has only its rows in the table of gaps.
	if peak == 0 {
		return figure{}
	}
	for i := range f.panels {
		f.panels[i].y.reach = peak
	}
	return f
}

// wattsPanel marks a gap from the reading before it to the reading after it, or to the window's edge.
func wattsPanel(m meter, power *results.Power, window float64) panel {
	p := panel{x: axis{label: windowLabel}, y: axis{label: m.label("Power", "W")}}
	watts := series{name: m.String(), style: nthStyle(0), kind: trace}
	end := max(window, power.Samples[len(power.Samples)-1].At)
	lastReading, inGap := 0.0, false
	for _, sample := range power.Samples {
		at := point{x: sample.At}
		if sample.Watts != nil {
			if inGap {
				p.gaps = append(p.gaps, [2]float64{lastReading, sample.At})
			}
			at.y, lastReading = exactly(*sample.Watts), sample.At
		}
		inGap = sample.Watts == nil
		watts.points = append(watts.points, at)
	}
	if inGap {
		p.gaps = append(p.gaps, [2]float64{lastReading, end})
	}
	p.series = []series{watts}
	if power.Energy != nil && power.Energy.IdleWatts != nil {
		idle := exactly(*power.Energy.IdleWatts)
		p.series = append(p.series, series{name: "idle", style: idealStyle, kind: trace, points: []point{{y: idle}, {x: end, y: idle}}})
	}
	return p
}
