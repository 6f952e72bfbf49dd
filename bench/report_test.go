package main

import (
	"strings"
	"testing"
	"time"
)

func TestReport(t *testing.T) {
	timed := func(s system, mebibytes int64, seconds ...time.Duration) timing {
		runs := make([]measurement, len(seconds))
		for i, n := range seconds {
			whole := n * time.Second
			runs[i] = measurement{Whole: whole, Job: whole - time.Second, CPU: 2 * whole, PeakBytes: mebibytes << 20}
		}
		return timing{s, runs}
	}
	timings := []timing{timed(sluice{}, 100, 9, 2, 3), timed(peer("flink"), 200, 5, 20, 30), timed(peer("spark"), 400, 11, 13)}
	results := []result{
		{workload{name: "easy", target: 4}, timings},
		{workload{name: "hard", target: 5}, timings},
		{workload{name: "peers-only", target: 5}, timings[1:]},
	}
	text := report(results, settings{repetitions: 3, scale: 1}, nil)
	for _, want := range []string{
		"| easy | sluice | 3.00 s | 2.00 s to 9.00 s | 2.00 s | 6.00 s | 100 MiB |\n",
		"| easy | spark | 4.0 | 4, met | 5.5 | 0.25 |\n",
		"| hard | spark | 4.0 | 5, **missed** | 5.5 | 0.25 |\n\n",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	if scaled := report(results, settings{repetitions: 3, scale: 0.1}, nil); strings.Contains(scaled, "missed") {
		t.Errorf("a scaled run was held to a target:\n%s", scaled)
	}
}
