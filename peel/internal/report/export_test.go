package report

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

func TestExport(t *testing.T) {
	runs := timed("=1+1", 2, 4, 1.25, 3)
	runs[0].Parameters["shift"] = "-1.5"
	runs[0].Power = []results.Power{{Meter: "sheet", Kind: "model", Estimate: true, Energy: &results.Energy{Joules: 12, JoulesAboveIdle: new(-0.5)}}}
	runs[1].Parameters["shift"] = "-1+A1"
	runs[1].Status, runs[1].Error = results.Failed, "\t@a,\"b\"\nc"
	var out strings.Builder
	must(t, Export(&out, runs))
	rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	must(t, err)
	for name, want := range map[string][]string{
		"experiment":                    {"'=1+1", "'=1+1"},
		"workers":                       {"2", "2"},
		"parameter.shift":               {"-1.5", "'-1+A1"},
		"seconds":                       {"1.25", "3"},
		"status":                        {"ok", "failed"},
		"error":                         {"", "'\t@a,\"b\"\nc"},
		"meter.sheet.estimate":          {"true", ""},
		"meter.sheet.joules":            {"12", ""},
		"meter.sheet.joules_above_idle": {"-0.5", ""},
		"meter.sheet.idle_watts":        {"", ""},
	} {
		if got := collect(rows[1:], func(row []string) string { return row[slices.Index(rows[0], name)] }); !slices.Equal(got, want) {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}
