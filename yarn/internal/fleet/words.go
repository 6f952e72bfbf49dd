package fleet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/sluice-engine/sluice/internal/hadoop/yarnrpc"
	"github.com/sluice-engine/sluice/internal/memory"
)

// Waiting says why the session has fewer TaskManagers than it wants, or is "".
func (f *Fleet) Waiting() string {
	var reasons []string
	starting, away := 0, 0
	for _, c := range f.containers {
		if !c.joinBy.IsZero() && c.hasJoined {
			away++
		} else if !c.joinBy.IsZero() {
			starting++
		}
	}
	if len(f.asks) > 0 {
		reasons = append(reasons, fmt.Sprintf("YARN has been asked for %s of %s, and the queue has room for %s",
			english.Plural(len(f.asks), "container", ""), sizeOf(f.Resource), sizeOf(f.headroom)))
	}
	if away > 0 {
		reasons = append(reasons, fmt.Sprintf("%s lost touch, and will be replaced unless back within %v", english.Plural(away, "container has", "containers have"), rejoinPatience))
	}
	if starting > 0 {
		reasons = append(reasons, english.Plural(starting, "container has", "containers have")+" yet to join")
	} else if f.lacking > 0 && len(f.containers) >= f.Most {
		reasons = append(reasons, fmt.Sprintf("the session has its --max-taskmanagers, %d", f.Most))
	}
	if f.nodeless != nil {
		reasons = append(reasons, "YARN has no running node on "+strings.Join(f.nodeless, " or "))
	}
	if f.failures > 0 {
		reasons = append(reasons, fmt.Sprintf("%s in a row did not start, the last because %s", english.Plural(f.failures, "container", ""), f.lastFailure))
	}
	return strings.Join(reasons, "; ")
}

func sizeOf(r yarnrpc.Resource) string { return memory.Size(r.MemoryMB << 20) }

// explain says why a TaskManager's container has ended.
func explain(c yarnrpc.Container, done yarnrpc.Completed) string {
	return explainExit(fmt.Sprintf("the container %v on %s", c.ID, c.Host), "--memory", done)
}

// ExplainAttempt says why a master has ended, from YARN's diagnostics of its attempt.
func ExplainAttempt(diagnostics string) string {
	const which = "the JobManager's container"
	var done yarnrpc.Completed
	_, exit, _ := strings.Cut(diagnostics, "exitCode: ")
	if _, err := fmt.Sscan(exit, &done.Exit); err != nil {
		return which + " was lost: " + gist(diagnostics)
	}
	_, done.Diagnostics, _ = strings.Cut(diagnostics, "Diagnostics: ")
	return explainExit(which, "--jobmanager-memory", done)
}

func explainExit(which, sizeFlag string, done yarnrpc.Completed) string {
	said := gist(done.Diagnostics)
	switch done.Exit {
	case yarnrpc.ExitPhysicalMemory, yarnrpc.ExitVirtualMemory:
		kind, remedy := "memory", "give the session more "+sizeFlag+", or have the job's own code hold less"
		if done.Exit == yarnrpc.ExitVirtualMemory {
			kind, remedy = "virtual memory", remedy+", or turn off yarn.nodemanager.vmem-check-enabled"
		}
		if _, usage, found := strings.Cut(said, "Current usage: "); found {
			said, _, _ = strings.Cut(usage, ". Killing")
		}
		return fmt.Sprintf("YARN killed %s for using too much %s (%s): %s", which, kind, said, remedy)
	case yarnrpc.ExitPreempted:
		return fmt.Sprintf("YARN pre-empted %s for another queue", which)
	case yarnrpc.ExitAborted, yarnrpc.ExitDisksFailed, yarnrpc.ExitKilledByManager:
		return fmt.Sprintf("YARN took away %s: %s", which, said)
	case yarnrpc.ExitUnknown:
		return fmt.Sprintf("%s did not start: %s", which, said)
	case 128 + 9:
		return which + " was killed (signal: killed)"
	}
	return strings.TrimSuffix(fmt.Sprintf("%s ended with status %d: %s", which, done.Exit, said), ": ")
}

// gist is the line of YARN's diagnostics that says most: the TaskManager's own last words, or else the first.
func gist(diagnostics string) string {
	lines := strings.Split(strings.TrimSpace(diagnostics), "\n")
	at := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "sluice ") || strings.Contains(line, "./sluice: ")
	})
	line := lines[max(0, at)]
	if _, after, stamped := strings.Cut(line, "]"); stamped && line[0] == '[' {
		line = after
	}
	return strings.TrimSpace(line)
}
