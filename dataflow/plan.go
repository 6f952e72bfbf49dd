package dataflow

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/console"
	"github.com/sluice-engine/sluice/internal/coordinator"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/savepoints"
	"github.com/sluice-engine/sluice/internal/settings"
)

// showPlan is Main for sluice plan. With --restore it also says what becomes of each state.
func showPlan(program *build.Program, s *settings.Settings, form string, out *console.Console) error {
	if s.Restore == "" {
		return printPlan(program.Plan, form)
	}
	ctx := context.Background()
	s.Restore = savepoints.Newest(ctx, s.Restore)
	fates, err := coordinator.New(coordinator.Config{Program: program, Logger: s.Logger, Restore: s.Restore, Drop: s.DropState}).Preview(ctx)
	if err == nil {
		err = printPlan(program.Plan, form)
	}
	switch table := tabulate(fates); {
	case fates == nil:
	case form == "text":
		fmt.Print("\n", console.Harmless(table))
	default:
		out.Print("%s", strings.TrimSpace(table))
	}
	if err == nil {
		out.Print("%s fits this job", s.Restore)
	}
	return err
}

func tabulate(fates []coordinator.Fate) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "STATE\tOPERATOR\tON RESTORE")
	for _, fate := range fates {
		fmt.Fprintf(table, "%s\t%s\t%s\n", fate.ID, fate.Operator, fate.Verdict)
	}
	_ = table.Flush() // a Builder takes all
	return text.String()
}

func printPlan(plan *graph.Plan, form string) (err error) {
	switch form {
	case "text":
		_, err = fmt.Print(plan.Text())
	case "dot":
		_, err = fmt.Print(plan.Dot())
	case "json":
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(plan)
	default:
		err = Usagef("%s must be text, json or dot, not %q", settings.PlanVariable, form)
	}
	return err
}
