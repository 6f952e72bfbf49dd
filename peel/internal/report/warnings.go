package report

import (
	"fmt"
	"slices"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

func isCrowded(n results.Node) bool { return n.Cores > 0 && n.Slots > n.Cores }

// warningsAbout lists what a reader must know before trusting the figures.
func warningsAbout(runs []results.Run, cells []*cell) (warnings []string) {
	warn := func(format string, arguments ...any) {
		warnings = append(warnings, oneLine(fmt.Sprintf(format, arguments...)))
	}
	var crowded []results.Node
	for _, run := range runs {
		crowded = append(crowded, filter(run.Nodes, isCrowded)...)
	}
	if len(crowded) > 0 {
		worst := slices.MaxFunc(crowded, func(a, b results.Node) int { return a.Slots*b.Cores - b.Slots*a.Cores })
		warn("Slots outnumber cores on %s, with up to %d slots on %s. Slots that share a core do not show how a job scales. The table of times marks those runs.",
			joinWords(", ", sorted(collect(crowded, func(n results.Node) string { return n.Name }))...), worst.Slots, count(worst.Cores, "core"))
	}
	if n := len(filter(runs, failed)); n > 0 {
		warn("%d of %s failed, timed out or gave wrong output. No figure includes a failed run.", n, count(len(runs), "run"))
	}
	for _, c := range cells {
		if varies(c.runs, func(r results.Run) string { return r.Fingerprint }) {
			warn("The runs of %s differ in command, settings, binary or data, and their median mixes them.", c.name())
		}
	}
	counted := countedRuns(cells)
	for _, m := range metersOf(counted) {
		metered := filter(collect(counted, m.in), func(p *results.Power) bool { return p != nil })
		if n := len(filter(metered, func(p *results.Power) bool { return missedSamples(p) > 0 })); n > 0 {
			warn("The meter %s left gaps in %s.", m, count(n, "run"))
		}
		if n := len(metered) - len(m.values(counted, joules)); n > 0 {
			warn("The meter %s has no energy figure for %d of %s.", m, n, count(len(metered), "run"))
		}
	}
	return warnings
}
