package sizing

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/stats"
	"github.com/sluice-engine/sluice/peel/internal/results"
)

// series is runs that do the same work on clusters of different sizes.
type series struct {
	name string
	// settings has the repetitions of each.
	settings [][]results.Run
	// others names the experiment's series that were left out.
	others []string
}

// readSeries returns the experiment's series with the most sizes, and of those the latest.
func readSeries(folder, experiment string) (chosen series, err error) {
	runs, err := results.ReadAll(folder)
	if err != nil {
		return chosen, err
	}
	runs = slices.DeleteFunc(runs, func(run results.Run) bool { return !run.Counts() })
	experiments := groupBy(runs, func(run results.Run) string { return run.Experiment })
	names := slices.Sorted(maps.Keys(experiments))
	switch {
	case len(names) == 0:
		return chosen, fmt.Errorf("%s has no successful runs, other than any warm-ups", folder)
	case experiment == "" && len(names) == 1:
		experiment = names[0]
	case experiments[experiment] == nil:
		return chosen, control.Misusef("give --experiment as one of those with successful runs in %s: %s", folder, strings.Join(names, ", "))
	}
	runs = slices.DeleteFunc(experiments[experiment], func(run results.Run) bool { return run.Workers < 1 || run.Slots < 1 })
	if len(runs) == 0 {
		return chosen, fmt.Errorf("the runs of %s in %s do not say how many workers and slots they had", experiment, folder)
	}
	all := groupBy(runs, seriesName)
	for _, run := range slices.Backward(runs) {
		name := seriesName(run)
		if members, unseen := all[name]; unseen {
			if settings := currentSettings(members); len(settings) > len(chosen.settings) {
				chosen.name, chosen.settings = name, settings
			}
			chosen.others = append(chosen.others, name)
			delete(all, name)
		}
	}
	chosen.others = slices.DeleteFunc(chosen.others, func(name string) bool { return name == chosen.name })
	return chosen, nil
}

// seriesName spells all that can make the work differ.
func seriesName(run results.Run) string {
	run.Parameters = maps.Clone(run.Parameters)
	delete(run.Parameters, "workers")
	delete(run.Parameters, "slots")
	name := strings.TrimSpace(fmt.Sprintf("%s/%s/%s %s", run.Bundle, run.Suite, run.Experiment, run.Setting()))
	if run.Records > 0 {
		name += fmt.Sprintf(" (%d records)", run.Records)
	}
	return name
}

// currentSettings groups runs, which are oldest first, and drops those from before a setting last changed.
func currentSettings(runs []results.Run) (settings [][]results.Run) {
	groups := groupBy(runs, func(run results.Run) string { return fmt.Sprint(run.Workers, run.Slots) })
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		latest := groups[key][len(groups[key])-1].Fingerprint
		settings = append(settings, slices.DeleteFunc(groups[key], func(run results.Run) bool { return run.Fingerprint != latest }))
	}
	return settings
}

func groupBy[T any](items []T, key func(T) string) map[string][]T {
	groups := map[string][]T{}
	for _, item := range items {
		k := key(item)
		groups[k] = append(groups[k], item)
	}
	return groups
}

// times has each setting's median seconds, against the inverse of its slots.
// Slots beyond a node's cores do no more work, and are not counted.
func (s series) times() (points []point, oversubscribed bool) {
	for _, runs := range s.settings {
		var seconds []float64
		for _, run := range runs {
			seconds = append(seconds, run.Seconds)
		}
		slots := runs[0].Workers * runs[0].Slots
		for _, node := range runs[0].Nodes {
			if node.Cores > 0 && node.Slots > node.Cores {
				slots, oversubscribed = slots-(node.Slots-node.Cores), true
			}
		}
		points = append(points, point{1 / float64(max(slots, 1)), stats.Median(seconds)})
	}
	return points, oversubscribed
}

// memoryPeaks has a node's median peak against its slots. Of the settings that
// put as many slots on a node, the one that needed most counts.
func (s series) memoryPeaks() (points []point) {
	highest := map[int]float64{}
	for _, runs := range s.settings {
		peaks := map[int][]float64{}
		for _, run := range runs {
			for slots, peak := range peaksBySlots(run) {
				peaks[slots] = append(peaks[slots], float64(peak))
			}
		}
		for slots, values := range peaks {
			highest[slots] = max(highest[slots], stats.Median(values))
		}
	}
	for _, slots := range slices.Sorted(maps.Keys(highest)) {
		points = append(points, point{float64(slots), highest[slots]})
	}
	return points
}

func peaksBySlots(run results.Run) map[int]int64 {
	peaks := map[int]int64{}
	for _, node := range run.Nodes {
		for _, usage := range node.Usage {
			if node.Slots > 0 && usage.Memory > 0 {
				peaks[node.Slots] = max(peaks[node.Slots], usage.Memory)
			}
		}
	}
	return peaks
}

// workerNode returns the first machine that had slots and is described.
func (s series) workerNode() (node results.Node, found bool) {
	for _, runs := range s.settings {
		for _, node := range runs[0].Nodes {
			if node.Slots > 0 && node.Cores > 0 {
				return node, true
			}
		}
	}
	return node, false
}
