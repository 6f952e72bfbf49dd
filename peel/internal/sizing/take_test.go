package sizing

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

// modelRun has 2 hours of work and 30 s of overhead, and needs 1 GiB and then 2 GiB a slot.
func modelRun(workers, slots int) results.Run {
	run := results.Run{
		Version: results.Version, Bundle: "kmeans", Suite: "full", Experiment: "sluice", Status: results.OK,
		Parameters: map[string]string{"workers": fmt.Sprint(workers), "slots": fmt.Sprint(slots)},
		Workers:    workers, Slots: slots, Seconds: 7200/float64(workers*slots) + 30,
		Nodes: []results.Node{{Name: "coordinator", Cores: 1, Usage: []results.Usage{{Memory: 99 << 30}}}},
	}
	for i := range workers {
		usage := []results.Usage{{Memory: 1 << 20}, {Memory: int64(1+2*slots) << 30}, {Memory: 1 << 30}}
		run.Nodes = append(run.Nodes, results.Node{Name: fmt.Sprint("w", i), Cores: 4, Memory: 16 << 30, Slots: slots, Usage: usage})
	}
	return run
}

func changed(run results.Run, change func(*results.Run)) results.Run {
	change(&run)
	return run
}

// store saves runs as if they were made in this order.
func store(t *testing.T, runs ...results.Run) string {
	t.Helper()
	root := t.TempDir()
	for i, run := range runs {
		run.Started = time.Unix(int64(i), 0)
		folder := filepath.Join(root, fmt.Sprint(i))
		if err := os.Mkdir(folder, 0o700); err != nil {
			t.Fatal(err)
		}
		if err := run.Save(folder); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestInputsComeFromTheRunsThatCount(t *testing.T) {
	slow := changed(modelRun(2, 4), func(run *results.Run) { run.Seconds = 9999 })
	folder := store(t,
		changed(slow, func(run *results.Run) { run.Fingerprint = "earlier" }),
		modelRun(1, 1), modelRun(1, 2), modelRun(2, 4), modelRun(2, 4), slow,
		changed(slow, func(run *results.Run) { run.WarmUp = true }),
		changed(slow, func(run *results.Run) { run.Status = results.Wrong }),
		changed(slow, func(run *results.Run) { run.Suite = "quick" }),
		changed(slow, func(run *results.Run) { run.Parameters = map[string]string{"k": "9"} }),
	)
	for args, want := range map[string][]string{
		"": {
			"5 runs of kmeans/full/sluice in", "work 2h from 3 median times on 1 to 8 slots, fitted within 0%", "overhead 30s",
			"task memory 2 GiB", "overhead memory 1 GiB", "cores 4 from the node w0", "memory 16 GiB",
			"kmeans/quick/sluice are left out", "kmeans/full/sluice k=9 are left out", "4-core 4 4 of 4 8m 1h 4.00",
		},
		"--tasks 720":                             {"task time 10s"},
		"--task-time 1m":                          {"tasks 120"},
		"--tasks 14400 --task-time 1s":            {"overhead 30s", "4-core 7 4 of 4"},
		"--overhead 0s":                           {"work 2h", "4-core 3 4 of 4 10m"},
		"--cores 8 --memory 8GiB":                 {"8-core 5 3 of 8"},
		"--cores 8 --memory 8GiB --task-memory 0": {"8-core 2 8 of 8"},
		"--json": {`"runs": 5`, `"name": "work", "value": "2h"`},
	} {
		out, err := runCommand(args+" --deadline 10m --results", folder)
		if err != nil {
			t.Errorf("%s: %v", args, err)
		}
		expectText(t, out, want...)
	}
}

func TestTheManualsCommandTakesResults(t *testing.T) {
	page, err := os.ReadFile("../../../docs/sizing.md")
	if err != nil {
		t.Fatal(err)
	}
	types := filepath.Join(t.TempDir(), "types.csv")
	if err := os.WriteFile(types, regexp.MustCompile(`(?s)<<END\n(.*?)END`).FindSubmatch(page)[1], 0o600); err != nil {
		t.Fatal(err)
	}
	runs := []results.Run{modelRun(1, 1), modelRun(1, 2), modelRun(2, 4)}
	for i := range runs {
		runs[i].Experiment = "kmeans"
	}
	args := regexp.MustCompile("```sh example\nsluice peel size (.*)").FindSubmatch(page)[1]
	out, err := runCommand(strings.NewReplacer(" results", " "+store(t, runs...), "types.csv", types).Replace(string(args)))
	if err != nil {
		t.Fatal(err)
	}
	expectText(t, out, "work 2h", "Cheapest within 10m", "large 1 16 of 16 8m")
}

func TestThinResultsAreNoted(t *testing.T) {
	for want, runs := range map[string][]results.Run{
		"cannot tell overhead from work": {modelRun(2, 2)},
		"task memory 2.5 GiB":            {modelRun(1, 2), modelRun(2, 2)},
		"no samples of memory":           {changed(modelRun(1, 2), func(run *results.Run) { run.Nodes[1].Usage = nil })},
		"work 2h from 2 median times on 1 to 4 slots": {
			modelRun(1, 1), changed(modelRun(1, 6), func(run *results.Run) { run.Seconds = modelRun(1, 4).Seconds }),
		},
	} {
		out, err := runCommand("--deadline 1h --results", store(t, runs...))
		if err != nil {
			t.Errorf("%s: %v", want, err)
		}
		expectText(t, out, want)
	}
}

func TestResultsThatCannotBeUsed(t *testing.T) {
	one := modelRun(1, 1)
	other := changed(one, func(run *results.Run) { run.Experiment = "flink" })
	for _, c := range []struct {
		args   string
		runs   []results.Run
		misuse bool
		want   string
	}{
		{"", nil, false, "no successful runs"},
		{"", []results.Run{one, other}, true, "flink, sluice"},
		{"--experiment spark", []results.Run{one}, true, ": sluice"},
		{"", []results.Run{changed(one, func(run *results.Run) { run.Workers = 0 })}, false, "how many workers"},
		{"", []results.Run{changed(one, func(run *results.Run) { run.Nodes = nil })}, true, "--cores"},
		{"--experiment sluice", []results.Run{other, one, changed(modelRun(3, 1), func(run *results.Run) { run.Seconds = one.Seconds })}, false, "no faster"},
	} {
		_, err := runCommand(c.args+" --deadline 1h --results", store(t, c.runs...))
		expectError(t, err, c.misuse, c.want)
	}
}

func TestNeitherTermOfAFitIsNegative(t *testing.T) {
	for want, points := range map[line][]point{
		{2, 1}:   {{1, 3}, {2, 5}},
		{0, 4}:   {{1, 5}, {2, 3}},
		{2.2, 0}: {{1, 1}, {2, 5}},
		{2, 0}:   {{2, 3}, {2, 5}},
	} {
		if got := fitLine(points); got != want {
			t.Errorf("%v: got %v, want %v", points, got, want)
		}
	}
}
