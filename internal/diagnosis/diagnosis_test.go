package diagnosis

import (
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
)

// healthy is Read, then Parse and Score, then Write.
func healthy() *api.Job {
	job := &api.Job{Summary: api.Summary{Status: api.Running}, Progress: api.Progress{Streaming: true}}
	for i, name := range []string{"Read", "Parse", "Score", "Write"} {
		job.Operators = append(job.Operators, api.Operator{Name: name, Site: "job.go:1", Chain: (i + 1) / 2, Source: i == 0, RecordsIn: 100, BySubtask: []int64{10, 90}})
	}
	job.Chains = []api.ChainLoad{{Operators: []int{0}, Running: 2}, {Operators: []int{1, 2}, Running: 2}, {Operators: []int{3}, Running: 2}}
	job.Exchanges = []api.Exchange{{From: 0, To: 1}, {From: 2, To: 3}}
	return job
}

func slowScore(j *api.Job) {
	j.Chains[0].BackPressured, j.Chains[1].Busy, j.Chains[1].MostBusy, j.Operators[1].Load, j.Operators[2].Load = 0.5, 0.9, 0.9, 0.1, 0.8
}

func TestFindings(t *testing.T) {
	const long = api.Millis(7500 * time.Millisecond)
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		change      func(*api.Job)
		kinds, says string
	}{
		"healthy":       {func(*api.Job) {}, "", ""},
		"slow operator": {slowScore, "bottleneck", "Score (job.go:1) is the bottleneck: it takes 80% of its chain's time, and its input waits for it 50% of the time."},
		"a busier chain that nothing waits for": {func(j *api.Job) {
			slowScore(j)
			j.Chains[2].MostBusy = 1
		}, "bottleneck", "Score"},
		"one busy subtask": {func(j *api.Job) {
			slowScore(j)
			j.Chains[1].Busy, j.Chains[1].Busiest = 0.5, 1
		}, "bottleneck", "of the time of subtask 1, while others have time to spare"},
		"a chain that has finished": {func(j *api.Job) {
			slowScore(j)
			j.Chains[1].Running = 0
		}, "", ""},
		"stuck explains the rest": {func(j *api.Job) {
			slowScore(j)
			j.Operators[2].Call, j.HeldBy, j.HeldFor = &api.Call{Subtask: 1, Duration: long}, "a.csv", long
		}, "stuck", "subtask 1 has been in one call for 7s"},
		"an operator that says why it waits": {func(j *api.Job) {
			j.Operators[3].Call, j.Waiting = &api.Call{Duration: long}, "Write: the server is down"
		}, "waiting", "Write: the server is down"},
		"a split with no record": {func(j *api.Job) { j.HeldBy, j.HeldFor, j.Reached = "a.csv", long, noon }, "watermark", "having given no record yet, while others have reached 2026-01-01T12:00:00Z"},
		"quiet input":            {func(j *api.Job) { j.HeldBy, j.HeldFor, j.Watermark, j.Reached = "a.csv", long, noon, noon }, "watermark", "no split is ahead of it"},
		"a moving watermark":     {func(j *api.Job) { j.HeldBy, j.HeldFor, j.Reached = "a.csv", long/10, noon }, "", ""},
		"few keys":               {func(j *api.Job) { j.Operators[1].Skew = &api.Skew{Subtask: 1, Share: 0.9} }, "skew", "unevenly: subtask 1 of the 2 of Parse (job.go:1) gets 90%"},
		"a hot key comes before its bottleneck": {func(j *api.Job) {
			slowScore(j)
			j.Operators[1].Skew, j.Exchanges[0].HotKey = &api.Skew{}, &api.HotKey{Key: "a\nb", Share: 0.8}
		}, "skew bottleneck", `The key "a\nb" is hot, with about 80%`},
		"a frozen worker": {func(j *api.Job) { j.Workers = []api.Worker{{TaskManager: "b", Silent: long}} }, "stuck", "The worker on b has not reported for 7s"},
		"back-pressure that holds the watermark": {func(j *api.Job) {
			slowScore(j)
			j.HeldBy, j.HeldFor, j.Watermark, j.Reached = "a.csv", long, noon, noon
		}, "bottleneck", "Score"},
		"failing checkpoints": {func(j *api.Job) {
			j.CheckpointHistory = []api.Checkpoint{{Status: api.Finished}, {Status: api.Failed}, {Status: api.Failed, Error: "disk full"}, {Status: api.Running}}
		}, "checkpoint", "The last 2 checkpoints failed: disk full"},
		"checkpoints that work again": {func(j *api.Job) { j.CheckpointHistory = []api.Checkpoint{{Status: api.Failed}, {Status: api.Finished}} }, "", ""},
		"a long checkpoint": {func(j *api.Job) {
			j.CheckpointHistory = []api.Checkpoint{{Number: 4, Status: api.Running, Duration: long, Awaited: "subtask 0"}}
		}, "checkpoint", "Checkpoint 4 has been under way for 7s, and waits for subtask 0."},
		"restarting": {func(j *api.Job) {
			j.Status, j.Failures = api.Restarting, []api.Failure{{Cause: "old", Root: true}, {Cause: "first", Root: true}, {Cause: "later"}}
		}, "restarting", "after a failure: first"},
		"failed": {func(j *api.Job) {
			slowScore(j)
			j.Status, j.Error, j.Spilled = api.Failed, "no room\n  in Write", 1
		}, "spilling", "no room"},
	} {
		job := healthy()
		c.change(job)
		Add(job)
		var kinds []string
		for _, finding := range job.Diagnosis {
			kinds = append(kinds, finding.Kind)
		}
		if got := strings.Join(kinds, " "); got != c.kinds || !strings.Contains(job.Headline, c.says) {
			t.Errorf("%s: got %q and %q, want %q and %q", name, got, job.Headline, c.kinds, c.says)
		}
	}
}
