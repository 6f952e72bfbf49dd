package power

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

const (
	minSamples = 10
	// Idle power is steady, so fewer will do.
	minIdleSamples = 3
	maxGapShare    = 0.2
)

// Summarize works out the energy of one of the executions that filled a window of some seconds.
// idle is a recording of the same nodes with nothing running, or nil. records is for one execution, or 0.
func (m *Meter) Summarize(samples, idle []results.Watts, window float64, executions int, records int64) results.Power {
	power := results.Power{Meter: m.name, Kind: m.config.Kind, Estimate: m.config.Kind == "model", Samples: samples}
	measured := m.integrate(samples, window)
	gapShare := 1 - measured.seconds/window
	switch {
	case measured.good < minSamples:
		power.Note = measured.explain(fmt.Sprintf("no energy figure: it takes %d good samples, and there are %d", minSamples, measured.good))
		return power
	case window <= 0 || executions < 1:
		power.Note = "no energy figure: nothing was executed"
		return power
	case gapShare > maxGapShare+1e-9:
		power.Note = measured.explain(fmt.Sprintf("no energy figure: gaps cover %.1f%% of the window, and the limit is %.0f%%", 100*gapShare, 100*maxGapShare))
		return power
	}
	var notes []string
	if gapShare > 1e-9 {
		notes = append(notes, measured.explain(fmt.Sprintf("gaps cover %.1f%% of the window, and are counted at the mean of the rest", 100*gapShare)))
	}
	mean, seconds := measured.meanWatts(), window/float64(executions)
	energy := &results.Energy{MeanWatts: mean, Joules: mean * seconds}
	if records > 0 {
		energy.JoulesPerRecord = new(energy.Joules / float64(records))
	}
	if power.Estimate {
		energy.IdleWatts = new(m.statedIdle)
	} else if len(idle) > 0 {
		if resting := m.integrate(idle, idle[len(idle)-1].At); resting.good >= minIdleSamples && resting.seconds > 0 {
			energy.IdleWatts = new(resting.meanWatts())
		} else {
			notes = append(notes, resting.explain("no idle power: too few good samples"))
		}
	}
	if energy.IdleWatts != nil {
		energy.JoulesAboveIdle = new((mean - *energy.IdleWatts) * seconds)
	}
	power.Energy, power.Note = energy, strings.Join(notes, "; ")
	return power
}

// integral is over the part of a window that good samples cover.
type integral struct {
	joules, seconds float64
	good            int
	firstError      string
}

func (i integral) meanWatts() float64 { return i.joules / i.seconds }

func (i integral) explain(note string) string {
	if i.firstError == "" {
		return note
	}
	return note + " (" + i.firstError + ")"
}

// integrate joins neighbouring good readings by straight lines, except that a sample from
// counters is already the mean since the one before.
func (m *Meter) integrate(samples []results.Watts, window float64) (sum integral) {
	if len(samples) == 0 {
		return sum
	}
	add := func(from, to, fromWatts, toWatts float64) {
		if seconds := min(to, window) - from; seconds > 0 {
			sum.seconds += seconds
			sum.joules += seconds * (fromWatts + (toWatts-fromWatts)*seconds/(to-from)/2)
		}
	}
	_, areMeans := m.source.(cumulative)
	first, last := samples[0], samples[len(samples)-1]
	// The outermost samples stand for the window's ends, but not for a recording that was cut short.
	reach := 2 * (last.At - first.At) / float64(max(1, len(samples)-1))
	before := results.Watts{At: max(0, first.At-reach), Watts: first.Watts}
	for _, sample := range samples {
		if before.At >= window {
			break
		}
		if sample.Watts == nil {
			sum.firstError = cmp.Or(sum.firstError, sample.Error)
		} else {
			sum.good++
			if areMeans {
				add(before.At, sample.At, *sample.Watts, *sample.Watts)
			} else if before.Watts != nil {
				add(before.At, sample.At, *before.Watts, *sample.Watts)
			}
		}
		before = sample
	}
	if last.Watts != nil {
		add(last.At, last.At+reach, *last.Watts, *last.Watts)
	}
	return sum
}
