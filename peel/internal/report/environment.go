package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

var hardwareHeadings = []string{"Node", "Platform", "CPU", "Cores", "Memory (GiB)", "Governor", "Kernel set", "Linux"}

func hardware(n results.Node) []string {
	memory := ""
	if n.Memory > 0 {
		memory = fmt.Sprintf("%.1f", float64(n.Memory)/(1<<30))
	}
	return []string{n.Name, n.Platform, n.CPU, known(n.Cores), memory, n.Governor, n.Kernels, n.Linux}
}

func pairs(m map[string]string) [][]string {
	return collect(slices.Sorted(maps.Keys(m)), func(name string) []string { return []string{name, m[name]} })
}

func addEnvironment(d *document, runs []results.Run) {
	d.chapter("Hardware and versions")
	add := func(caption string, headings []string, runs []results.Run, rows func(results.Run) [][]string) {
		same := groupBy(slices.Concat(collect(runs, rows)...), func(row []string) string { return strings.Join(row, "\x00") })
		d.addTable(&table{Caption: caption, Headings: headings, Rows: collect(same, func(rows [][]string) []string { return rows[0] })})
	}
	add("Nodes. One that changed between runs has a row for each state.", hardwareHeadings, runs,
		func(r results.Run) [][]string { return collect(r.Nodes, hardware) })
	add("Versions.", []string{"System", "Version"}, runs, func(r results.Run) [][]string { return pairs(r.Versions) })
	add("Data sets.", []string{"Data set", "SHA-256"}, runs, func(r results.Run) [][]string { return pairs(r.Data) })
	add("Checks of the output.", []string{"Experiment", "System", "Compared with"}, filter(runs, func(r results.Run) bool { return r.Counts() }),
		func(r results.Run) [][]string {
			return [][]string{{r.Experiment, r.System, cmp.Or(r.Check, "nothing")}}
		})
}

// facts is what the runs ran on, by names such as "version of flink". A fact that changed has all its values.
func facts(runs []results.Run) map[string]string {
	all := map[string][]string{}
	note := func(name, value string) {
		if value != "" && !slices.Contains(all[name], value) {
			all[name] = append(all[name], value)
		}
	}
	for _, run := range runs {
		for system, version := range run.Versions {
			note("version of "+system, version)
		}
		for name, checksum := range run.Data {
			note("data set "+name, checksum[:min(len(checksum), 12)])
		}
		for _, node := range run.Nodes {
			for i, value := range hardware(node)[1:] {
				note("node "+node.Name+": "+hardwareHeadings[i+1], value)
			}
		}
	}
	joined := map[string]string{}
	for name, values := range all {
		joined[name] = strings.Join(sorted(values), ", ")
	}
	return joined
}
