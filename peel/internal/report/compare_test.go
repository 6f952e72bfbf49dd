package report

import (
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

// compared has two blanks between columns.
func compared(t *testing.T, before, after []results.Run) string {
	var out strings.Builder
	must(t, Compare(&out, before, after))
	t.Log("\n" + out.String())
	return regexp.MustCompile(`  +`).ReplaceAllString(out.String(), "  ")
}

func TestTheIntervalOfAKnownCase(t *testing.T) {
	// Each side's logarithms have variance 1, so the error is √(2/3) with 4 degrees of freedom: 4.604 × 0.8165 = 3.759.
	low, high := ratioInterval(collect([]float64{1, 2, 3}, math.Exp), collect([]float64{6, 7, 8}, math.Exp))
	if math.Abs(math.Log(low)-1.241) > 1e-3 || math.Abs(math.Log(high)-8.759) > 1e-3 {
		t.Errorf("the interval is %v to %v", math.Log(low), math.Log(high))
	}
}

func TestNoiseIsRarelyAChangeAndAChangeIsFound(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	sample := func(n int, level, noise float64) []float64 {
		return collect(make([]float64, n), func(float64) float64 { return level * math.Exp(noise*random.NormFloat64()) })
	}
	const trials = 3000
	for _, n := range [][2]int{{3, 3}, {3, 10}, {5, 5}, {10, 10}} {
		alarms, found := 0, 0
		for range trials {
			if !slices.Contains(change("", "", "down", "up", sample(n[0], 1, 0.1), sample(n[1], 1, 0.05)), withinNoise) {
				alarms++
			}
			if slices.Contains(change("", "", "down", "up", sample(n[0], 1, 0.02), sample(n[1], 1.25, 0.02)), "up") {
				found++
			}
		}
		t.Logf("%v runs: %d false alarms and %d changes found in %d", n, alarms, found, trials)
		if alarms > trials/60 || found < trials*9/10 {
			t.Fail()
		}
	}
}

func TestCompare(t *testing.T) {
	on := func(version, governor string, watts float64, runs ...[]results.Run) []results.Run {
		return changed(slices.Concat(runs...), func(r *results.Run) {
			r.Versions, r.Data = map[string]string{"sluice": version}, map[string]string{"points": "sum" + version}
			r.Nodes = []results.Node{{Name: "n", Cores: 2, Governor: governor}}
			if r.Experiment == "a" {
				r.Power = []results.Power{{Meter: "sheet", Kind: "model", Energy: &results.Energy{Joules: watts * r.Seconds}}}
			}
		})
	}
	before := on("1", "powersave", 10, timed("a", 1, 1, 9.9, 10, 10.1), timed("noisy", 1, 1, 8, 10, 12), timed("few", 1, 1, 1, 1, 1),
		timed("trifle", 1, 1, 100, 100, 100), timed("gone\x1b", 1, 1, 1))
	after := on("2", "performance", 40, timed("a", 1, 1, 4.95, 5, 5.05), timed("noisy", 1, 1, 9, 12, 14), timed("few", 1, 1, 2, 2, 2),
		timed("trifle", 1, 1, 100.5, 100.5, 100.5), timed("a", 2, 1, 1))
	after[6].Status = results.Failed
	text := compared(t, before, after)
	wantAll(t, text,
		"a  slots=1 workers=1  time  3, 3  10.0 s  5.00 s  -50.0%  -51.8% to -48.1%  faster",
		"energy, sheet (model, estimate)  3, 3  100 J  200 J  +100.0%  +92.6% to +107.7%  more energy",
		"3, 2  1.00 s  2.00 s  +100.0%  -  too few runs", "+0.5% to +0.5%  within noise", "few  slots=1 workers=1  0 of 3  1 of 3",
		"gone  slots=1 workers=1  only before", "a  slots=1 workers=2  only after",
		"version of sluice  1  2", "data set points  sum1  sum2", "node n: Governor  powersave  performance",
		"2 of 4 figures judged", "Not judged: 1")
	wantNone(t, text, "Cores", "\x1b")
}

func TestSuitesAreComparedApart(t *testing.T) {
	side := func() []results.Run {
		return append(timed("a", 1, 1, 1, 1, 1), changed(timed("a", 1, 1, 9, 9, 9), func(r *results.Run) { r.Suite = "full" })...)
	}
	wantAll(t, compared(t, side(), side()), "full/a  slots=1 workers=1  time  3, 3  9.00 s")
}
