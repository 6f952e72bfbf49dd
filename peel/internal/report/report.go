// Package report turns stored runs into what people read: a page of tables and plots, CSV, a comparison of two sets of
// results, and a plot of a Pareto front.
package report

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

// Write replaces a folder with the report on one suite's runs: report.html, which needs no other file, each plot as an
// SVG, and the tables as tables.md. It returns the page's path and the warnings that the page opens with.
func Write(folder string, runs []results.Run) (page string, warnings []string, err error) {
	if len(runs) == 0 {
		return "", nil, errors.New("there are no runs to report on")
	}
	d := compose(runs)
	html, err := d.html()
	if err != nil {
		return "", nil, err
	}
	files := map[string]string{"report.html": html, "tables.md": d.markdown()}
	for _, b := range d.Blocks {
		if b.Plot != nil {
			files[b.Plot.File] = string(b.Plot.SVG)
		}
	}
	if err := os.RemoveAll(folder); err != nil {
		return "", nil, err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", nil, err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644); err != nil {
			return "", nil, err
		}
	}
	return filepath.Join(folder, "report.html"), d.Warnings, nil
}

func compose(runs []results.Run) *document {
	cells := cellsOf(runs)
	d := &document{Title: joinWords(": ", runs[0].Bundle, runs[0].Suite), Summary: summary(runs), Warnings: warningsAbout(runs, cells)}
	addOverview(d, cells)
	for _, workload := range groupBy(cells, func(c *cell) string { return c.workload }) {
		d.chapter(workload[0].workload)
		addTimes(d, workload)
		addScaling(d, workload)
		addSweeps(d, workload)
		addSystems(d, workload)
		addPower(d, workload)
		addUtilisation(d, workload)
	}
	addFailures(d, runs)
	addEnvironment(d, runs)
	return d
}

func summary(runs []results.Run) string {
	counted := len(filter(runs, func(r results.Run) bool { return r.Counts() }))
	unsuccessful := len(filter(runs, failed))
	first, last := runs[0].Started, runs[0].Started
	for _, run := range runs {
		if run.Started.Before(first) {
			first = run.Started
		}
		if run.Started.After(last) {
			last = run.Started
		}
	}
	const minute = "2006-01-02 15:04"
	return fmt.Sprintf("%s, started %s UTC. The figures come from %d, which leaves out %s and %s.",
		count(len(runs), "run"), strings.Join(distinct([]string{first.UTC().Format(minute), last.UTC().Format(minute)}), " to "),
		counted, count(len(runs)-counted-unsuccessful, "warm-up"), count(unsuccessful, "failure"))
}
