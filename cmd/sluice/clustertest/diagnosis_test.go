package clustertest

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/api"
)

func TestEachTroubleGetsItsDiagnosis(t *testing.T) {
	if testing.Short() {
		t.Skip("a job must stand still for some seconds")
	}
	c := newCluster(newSite(t), 2, 7, "")
	c.run("sluice gen sort --rows 400000 --output records")
	c.run("sluice run --name spilling -p 1 --memory 24MiB sort --input records --output sorted")
	troubles := []struct {
		name, line, kind string
		says             []string
	}{
		{"slow", "--batch-size 32 userjob --kind orders --fault slow", "bottleneck", []string{"Score (orders.go:", "is the bottleneck", "its input waits for it", "1,000 records behind"}},
		{"skewed", "--max-rate 5000 userjob --kind orders --fault skewed", "skew", []string{`The key "walk-in" is hot`, "of the 2 of Score"}},
		{"stuck", "userjob --kind orders --fault stuck", "stuck", []string{"Score (orders.go:", "is stuck", "in one call"}},
		{"silent", "--max-rate 2000 userjob --kind orders --fault silent", "watermark", []string{"till 1 has held the watermark at 2027-01-15T", "while others have reached"}},
		{"unsaved", "--checkpoint-dir checkpoints --checkpoint-interval 100ms --checkpoint-timeout 2s --restarts 1000 userjob --kind orders --fault stuck", "checkpoint", []string{"failed: ", "had not passed the barrier"}},
		{"healthy", "--max-rate 100 userjob --kind orders", "", nil},
		{"queued", "-p 20 --slot-timeout 1h userjob --kind orders", "slots", []string{"Slots are missing: the job needs 20 slots, has 14"}},
		{"spilling", "", "spilling", []string{"to disk for lack of memory", "--memory"}},
	}
	for _, trouble := range troubles {
		if trouble.line != "" {
			c.detach("-p 2 --name " + trouble.name + " " + trouble.line)
		}
	}
	for _, trouble := range troubles {
		// A busy machine can make any job look slow for a while, so the test waits for the finding to stand alone.
		c.awaitJob(trouble.name, "the diagnosis of "+trouble.name, func(job api.Job) bool {
			found := slices.DeleteFunc(job.Diagnosis, func(f api.Finding) bool { return trouble.name == "unsaved" && f.Kind == "stuck" })
			if trouble.kind == "" {
				return len(found) == 0 && job.Read > 0
			}
			return len(found) == 1 && found[0].Kind == trouble.kind && containsAll(c.run("sluice status "+trouble.name), trouble.says)
		})
	}
}

func containsAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}
