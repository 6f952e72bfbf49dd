package report

import (
	"encoding/xml"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

var sampleFolder = flag.String("sample", "", "a `folder` to replace with the report on made-up results, to look at")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.3000s", part, text)
		}
	}
}

func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%.3000s", part, text)
		}
	}
}

func checkSVG(t *testing.T, svg string) {
	t.Helper()
	wantNone(t, svg, "NaN", "Inf", "%!")
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return
		}
		must(t, err)
		if start, ok := token.(xml.StartElement); ok && !slices.Contains([]string{"svg", "title", "rect", "path", "text"}, start.Name.Local) {
			t.Errorf("the plot has a %s", start.Name.Local)
		}
	}
}

type written struct {
	html, tables, warnings string
	plots                  map[string]string
}

// write also checks that every plot is well formed, and in the page.
func write(t *testing.T, runs ...[]results.Run) written {
	t.Helper()
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "stale.svg"), []byte("<"), 0o600))
	page, warnings, err := Write(folder, slices.Concat(runs...))
	must(t, err)
	read := func(path string) string {
		content, err := os.ReadFile(path)
		must(t, err)
		return string(content)
	}
	w := written{read(page), read(filepath.Join(folder, "tables.md")), strings.Join(warnings, "\n"), map[string]string{}}
	paths, err := filepath.Glob(filepath.Join(folder, "*.svg"))
	must(t, err)
	for _, path := range paths {
		svg := read(path)
		checkSVG(t, svg)
		wantAll(t, w.html, svg)
		w.plots[filepath.Base(path)] = svg
	}
	wantNone(t, w.tables, "NaN", "Inf", "%!")
	return w
}

func TestMediansLeaveOutWarmUpsAndFailures(t *testing.T) {
	runs := timed("a", 1, 1, 100, 4, 1, 10, 2, 200, 300, 400)
	runs[0].WarmUp = true
	runs[5].Status, runs[5].ExitStatus, runs[5].Error = results.Failed, 3, "no disk"
	runs[6].Status, runs[7].Status = results.TimedOut, results.Wrong
	runs[7].Workers, runs[7].Slots = 0, 0
	w := write(t, runs)
	wantAll(t, w.tables, "| a | 1 | 1 | 4 | 3 | 3.00 | 1.00 to 10.0 |", "| 6 | failed | 3 | no disk |", "| timed out |", "| wrong output |",
		"come from 4, which leaves out 1 warm-up and 3 failures")
	wantAll(t, w.warnings, "3 of 8 runs failed")
	wantNone(t, w.html, "Speed-up", "Power", "Utilisation", "side by side", "<svg")
}

func TestSpeedUpAndEfficiency(t *testing.T) {
	w := write(t, timed("a", 2, 4, 10), timed("a", 1, 1, 60), timed("a", 1, 4, 30), timed("a", 2, 1, 40))
	wantAll(t, w.tables,
		"| a | 1 | 1 | 1.00 | 100% | 1.00 | 100% | 1.00 | 100% |\n"+
			"| a | 1 | 4 | 1.00 | 100% | 2.00 | 50% | 2.00 | 50% |\n"+
			"| a | 2 | 1 | 1.50 | 75% | 1.00 | 100% | 1.50 | 75% |\n"+
			"| a | 2 | 4 | 3.00 | 150% | 4.00 | 100% | 6.00 | 75% |\n")
	for _, name := range []string{"02-scaling-by-workers-a.svg", "03-scaling-by-slots-a.svg", "04-scaling-by-both-a.svg"} {
		wantAll(t, w.plots[name], ">ideal<")
	}
	wantNone(t, w.html, "Failed runs")
}

func TestSpeedUpNamesABaselineOtherThanOne(t *testing.T) {
	w := write(t, changed(timed("a", 1, 1, 1), func(r *results.Run) { r.Status = results.Failed }), timed("a", 2, 1, 30), timed("a", 8, 1, 10))
	wantAll(t, w.tables, "| a | 8 | 1 | 3.00 (2) | 75% |")
	wantNone(t, w.tables, "by both", "by slots")
}

func withParameter(name, value string, runs []results.Run) []results.Run {
	return changed(runs, func(r *results.Run) { r.Parameters[name] = value })
}

func TestOtherParametersAreNeverMixed(t *testing.T) {
	w := write(t, withParameter("k", "10", timed("a", 1, 1, 8)), withParameter("k", "10", timed("a", 2, 1, 4)),
		withParameter("k", "9", timed("a", 1, 1, 3)), withParameter("k", "9", timed("a", 2, 1, 2)))
	wantAll(t, w.tables, "| a | k=9 | 2 | 1 | 1.50 | 75% |\n| a | k=10 | 1 | 1 | 1.00 | 100% |\n| a | k=10 | 2 | 1 | 2.00 | 100% |")
	wantAll(t, w.plots["05-time-of-work-by-k.svg"], ">slots=1 workers=1<", ">slots=1 workers=2<")
}

func TestAZippedSweepIsOneLine(t *testing.T) {
	w := write(t, withParameter("size", "small", timed("a", 1, 1, 8)), withParameter("size", "large", timed("a", 2, 1, 9)))
	wantAll(t, w.plots["01-time-of-work-by-size.svg"], ">small<", "change with size: workers")
	wantNone(t, w.tables, "Speed-up")
}

func TestSystemsAreComparedWithTheFastest(t *testing.T) {
	w := write(t, timed("a", 1, 1, 10), timed("b", 1, 1, 4), timed("b", 2, 1, 1))
	wantAll(t, w.tables, "| a | 1 | 1 | a | 10.0 | 2.50 |\n| b | 1 | 1 | b | 4.00 | 1.00 |\n\n")
}

func TestMetersStayApartAndEstimatesAreMarked(t *testing.T) {
	runs := changed(timed("a", 1, 1, 1, 2, 6), func(r *results.Run) {
		r.Power = []results.Power{
			{Meter: "rack", Kind: "snmp", Energy: &results.Energy{
				MeanWatts: 100, Joules: 100 * r.Seconds, IdleWatts: new(60.0), JoulesAboveIdle: new(40 * r.Seconds), JoulesPerRecord: new(r.Seconds / 1e4),
			}},
			{Meter: "sheet", Kind: "model", Samples: []results.Watts{{At: 1, Watts: new(7.0)}}, Energy: &results.Energy{MeanWatts: 7, Joules: 7 * r.Seconds}},
		}
	})
	runs[2].Power[0].Energy, runs[2].Power[0].Note = nil, "only 4 samples"
	w := write(t, runs)
	wantAll(t, w.tables, "| 2 of 3 | 60.0 | 100 | 150 | 60.0 | 150 | 100 to 200 |", "Energy a record (µJ)", "only 4 samples",
		"| 3 of 3 | 7.00 | 14.0 | 7.00 to 42.0 |", "Energy (J, estimate)")
	wantAll(t, w.warnings, "rack (snmp) has no energy figure for 1 of 3 runs")
	for name, svg := range w.plots {
		if strings.Contains(svg, "rack (snmp)") == strings.Contains(svg, "sheet (model, estimate)") {
			t.Errorf("%s does not name exactly one meter", name)
		}
	}
}

func TestAGapBreaksTheLineAndIsMarked(t *testing.T) {
	on := new(50.0)
	power := results.Power{Meter: "rack", Kind: "snmp", Samples: []results.Watts{{At: 1}, {At: 2, Watts: on}, {At: 3, Watts: on}, {At: 4}, {At: 5}, {At: 6, Watts: on}, {At: 7}}}
	p := wattsPanel(meterOf(power), &power, 8)
	if want := [][2]float64{{0, 2}, {3, 6}, {6, 8}}; !slices.Equal(p.gaps, want) {
		t.Errorf("the gaps are %v, want %v", p.gaps, want)
	}
	if got := collect(p.series[0].stretches(), func(s []point) int { return len(s) }); !slices.Equal(got, []int{2, 1}) {
		t.Errorf("the stretches have %v points", got)
	}
	runs := timed("a", 1, 1, 8)
	runs[0].Power = []results.Power{power, {Meter: "dead", Kind: "rapl", Samples: []results.Watts{{At: 1, Error: "unreadable"}}}}
	w := write(t, runs)
	wantAll(t, w.html, "gap: the meter gave no reading", "4 of 7", "unreadable")
	wantAll(t, w.warnings, "rack (snmp) left gaps in 1 run")
}

func TestUtilisationWeighsSamplesByTheirIntervals(t *testing.T) {
	runs := timed("a", 1, 1, 4)
	runs[0].Nodes = []results.Node{{Name: "n", Usage: []results.Usage{
		{At: 3, CPU: 1, Memory: 2 << 30, DiskRead: 4e6, Received: 8e6},
		{At: 4, CPU: 0.2, Memory: 1 << 30, DiskWritten: 4e6, Sent: 8e6},
	}}}
	wantAll(t, write(t, runs).tables, "| n | 80.0 | 2.0 | 3.0 | 1.0 | 6.0 | 2.0 |")
}

func TestWarnings(t *testing.T) {
	runs := timed("a", 2, 2, 1, 1)
	runs[0].Nodes = []results.Node{{Name: "full", Cores: 4, Slots: 4}, {Name: "unknown", Slots: 4}, {Name: "small", Cores: 2, Slots: 4}}
	runs[1].Fingerprint = "other"
	w := write(t, runs)
	wantAll(t, w.warnings, "on small, with up to 4 slots on 2 cores", "median mixes them")
	wantNone(t, w.warnings, "full", "unknown")
	wantAll(t, w.html, "Slots outnumber cores", "more slots than cores")
}

func TestTheUsersTextStaysText(t *testing.T) {
	const text = "../</title></svg><script>x</script>\"|\n# [a](http://b) \x00\xff]]>"
	w := write(t, changed(syntheticSuite()[:24], func(r *results.Run) {
		r.Bundle, r.Workload, r.System, r.Error, r.Check = text, text, text, text, text
		r.Experiment += text
		r.Parameters[text] = text + r.Parameters["slots"]
		r.Nodes[0].Name, r.Power[0].Meter, r.Versions[text] = text, text, text
	}))
	wantNone(t, w.html, "<script", "</title></svg>")
	wantNone(t, w.tables, "<script>", `"|`, "\n# [", "[a](", "http://")
	wantAll(t, w.tables, `\<script\>x\</script\>"\| \# \[a\](http\://b)`)
}

func TestOddResults(t *testing.T) {
	write(t, timed("unsized", 0, 0, 1), timed("no slots", 1, 0, 2), timed("no slots", 2, 0, 1), timed("instant", 1, 1, 0), timed("instant", 2, 1, 0, 1, 1))
	write(t, timed("zipped", 1, 1, 4), timed("zipped", 2, 2, 1), timed("same total", 1, 2, 1), timed("same total", 2, 1, 1))
	write(t, changed(syntheticSuite(), func(r *results.Run) { r.Status = results.Failed }))
	if _, _, err := Write(t.TempDir(), nil); err == nil {
		t.Error("a report on nothing was written")
	}
}

func TestAFullReportHasEverySection(t *testing.T) {
	wantAll(t, write(t, syntheticSuite()).html, ">Time</h3>", ">Speed-up and efficiency</h3>", ">Parameters</h3>", ">Systems side by side</h3>",
		">Power and energy: rack (snmp)</h3>", ">Utilisation</h3>", ">Failed runs</h2>", ">Hardware and versions</h2>")
	if *sampleFolder != "" {
		_, _, err := Write(*sampleFolder, syntheticSuite())
		must(t, err)
	}
}
