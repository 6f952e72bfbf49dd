package watch

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/memory"
)

// Summarize describes a job that has finished or been stopped.
func Summarize(job api.Job) string {
	if job.AlreadyFinished {
		return fmt.Sprintf("%s had already finished, so nothing was run; to run it again, remove %s", job.Name, job.CheckpointDir)
	}
	outcome := "finished in"
	if job.Drained {
		outcome = "was drained after"
	} else if job.Stopped {
		outcome = "stopped after"
	}
	lines := append([]string{fmt.Sprintf("%s %s %v", job.Name, outcome, max(time.Duration(job.Duration).Round(time.Millisecond), time.Millisecond))}, Figures(job)...)
	if job.Stopped && job.Savepoint != "" {
		lines = append(lines, "savepoint: "+job.Savepoint)
	}
	if job.Stopped && !job.Drained && (job.Checkpoints > 0 || job.ResumedFrom != "") && job.CheckpointDir != "" {
		lines = append(lines, "the same command goes on from here, unless its input is a pipe")
	}
	return strings.Join(lines, "\n  ")
}

// Figures is what a job has done, a line for each thing.
func Figures(job api.Job) []string {
	lines := []string{fmt.Sprintf("records: %s read, %s written", humanize.Comma(job.Read), humanize.Comma(job.Written))}
	if job.Rounds > 0 {
		lines = append(lines, fmt.Sprintf("rounds: %d", job.Round))
	}
	if job.Spilled > 0 {
		lines = append(lines, "spilled to disk: "+memory.Size(job.Spilled))
	}
	if at := slices.IndexFunc(job.Operators, func(o api.Operator) bool { return o.Skew != nil }); at >= 0 {
		o := job.Operators[at]
		lines = append(lines, fmt.Sprintf("skew: subtask %d of the %d of %s got %d%% of its records", o.Skew.Subtask, len(o.BySubtask), o.Name, int(100*o.Skew.Share)))
	}
	if job.Retries > 0 {
		lines = append(lines, fmt.Sprintf("tasks retried: %d", job.Retries))
	}
	if job.Given > 0 {
		lines = append(lines, fmt.Sprintf("queued tasks moved to a less loaded node: %d", job.Given))
	}
	if job.Speculated > 0 {
		lines = append(lines, fmt.Sprintf("slow tasks copied: %d", job.Speculated))
	}
	for _, name := range slices.Sorted(maps.Keys(job.Counters)) {
		lines = append(lines, fmt.Sprintf("%s: %s", name, humanize.Comma(job.Counters[name])))
	}
	gauges := job.Gauges()
	for _, name := range slices.Sorted(maps.Keys(gauges)) {
		lines = append(lines, fmt.Sprintf("%s: %s", name, humanize.Commaf(gauges[name])))
	}
	if job.ResumedFrom != "" {
		lines = append(lines, "resumed from "+job.ResumedFrom+"; the counts are since then")
	}
	if job.CheckpointDir != "" || job.Restarts > 0 {
		lines = append(lines, english.Plural(job.Checkpoints, "checkpoint", "")+", "+english.Plural(job.Restarts, "restart", ""))
	}
	return lines
}
