package report

import (
	"strconv"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

func addFailures(d *document, runs []results.Run) {
	d.chapter("Failed runs")
	t := &table{
		Caption:  "These runs failed, timed out or gave wrong output. They are in no figure.",
		Headings: []string{"Experiment", "Parameters", "Repetition", "Status", "Exit status", "Error"},
	}
	for _, run := range filter(runs, failed) {
		repetition := strconv.Itoa(run.Repetition)
		if run.WarmUp {
			repetition += " (warm-up)"
		}
		t.add(run.Experiment, run.Setting(), repetition, string(run.Status), strconv.Itoa(run.ExitStatus), shorten(run.Error, 2000))
	}
	d.addTable(t)
}
