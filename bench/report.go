package main

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A result is what the systems that ran a workload measured.
type result struct {
	workload
	timings []timing
}

type timing struct {
	system system
	runs   []measurement
}

// median takes the median of each quantity by itself.
func (t timing) median() measurement {
	return measurement{
		Whole:     medianOf(t.runs, func(m measurement) time.Duration { return m.Whole }),
		Job:       medianOf(t.runs, func(m measurement) time.Duration { return m.Job }),
		CPU:       medianOf(t.runs, func(m measurement) time.Duration { return m.CPU }),
		PeakBytes: medianOf(t.runs, func(m measurement) int64 { return m.PeakBytes }),
	}
}

func medianOf[T ~int64](runs []measurement, quantity func(measurement) T) T {
	var values []T
	for _, m := range runs {
		values = append(values, quantity(m))
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func byWholeTime(a, b measurement) int { return cmp.Compare(a.Whole, b.Whole) }

func report(results []result, chosen settings, environment []string) string {
	var times, ratios [][]string
	for _, r := range results {
		for _, t := range r.timings {
			m := t.median()
			spread := seconds(slices.MinFunc(t.runs, byWholeTime).Whole) + " to " + seconds(slices.MaxFunc(t.runs, byWholeTime).Whole)
			times = append(times, []string{r.name, t.system.String(), seconds(m.Whole), spread, seconds(m.Job), seconds(m.CPU), mebibytes(m.PeakBytes)})
		}
		if len(r.timings) > 1 && r.timings[0].system == (sluice{}) {
			ratios = append(ratios, r.ratios(chosen.scale == 1))
		}
	}
	return table(times, "Workload", "System", "Whole process", "Spread", "Without start-up", "CPU time", "Peak memory") +
		table(ratios, "Workload", "Best peer", "Times faster", "Target", "Times faster without start-up", "Share of its memory") +
		fmt.Sprintf("- Medians of %d after a warm-up, at scale %v\n- %s\n", chosen.repetitions, chosen.scale, strings.Join(environment, "\n- "))
}

// ratios compares Sluice, which is first, with the peer whose whole process is
// fastest. Targets hold at full size only.
func (r result) ratios(fullSize bool) []string {
	best := slices.MinFunc(r.timings[1:], func(a, b timing) int { return byWholeTime(a.median(), b.median()) })
	ours, theirs := r.timings[0].median(), best.median()
	faster := float64(theirs.Whole) / float64(ours.Whole)
	target := "none"
	if r.target > 0 && fullSize {
		target = fmt.Sprintf("%v, met", r.target)
		if faster < r.target {
			target = fmt.Sprintf("%v, **missed**", r.target)
		}
	}
	return []string{
		r.name, best.system.String(), fmt.Sprintf("%.1f", faster), target,
		fmt.Sprintf("%.1f", float64(theirs.Job)/float64(ours.Job)),
		fmt.Sprintf("%.2f", float64(ours.PeakBytes)/float64(theirs.PeakBytes)),
	}
}

// table renders Markdown, or nothing if there are no rows.
func table(rows [][]string, header ...string) string {
	if len(rows) == 0 {
		return ""
	}
	var text strings.Builder
	rule := slices.Repeat([]string{"---"}, len(header))
	for _, row := range append([][]string{header, rule}, rows...) {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(row, " | "))
	}
	return text.String() + "\n"
}

func seconds(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.3f s", d.Seconds())
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func mebibytes(bytes int64) string { return fmt.Sprintf("%d MiB", bytes>>20) }

// describeMachine names the processor and the memory where Linux tells them.
func describeMachine() string {
	facts := []string{fmt.Sprintf("%d cores", runtime.NumCPU())}
	if model := procValue("/proc/cpuinfo", "model name"); model != "" {
		facts = append(facts, model)
	}
	if kibibytes, err := strconv.ParseFloat(strings.TrimSuffix(procValue("/proc/meminfo", "MemTotal"), " kB"), 64); err == nil {
		facts = append(facts, fmt.Sprintf("%.0f GiB of memory", kibibytes/(1<<20)))
	}
	return strings.Join(append(facts, runtime.GOOS+"/"+runtime.GOARCH, runtime.Version()), ", ")
}

func procValue(file, name string) string {
	text, _ := os.ReadFile(file) // no file is no match
	if match := regexp.MustCompile(`(?m)^` + name + `\s*:\s*(.*)$`).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}
