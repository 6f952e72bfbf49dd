package report

import (
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

type csvColumn struct {
	name string
	of   func(results.Run) string
}

// Export writes CSV with a row for each run, warm-ups and failures included. A figure that is not known is empty.
func Export(w io.Writer, runs []results.Run) error {
	columns := csvColumns(runs)
	rows := [][]string{collect(columns, func(c csvColumn) string { return asText(c.name) })}
	for _, run := range runs {
		rows = append(rows, collect(columns, func(c csvColumn) string { return asText(c.of(run)) }))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// asText puts an apostrophe before what a spreadsheet would take for a formula.
func asText(text string) string {
	start := strings.TrimSpace(text)
	if start != "" && strings.ContainsAny(start[:1], "=+-@") && !decimal.MatchString(text) {
		return "'" + text
	}
	return text
}

func exact(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

func exactIfKnown(value float64) string {
	if value == 0 {
		return ""
	}
	return exact(value)
}

func csvColumns(runs []results.Run) []csvColumn {
	columns := []csvColumn{
		{"bundle", func(r results.Run) string { return r.Bundle }},
		{"suite", func(r results.Run) string { return r.Suite }},
		{"experiment", func(r results.Run) string { return r.Experiment }},
		{"workload", func(r results.Run) string { return r.Workload }},
		{"system", func(r results.Run) string { return r.System }},
		{"workers", func(r results.Run) string { return known(r.Workers) }},
		{"slots", func(r results.Run) string { return known(r.Slots) }},
	}
	var parameters []string
	for _, run := range runs {
		parameters = slices.AppendSeq(parameters, maps.Keys(run.Parameters))
	}
	for _, name := range sorted(parameters) {
		columns = append(columns, csvColumn{"parameter." + name, func(r results.Run) string { return r.Parameters[name] }})
	}
	columns = append(columns, []csvColumn{
		{"repetition", func(r results.Run) string { return strconv.Itoa(r.Repetition) }},
		{"warm_up", func(r results.Run) string { return strconv.FormatBool(r.WarmUp) }},
		{"status", func(r results.Run) string { return string(r.Status) }},
		{"exit_status", func(r results.Run) string { return strconv.Itoa(r.ExitStatus) }},
		{"started", func(r results.Run) string { return r.Started.UTC().Format(time.RFC3339) }},
		{"seconds", func(r results.Run) string { return exactIfKnown(r.Seconds) }},
		{"own_seconds", func(r results.Run) string { return exactIfKnown(r.OwnSeconds) }},
		{"cpu_seconds", func(r results.Run) string { return exactIfKnown(r.CPUSeconds) }},
		{"peak_memory", func(r results.Run) string { return exactIfKnown(r.PeakMemory) }},
		{"executions", func(r results.Run) string { return strconv.Itoa(r.Executions) }},
		{"window_seconds", func(r results.Run) string { return exactIfKnown(r.Window) }},
		{"records", func(r results.Run) string { return exactIfKnown(float64(r.Records)) }},
		{"cost", func(r results.Run) string { return exactIfKnown(r.Cost) }},
	}...)
	for _, name := range distinct(collect(metersOf(runs), func(m meter) string { return m.name })) {
		columns = append(columns, meterColumns(name)...)
	}
	return append(columns, []csvColumn{
		{"nodes", func(r results.Run) string {
			return strings.Join(collect(r.Nodes, func(n results.Node) string { return n.Name }), " ")
		}},
		{"versions", func(r results.Run) string { return results.Spell(r.Versions) }},
		{"data", func(r results.Run) string { return results.Spell(r.Data) }},
		{"fingerprint", func(r results.Run) string { return r.Fingerprint }},
		{"check", func(r results.Run) string { return r.Check }},
		{"error", func(r results.Run) string { return r.Error }},
	}...)
}

func meterColumns(name string) []csvColumn {
	column := func(suffix string, of func(results.Power) string) csvColumn {
		return csvColumn{"meter." + name + "." + suffix, func(r results.Run) string {
			if i := slices.IndexFunc(r.Power, func(p results.Power) bool { return p.Meter == name }); i >= 0 {
				return of(r.Power[i])
			}
			return ""
		}}
	}
	energy := func(suffix string, of quantity) csvColumn {
		return column(suffix, func(p results.Power) string {
			if p.Energy == nil || of(p.Energy) == nil {
				return ""
			}
			return exact(*of(p.Energy))
		})
	}
	return []csvColumn{
		column("kind", func(p results.Power) string { return p.Kind }),
		column("estimate", func(p results.Power) string { return strconv.FormatBool(meterOf(p).estimate) }),
		energy("mean_watts", meanWatts),
		energy("idle_watts", idleWatts),
		energy("joules", joules),
		energy("joules_above_idle", joulesAboveIdle),
		energy("joules_per_record", joulesPerRecord),
		column("samples", func(p results.Power) string { return strconv.Itoa(len(p.Samples)) }),
		column("samples_missed", func(p results.Power) string { return strconv.Itoa(missedSamples(&p)) }),
		column("note", func(p results.Power) string { return p.Note }),
	}
}
