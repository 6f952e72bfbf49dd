// Package diagnosis says in plain words why a job is slow or stuck.
package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/memory"
)

// The kinds of finding, from those that stop a job to those that only slow it.
const (
	Restarting = "restarting"
	Slots      = "slots"
	Waiting    = "waiting"
	Stuck      = "stuck"
	Checkpoint = "checkpoint"
	Watermark  = "watermark"
	Skew       = "skew"
	Bottleneck = "bottleneck"
	Spilling   = "spilling"
)

// Kinds lists them in that order.
var Kinds = []string{Restarting, Slots, Waiting, Stuck, Checkpoint, Watermark, Skew, Bottleneck, Spilling}

const (
	// standstill is how long a call, a watermark or a checkpoint must have stood still.
	standstill = 5 * time.Second
	// saturated is the share of its time that a subtask must be busy to set a job's pace.
	saturated = 0.75
	// heldBack is the share of its time that a chain must wait for its consumers for that to be said.
	heldBack = 0.2
)

// Add gives a job its findings and its headline. One that has ended gets only those that its totals show.
func Add(job *api.Job) {
	checks := []func(*api.Job) []api.Finding{waiting, stuck, checkpoints, watermark, skew, bottleneck, spilling}
	if job.Status.Ended() {
		checks = []func(*api.Job) []api.Finding{skew, spilling}
	}
	job.Diagnosis, job.Headline = nil, ""
	for _, check := range checks {
		job.Diagnosis = append(job.Diagnosis, check(job)...)
	}
	if job.Status == api.Failed {
		job.Headline, _, _ = strings.Cut(job.Error, "\n")
	} else if len(job.Diagnosis) > 0 {
		job.Headline = job.Diagnosis[0].Text
	}
}

func has(job *api.Job, kinds ...string) bool {
	return slices.ContainsFunc(job.Diagnosis, func(f api.Finding) bool { return slices.Contains(kinds, f.Kind) })
}

func waiting(job *api.Job) []api.Finding {
	switch {
	case job.Status == api.Restarting:
		found := api.Finding{Kind: Restarting, Text: "The job is restarting after a failure."}
		for _, failure := range job.Failures {
			if failure.Root {
				found.Text = "The job is restarting after a failure: " + failure.Cause
			}
		}
		return []api.Finding{found}
	case strings.HasPrefix(job.Waiting, "needs "):
		return []api.Finding{{Kind: Slots, Text: "Slots are missing: the job " + job.Waiting + ".", Advice: "Add a TaskManager, end another job, or lower the parallelism."}}
	case job.Waiting != "":
		return []api.Finding{{Kind: Waiting, Text: "The job is held up: " + job.Waiting + "."}}
	}
	return nil
}

func stuck(job *api.Job) (found []api.Finding) {
	for _, worker := range job.Workers {
		if time.Duration(worker.Silent) >= standstill {
			found = append(found, api.Finding{
				Kind: Stuck, Text: fmt.Sprintf("The worker on %s has not reported for %v, so its figures are old.", worker.TaskManager, seconds(worker.Silent)),
				Advice: "It is still starting, or it is frozen or cut off, and is then replaced after the heartbeat time-out.",
			})
		}
	}
	for id, o := range job.Operators {
		// An operator that has said what it waits for needs no guess.
		if o.Call != nil && time.Duration(o.Call.Duration) >= standstill && !strings.HasPrefix(job.Waiting, o.Name+": ") {
			found = append(found, api.Finding{
				Kind: Stuck, Operator: &id,
				Text:   fmt.Sprintf("%s is stuck: subtask %d has been in one call for %v.", named(o), o.Call.Subtask, seconds(o.Call.Duration)),
				Advice: "The worker's goroutine profile shows what it waits for.",
			})
		}
	}
	return found
}

func checkpoints(job *api.Job) []api.Finding {
	ended := job.CheckpointHistory
	var current api.Checkpoint
	if n := len(ended); n > 0 && ended[n-1].Status == api.Running {
		ended, current = ended[:n-1], ended[n-1]
	}
	failed := 0
	for failed < len(ended) && ended[len(ended)-1-failed].Status == api.Failed {
		failed++
	}
	const advice = "No output is committed until one completes."
	switch {
	case failed == 1:
		return []api.Finding{{Kind: Checkpoint, Text: "The last checkpoint failed: " + ended[len(ended)-1].Error, Advice: advice}}
	case failed > 1:
		return []api.Finding{{Kind: Checkpoint, Text: fmt.Sprintf("The last %d checkpoints failed: %s", failed, ended[len(ended)-1].Error), Advice: advice}}
	case time.Duration(current.Duration) >= standstill:
		return []api.Finding{{Kind: Checkpoint, Text: fmt.Sprintf("Checkpoint %d has been under way for %v, and waits for %s.", current.Number, seconds(current.Duration), current.Awaited), Advice: advice}}
	}
	return nil
}

func watermark(job *api.Job) []api.Finding {
	if job.HeldBy == "" || time.Duration(job.HeldFor) < standstill || has(job, Stuck, Restarting) {
		return nil
	}
	held := fmt.Sprintf("%s has held the watermark at %s for %v", job.HeldBy, job.Watermark.Format(time.RFC3339), seconds(job.HeldFor))
	if job.Watermark.IsZero() {
		held = fmt.Sprintf("%s has held the watermark for %v, having given no record yet", job.HeldBy, seconds(job.HeldFor))
	}
	if !job.Reached.After(job.Watermark) {
		// Sources that wait for their consumers have later records, and are not the cause.
		if slices.ContainsFunc(job.Operators, func(o api.Operator) bool { return o.Source && job.Chains[o.Chain].BackPressured >= heldBack }) {
			return nil
		}
		return []api.Finding{{Kind: Watermark, Text: "Event time stands still: " + held + ", and no split is ahead of it.", Advice: "Windows close when later records come."}}
	}
	return []api.Finding{{
		Kind: Watermark, Text: fmt.Sprintf("Event time stands still: %s, while others have reached %s.", held, job.Reached.Format(time.RFC3339)),
		Advice: "No window closes until it moves. If it may be silent, give the event-time operator an idle time-out.",
	}}
}

func skew(job *api.Job) (found []api.Finding) {
	for id, o := range job.Operators {
		if o.Skew == nil {
			continue
		}
		uneven := fmt.Sprintf("subtask %d of the %d of %s gets %s of its records", o.Skew.Subtask, len(o.BySubtask), named(o), percent(o.Skew.Share))
		finding := api.Finding{Kind: Skew, Operator: &id, Text: "The keys are spread unevenly: " + uneven + ".", Advice: "Choose a key with more values."}
		for _, exchange := range job.Exchanges {
			if hot := exchange.HotKey; exchange.To == id && hot != nil {
				finding.Text = fmt.Sprintf("The key %q is hot, with about %s of the records: %s.", hot.Key, percent(hot.Share), uneven)
				finding.Advice = "More parallelism will not help one key. Aggregate before the shuffle, or split the key."
			}
		}
		found = append(found, finding)
	}
	return found
}

// bottleneck names the costliest operator of the busiest chain. A chain that waits for its consumers is not busy.
func bottleneck(job *api.Job) []api.Finding {
	var busiest *api.ChainLoad
	for i := range job.Chains {
		if chain := &job.Chains[i]; chain.Running > 0 && chain.MostBusy >= saturated && (busiest == nil || pressure(job, i) > pressure(job, job.Operators[busiest.Operators[0]].Chain)) {
			busiest = chain
		}
	}
	if busiest == nil || has(job, Stuck, Waiting, Restarting) {
		return nil
	}
	id := slices.MaxFunc(busiest.Operators, func(a, b int) int { return cmp.Compare(job.Operators[a].Load, job.Operators[b].Load) })
	o := job.Operators[id]
	found := api.Finding{Kind: Bottleneck, Operator: &id, Advice: "Raise its parallelism (or an AsyncMap's Concurrency), or see in the worker's profiles where the time goes."}
	found.Text = fmt.Sprintf("%s is the bottleneck: it takes %s of its chain's time", named(o), percent(o.Load))
	if busiest.Busy < saturated && job.Streaming {
		found.Text = fmt.Sprintf("%s is the bottleneck: it takes %s of the time of subtask %d, while others have time to spare", named(o), percent(o.Load), busiest.Busiest)
		found.Advice = "Spread the work more evenly over the subtasks."
	}
	if job.Operators[busiest.Operators[0]].Skew != nil {
		found.Advice = "" // the skew has its own
	}
	if waits := upstreamWait(job, o.Chain); waits >= heldBack {
		found.Text += fmt.Sprintf(", and its input waits for it %s of the time", percent(waits))
	}
	var backlog int64
	for _, source := range job.Operators {
		backlog += *cmp.Or(source.Backlog, new(int64))
	}
	if found.Text += "."; backlog > 0 {
		found.Text += fmt.Sprintf(" The job is %s %s behind its input.", humanize.Comma(backlog), english.PluralWord(int(backlog), "record", ""))
	}
	return []api.Finding{found}
}

// pressure ranks a busy chain that others wait for above one that is only busy.
func pressure(job *api.Job, chain int) float64 {
	return job.Chains[chain].MostBusy + upstreamWait(job, chain)
}

// upstreamWait is the most that any running producer of a chain is back-pressured.
func upstreamWait(job *api.Job, chain int) (most float64) {
	for _, exchange := range job.Exchanges {
		if producer := &job.Chains[job.Operators[exchange.From].Chain]; job.Operators[exchange.To].Chain == chain && producer.Running > 0 {
			most = max(most, producer.BackPressured)
		}
	}
	return most
}

func spilling(job *api.Job) []api.Finding {
	if job.Spilled == 0 {
		return nil
	}
	return []api.Finding{{Kind: Spilling, Text: fmt.Sprintf("The job has spilled %s to disk for lack of memory.", memory.Size(job.Spilled)), Advice: "It is quicker with more --memory."}}
}

func named(o api.Operator) string { return fmt.Sprintf("%s (%s)", o.Name, o.Site) }

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func seconds(m api.Millis) time.Duration { return time.Duration(m).Truncate(time.Second) }
