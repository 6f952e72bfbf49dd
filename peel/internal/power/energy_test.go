package power

import (
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

// series has a sample at every second from 0 to last, with gaps at some.
func series(last int, watts func(at float64) float64, gaps ...int) (samples []results.Watts) {
	for at := range last + 1 {
		samples = append(samples, results.Watts{At: float64(at), Watts: new(watts(float64(at)))})
	}
	for _, at := range gaps {
		samples[at].Watts, samples[at].Error = nil, "down"
	}
	return samples
}

func steady(float64) float64  { return 100 }
func ramp(at float64) float64 { return 100 + 10*at }

func TestEnergyIsForOneExecution(t *testing.T) {
	m := open(t, "kind: command, command: [./watts]", "", named("local")...)
	power := m.Summarize(series(20, ramp), series(4, steady), 20, 4, 500)
	if power.Meter != "rack" || power.Kind != "command" || power.Estimate || power.Note != "" || len(power.Samples) != 21 {
		t.Fatalf("got %+v", power)
	}
	near(t, "mean", power.Energy.MeanWatts, 200)
	near(t, "joules", power.Energy.Joules, 1000)
	near(t, "idle", *power.Energy.IdleWatts, 100)
	near(t, "above idle", *power.Energy.JoulesAboveIdle, 500)
	near(t, "a record", *power.Energy.JoulesPerRecord, 2)

	for _, idle := range [][]results.Watts{nil, series(3, steady, 0, 1)} {
		power = m.Summarize(series(20, ramp), idle, 20, 4, 0)
		if e := power.Energy; e.IdleWatts != nil || e.JoulesAboveIdle != nil || e.JoulesPerRecord != nil || (power.Note == "") != (idle == nil) {
			t.Errorf("got %+v and %q", e, power.Note)
		}
	}
}

func TestIntegrationAndGaps(t *testing.T) {
	uneven := series(10, steady)
	uneven[10].At = 11
	*uneven[10].Watts = 200
	for name, test := range map[string]struct {
		samples        []results.Watts
		window, joules float64
		note           string
	}{
		"ten samples":             {series(9, steady), 9, 900, ""},
		"nine samples":            {series(8, steady), 8, 0, "there are 9"},
		"nine good samples":       {series(9, steady, 9), 9, 0, "there are 9 (down)"},
		"none":                    {nil, 10, 0, "there are 0"},
		"weighted by time":        {uneven, 11, 1200, ""},
		"cut at the window's end": {series(20, ramp), 10.5, 1601.25, ""},
		"late samples":            {series(20, steady), 3, 0, "there are 4"},
		"held to the end":         {series(10, ramp), 10.5, 1600, ""},
		"a gap is not zero":       {series(20, steady, 5, 6), 20, 2000, "gaps cover 15.0%"},
		"gaps at both ends":       {series(20, steady, 0, 20), 20, 2000, "gaps cover 10.0%"},
		"at the limit":            {series(20, steady, 5, 6, 7), 20, 2000, "gaps cover 20.0%"},
		"over the limit":          {series(20, steady, 5, 6, 7, 8), 20, 0, "no energy figure: gaps cover 25.0%"},
		"a recording cut short":   {series(18, steady), 100, 0, "no energy figure: gaps cover 80.0%"},
	} {
		power := meterOf(nil).Summarize(test.samples, nil, test.window, 1, 0)
		if (power.Energy == nil) != (test.joules == 0) || (power.Note == "") != (test.note == "") || !strings.Contains(power.Note, test.note) {
			t.Errorf("%s: got %+v and %q", name, power.Energy, power.Note)
		} else if power.Energy != nil {
			near(t, name, power.Energy.Joules, test.joules)
		}
	}
}
