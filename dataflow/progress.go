package dataflow

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/sluice-engine/sluice/internal/console"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/settings"
)

const (
	redrawEvery = 100 * time.Millisecond
	// stallAfter is how long the same thing must hold a job up before that is said.
	stallAfter = 10 * time.Second
)

// showProgress returns when the job has ended.
func showProgress(job *Job, out *console.Console) {
	ticker := time.NewTicker(redrawEvery)
	defer ticker.Stop()
	defer out.Erase()
	// Bounded input of unknown size may be what the user is typing, which a redraw would erase.
	mayBeTyped := !job.plan.Unbounded() && console.IsTerminal(os.Stdin)
	var holdUp string
	var since time.Time
	for {
		select {
		case <-job.ended:
			return
		case <-ticker.C:
		}
		status := job.Status()
		if now := status.holdUp(); now != holdUp {
			holdUp, since = now, time.Now()
		} else if holdUp != "" && !since.IsZero() && time.Since(since) >= stallAfter {
			out.Print("waiting for %v: %s", stallAfter, holdUp)
			since = time.Time{}
		}
		if status.Progress >= 0 || !mayBeTyped {
			out.Progress(status.Progress, status.progressText())
		}
	}
}

// holdUp says what the job would be waiting for if it were stalled.
func (r *Result) holdUp() string {
	switch {
	case r.Waiting != "" || r.HeldBy == "":
		return r.Waiting
	case r.Watermark.IsZero():
		return r.HeldBy + " holds the watermark, having given no record yet"
	}
	return fmt.Sprintf("%s holds the watermark at %s", r.HeldBy, r.Watermark.Format(time.RFC3339Nano))
}

func (r *Result) progressText() string {
	parts := []string{r.Duration.Round(redrawEvery).String(), humanize.Comma(r.Read) + " records read"}
	if r.Rounds > 0 && r.Progress >= 1 {
		parts = append(parts, fmt.Sprintf("round %d of %d", r.Round, r.Rounds))
	}
	if !r.Watermark.IsZero() {
		parts = append(parts, "watermark "+r.Watermark.Format(time.RFC3339))
	}
	if r.Waiting != "" {
		parts = append(parts, r.Waiting)
	}
	return strings.Join(parts, "  ")
}

func summarize(r *Result, s *settings.Settings) string {
	if r.AlreadyFinished {
		return fmt.Sprintf("%s had already finished, so nothing was run; to run it again, remove %s", s.Name, s.CheckpointDir)
	}
	outcome := "finished in"
	if r.Stopped {
		outcome = "stopped after"
	}
	lines := []string{
		fmt.Sprintf("%s %s %v", s.Name, outcome, max(r.Duration.Round(time.Millisecond), time.Millisecond)),
		fmt.Sprintf("records: %s read, %s written", humanize.Comma(r.Read), humanize.Comma(r.Written)),
	}
	if r.Rounds > 0 {
		lines = append(lines, fmt.Sprintf("rounds: %d", r.Round))
	}
	if r.Spilled > 0 {
		lines = append(lines, "spilled to disk: "+memory.Size(r.Spilled))
	}
	if o := r.skewed; o != nil {
		most := slices.Max(o.BySubtask)
		lines = append(lines, fmt.Sprintf("skew: subtask %d of the %d of %s got %d%% of its records", slices.Index(o.BySubtask, most), len(o.BySubtask), o.Name, 100*most/o.RecordsIn))
	}
	if r.Retries > 0 {
		lines = append(lines, fmt.Sprintf("tasks retried: %d", r.Retries))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Counters)) {
		lines = append(lines, fmt.Sprintf("%s: %s", name, humanize.Comma(r.Counters[name])))
	}
	if r.ResumedFrom != "" {
		lines = append(lines, "resumed from "+r.ResumedFrom+"; the counts are since then")
	}
	if s.CheckpointDir != "" {
		lines = append(lines, english.Plural(r.Checkpoints, "checkpoint", "")+", "+english.Plural(r.Restarts, "restart", ""))
	}
	if r.Stopped && s.Savepoint != "" {
		lines = append(lines, "savepoint: "+s.Savepoint)
	}
	if r.Stopped && (r.Checkpoints > 0 || r.ResumedFrom != "") && s.CheckpointDir != "" {
		lines = append(lines, "the same command goes on from here, unless its input is a pipe")
	}
	return strings.Join(lines, "\n  ")
}
