package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/client"
	"github.com/sluice-engine/sluice/internal/console"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/labels"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/watch"
)

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printTable prints a header, whose columns are apart by tabs, and a row for each item.
func printTable[T any](header string, items []T, cells func(T) []any) error {
	table, flat := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0), strings.NewReplacer("\t", " ", "\n", " ")
	fmt.Fprintln(table, header)
	for _, item := range items {
		var row []string
		for _, cell := range cells(item) {
			row = append(row, flat.Replace(console.Harmless(fmt.Sprint(cell))))
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}

func showCluster(ctx context.Context, cluster *client.Client, asJSON bool) error {
	overview, err := cluster.Overview(ctx)
	if err != nil {
		return err
	}
	members, err := cluster.TaskManagers(ctx)
	if err != nil {
		return err
	} else if asJSON {
		return printJSON(struct {
			api.Overview
			Members []api.TaskManager `json:"members"`
		}{overview, members})
	}
	fmt.Printf("JobManager at %s, process %d: %s, %d of %s free, %s running\n", overview.Address, overview.PID, english.Plural(len(members), "TaskManager", ""),
		overview.SlotsAvailable, english.Plural(overview.SlotsTotal, "slot", ""), english.Plural(overview.JobsRunning, "job", ""))
	if others := slices.DeleteFunc(overview.JobManagers, func(address string) bool { return address == overview.Address }); len(others) > 0 {
		fmt.Println("  standing by:", console.Harmless(strings.Join(others, ", ")))
	}
	if overview.Waiting != "" {
		fmt.Println("  waiting:", console.Harmless(overview.Waiting))
	}
	fmt.Println()
	return printTable("TASKMANAGER\tHOST\tRACK\tSLOTS\tFREE\tMEMORY\tPLATFORM\tDATA\tPROCESS\tLABELS", members, func(m api.TaskManager) []any {
		return []any{m.ID, m.Host, m.Rack, m.Slots, m.FreeSlots, memory.Size(m.Memory), m.Platform, m.Address, m.PID, labels.Set(m.Labels).String()}
	})
}

func printJobs(jobs []api.Summary) error {
	return printTable("ID\tNAME\tSTATUS\tPARALLELISM\tSUBMITTED\tDURATION", jobs, func(job api.Summary) []any {
		return []any{job.ID, job.Name, job.Status, job.Parallelism, job.Submitted.Format(time.RFC3339), durationOf(job)}
	})
}

func durationOf(job api.Summary) time.Duration {
	if job.Ended.IsZero() {
		return max(0, time.Since(job.Submitted).Round(time.Second))
	}
	return job.Ended.Sub(job.Submitted).Round(time.Millisecond)
}

func printJob(job api.Job) error {
	state := string(job.Status)
	if job.Drained {
		state += " (drained)"
	} else if job.Stopped {
		state += " (stopped)"
	}
	lines := []string{fmt.Sprintf("%s %s: %s, %v, parallelism %d, holds %s", job.ID, job.Name, state, durationOf(job.Summary), job.Parallelism, english.Plural(job.Slots, "slot", ""))}
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, label+": "+text)
		}
	}
	add("error", strings.ReplaceAll(job.Error, "\n", "\n  "))
	for _, finding := range job.Diagnosis {
		add("diagnosis", strings.ReplaceAll(strings.TrimSpace(finding.Text+"\n"+finding.Advice), "\n", "\n    "))
	}
	if job.Waiting == "" {
		add("event time", watch.HoldUp(job.Progress))
	}
	if job.Share >= 0 && !job.Status.Ended() {
		add("input read", fmt.Sprintf("%.0f%%", 100*job.Share))
	}
	lines = append(lines, watch.Figures(job)...)
	add("savepoint", job.Savepoint)
	add("set aside", strings.Join(job.SetAside, ", "))
	var levels []string
	for level := range control.Levels {
		if tasks := job.Locality[level.String()]; tasks > 0 {
			levels = append(levels, fmt.Sprintf("%d %v", tasks, level))
		}
	}
	add("locality", strings.Join(levels, ", "))
	add("data read", fmt.Sprintf("%s local, %s remote", memory.Size(job.LocalBytes), memory.Size(job.RemoteBytes)))
	if fmt.Println(console.Harmless(strings.Join(lines, "\n  "))); len(job.Tasks) == 0 {
		return nil
	}
	fmt.Println()
	if err := printTable("OPERATOR\tRECORDS IN\tRECORDS OUT\tOUT/S\tLOAD", job.Operators, func(o api.Operator) []any {
		return []any{o.Name, humanize.Comma(o.RecordsIn), humanize.Comma(o.RecordsOut), humanize.Comma(int64(o.RateOut)), fmt.Sprintf("%.0f%%", 100*o.Load)}
	}); err != nil {
		return err
	}
	fmt.Println()
	return printTable("SUBTASK\tATTEMPT\tSTATUS\tTASKMANAGER\tLOCALITY\tLOCAL\tREMOTE\tCHAIN", job.Tasks, func(t api.Task) []any {
		attempt := fmt.Sprint(t.Attempt)
		if t.Speculative {
			attempt += " (copy)"
		}
		return []any{t.Subtask, attempt, t.Status, t.TaskManager, t.Locality, memory.Size(t.LocalBytes), memory.Size(t.RemoteBytes), t.Name}
	})
}

func printLogLine(line api.LogLine, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(os.Stdout).Encode(line)
	}
	_, err := fmt.Println(console.Harmless(fmt.Sprintf("%s %s: %s", line.Time.Format("2006-01-02T15:04:05.000Z"), line.From, client.Spell(line))))
	return err
}

// harmless is standard error, for text that a server has sent.
type harmless struct{}

func (harmless) Write(text []byte) (int, error) {
	_, err := os.Stderr.WriteString(console.Harmless(string(text)))
	return len(text), err
}

func printDashboardLink(cluster *client.Client) error {
	link, err := cluster.Dashboard(context.Background())
	if err == nil {
		fmt.Fprintln(harmless{}, "dashboard:", link)
	}
	return err
}
