package report

import (
	"fmt"
	"slices"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

// A meter is one source of watts. Figures from two are never mixed.
type meter struct {
	name, kind string
	estimate   bool
}

func meterOf(p results.Power) meter { return meter{p.Meter, p.Kind, p.Estimate || p.Kind == "model"} }

func metersOf(runs []results.Run) (meters []meter) {
	for _, run := range runs {
		meters = append(meters, collect(run.Power, meterOf)...)
	}
	return distinct(meters)
}

func (m meter) String() string {
	if m.estimate {
		return fmt.Sprintf("%s (%s, estimate)", m.name, m.kind)
	}
	return fmt.Sprintf("%s (%s)", m.name, m.kind)
}

// label names a quantity and its unit, so that even an axis or a column on its own is marked as an estimate.
func (m meter) label(quantity, unit string) string {
	if m.estimate {
		unit += ", estimate"
	}
	return quantity + " (" + unit + ")"
}

// in returns nil if the meter had no part in the run.
func (m meter) in(run results.Run) *results.Power {
	if i := slices.IndexFunc(run.Power, func(p results.Power) bool { return meterOf(p) == m }); i >= 0 {
		return &run.Power[i]
	}
	return nil
}

// A quantity picks one figure of a run's energy, or nil.
type quantity func(*results.Energy) *float64

func meanWatts(e *results.Energy) *float64       { return &e.MeanWatts }
func idleWatts(e *results.Energy) *float64       { return e.IdleWatts }
func joules(e *results.Energy) *float64          { return &e.Joules }
func joulesAboveIdle(e *results.Energy) *float64 { return e.JoulesAboveIdle }
func joulesPerRecord(e *results.Energy) *float64 { return e.JoulesPerRecord }

// values skips the runs that have no such figure.
func (m meter) values(runs []results.Run, of quantity) (values []float64) {
	for _, run := range runs {
		if p := m.in(run); p != nil && p.Energy != nil && of(p.Energy) != nil {
			values = append(values, *of(p.Energy))
		}
	}
	return values
}

func missedSamples(p *results.Power) int {
	if p == nil {
		return 0
	}
	return len(filter(p.Samples, func(s results.Watts) bool { return s.Watts == nil }))
}
