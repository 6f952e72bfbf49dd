package report

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTicksAreRound(t *testing.T) {
	for want, span := range map[string][2]float64{
		"0 20 40 60 80 100":         {0, 100},
		"0 0.1 0.2 0.3 0.4":         {0, 0.31},
		"-5 0 5 10 15":              {-3, 12},
		"0 5k 10k 15k 20k":          {0, 17000},
		"0 0.5M 1M 1.5M 2M":         {0, 1.9e6},
		"0 0.2 0.4 0.6 0.8 1":       {0, 0},
		"9 9.5 10 10.5 11":          {10, 10},
		"0 1e-06 2e-06 3e-06 4e-06": {0, 4e-6},
	} {
		if got := strings.Join(collect(labelled(roundValues(span[0], span[1])), func(t tick) string { return t.label }), " "); got != want {
			t.Errorf("%v has the ticks %s, want %s", span, got, want)
		}
	}
}

func TestNumbersHaveThreeDigits(t *testing.T) {
	for value, want := range map[float64]string{0: "0", 1: "1.00", 9.996: "10.0", 0.01234: "0.0123", -12.34: "-12.3", 12345.6: "12,346", 2e-7: "2.00e-07"} {
		if got := number(value); got != want {
			t.Errorf("%v is %s, want %s", value, got, want)
		}
	}
}

func TestThinningKeepsASpike(t *testing.T) {
	points := make([]point, 10000)
	for i := range points {
		points[i] = point{x: float64(i), y: exactly(1)}
	}
	points[5017].y = exactly(9)
	kept := thin(points, scale{high: 10000, to: 100})
	if len(kept) > 200 || len(filter(kept, func(p point) bool { return p.y.median == 9 })) != 1 {
		t.Errorf("kept %v", kept)
	}
}

func TestFrontHasAPanelForEachPair(t *testing.T) {
	objectives := []string{"Time (s)", "Energy (J)", "Cost"}
	all := []Point{{"workers=1 <b>", []float64{90, 7000, 0.01}, true}, {"workers=2", []float64{95, 9000, 0.02}, false}, {"workers=4", []float64{30, 12000, 0.015}, true}}
	for n, panels := range map[int]int{1: 1, 2: 1, 3: 3} {
		var out strings.Builder
		must(t, Front(&out, objectives[:n], collect(all, func(p Point) Point { return Point{p.Label, p.Values[:n], p.OnFront} })))
		checkSVG(t, out.String())
		wantAll(t, out.String(), "1: workers=4 (30.0", "2: workers=1 &lt;b&gt;", "dominated")
		if got := strings.Count(out.String(), "rotate("); got != panels {
			t.Errorf("%d objectives have %d panels", n, got)
		}
		if *sampleFolder != "" {
			must(t, os.WriteFile(filepath.Join(filepath.Dir(*sampleFolder), "front-"+known(n)+".svg"), []byte(out.String()), 0o600))
		}
	}
	var out strings.Builder
	must(t, Front(&out, objectives, []Point{{"alone", []float64{1, 0, -1}, true}}))
	checkSVG(t, out.String())
}

func TestFrontRefusesBadPoints(t *testing.T) {
	for _, points := range [][]Point{nil, {{Values: []float64{1, 2}}}, {{Values: []float64{math.NaN()}}}, {{Values: []float64{math.Inf(1)}}}} {
		if Front(io.Discard, []string{"time"}, points) == nil {
			t.Errorf("%v was plotted", points)
		}
	}
}
