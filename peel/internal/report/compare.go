package report

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

const (
	// fewestRuns is for each side. With two, the interval is too wide to mean anything.
	fewestRuns = 3
	// leastChange keeps runs that happen to agree closely from making a trifle look certain.
	leastChange = 0.01

	tooFew      = "too few runs"
	withinNoise = "within noise"
)

// Compare writes a table of what changed beyond noise in time and in each meter's energy, then what is on one side
// only, and how hardware, versions and data differ.
func Compare(w io.Writer, before, after []results.Run) error {
	if len(before) == 0 || len(after) == 0 {
		return errors.New("a comparison needs runs on both sides")
	}
	var changes, unmatched, failures, differences [][]string
	for _, pair := range pairUp(before, after) {
		old, now := pair[0], pair[1]
		switch {
		case now == nil:
			unmatched = append(unmatched, []string{old.experiment, results.Spell(old.parameters()), "only before"})
		case old == nil:
			unmatched = append(unmatched, []string{now.experiment, results.Spell(now.parameters()), "only after"})
		default:
			key := []string{old.experiment, results.Spell(old.parameters())}
			for _, row := range changesBetween(old, now) {
				changes = append(changes, slices.Concat(key, row))
			}
			if old.failures+now.failures > 0 {
				failures = append(failures, slices.Concat(key, []string{old.failureRate(), now.failureRate()}))
			}
		}
	}
	oldFacts, newFacts := facts(before), facts(after)
	for _, name := range sorted(slices.AppendSeq(slices.Collect(maps.Keys(oldFacts)), maps.Keys(newFacts))) {
		if oldFacts[name] != newFacts[name] {
			differences = append(differences, []string{name, oldFacts[name], newFacts[name]})
		}
	}

	var out strings.Builder
	writeColumns(&out, changes, "EXPERIMENT", "PARAMETERS", "MEASURE", "RUNS", "BEFORE", "AFTER", "CHANGE", "99% INTERVAL", "VERDICT")
	writeColumns(&out, failures, "FAILED RUNS", "PARAMETERS", "BEFORE", "AFTER")
	writeColumns(&out, unmatched, "ON ONE SIDE", "PARAMETERS", "SIDE")
	writeColumns(&out, differences, "WHAT DIFFERS", "BEFORE", "AFTER")
	out.WriteString(conclusion(collect(changes, func(row []string) string { return row[len(row)-1] })))
	_, err := io.WriteString(w, out.String())
	return err
}

// pairUp matches cells by experiment and parameters, and by suite too if a side has several. A missing side is nil.
func pairUp(before, after []results.Run) (pairs [][2]*cell) {
	suite := func(r results.Run) string { return r.Suite }
	bySuite := varies(before, suite) || varies(after, suite)
	index := map[[2]string]int{}
	for side, runs := range [][]results.Run{before, after} {
		for _, c := range cellsOf(collect(runs, func(r results.Run) results.Run {
			if bySuite {
				r.Experiment = r.Suite + "/" + r.Experiment
			}
			return r
		})) {
			key := [2]string{c.experiment, results.Spell(c.parameters())}
			if _, seen := index[key]; !seen {
				index[key] = len(pairs)
				pairs = append(pairs, [2]*cell{})
			}
			pairs[index[key]][side] = c
		}
	}
	return pairs
}

func (c *cell) failureRate() string {
	return fmt.Sprintf("%d of %d", c.failures, c.failures+len(c.runs))
}

func changesBetween(before, after *cell) [][]string {
	rows := [][]string{change("time", "s", "faster", "slower", collect(before.runs, secondsOf), collect(after.runs, secondsOf))}
	for _, m := range metersOf(slices.Concat(before.runs, after.runs)) {
		rows = append(rows, change("energy, "+m.String(), "J", "less energy", "more energy", m.values(before.runs, joules), m.values(after.runs, joules)))
	}
	return rows
}

// change is a row from its measure to its verdict.
func change(measure, unit, lower, higher string, before, after []float64) []string {
	positive := func(value float64) bool { return value > 0 }
	before, after = filter(before, positive), filter(after, positive)
	level := func(values []float64) string {
		if len(values) == 0 {
			return ""
		}
		return number(geometricMean(values)) + " " + unit
	}
	row := []string{measure, fmt.Sprintf("%d, %d", len(before), len(after)), level(before), level(after)}
	switch {
	case len(before) == 0 && len(after) == 0:
		return append(row, "", "", tooFew)
	case len(after) == 0:
		return append(row, "", "", "only before")
	case len(before) == 0:
		return append(row, "", "", "only after")
	}
	ratio := geometricMean(after) / geometricMean(before)
	if min(len(before), len(after)) < fewestRuns {
		return append(row, signedPercent(ratio), "", tooFew)
	}
	low, high := ratioInterval(before, after)
	verdict := withinNoise
	switch {
	case high < 1 && ratio <= 1-leastChange:
		verdict = lower
	case low > 1 && ratio >= 1+leastChange:
		verdict = higher
	}
	return append(row, signedPercent(ratio), signedPercent(low)+" to "+signedPercent(high), verdict)
}

func signedPercent(ratio float64) string { return fmt.Sprintf("%+.1f%%", 100*(ratio-1)) }

func conclusion(verdicts []string) string {
	if len(verdicts) == 0 {
		return "The two sides have no experiment with the same parameters.\n"
	}
	judged := filter(verdicts, func(v string) bool { return v != tooFew && !strings.HasPrefix(v, "only ") })
	text := fmt.Sprintf("Changed beyond noise: %d of %s judged.\n", len(filter(judged, func(v string) bool { return v != withinNoise })), count(len(judged), "figure"))
	if n := len(verdicts) - len(judged); n > 0 {
		text += fmt.Sprintf("Not judged: %d, since a verdict needs %d runs with a figure on each side.\n", n, fewestRuns)
	}
	return text + "Figures are geometric means. A change counts if it is 1% or more and its 99% interval (Welch's t) excludes zero.\n"
}

// writeColumns writes nothing if there are no rows, and a dash for an empty field.
func writeColumns(out *strings.Builder, rows [][]string, headings ...string) {
	if len(rows) == 0 {
		return
	}
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{headings}, rows...) {
		fmt.Fprintln(columns, strings.Join(collect(row, func(text string) string {
			if text == "" {
				return "-"
			}
			return oneLine(text)
		}), "\t"))
	}
	columns.Flush()
	out.WriteString("\n")
}
