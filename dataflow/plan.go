package dataflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/console"
	"github.com/sluice-engine/sluice/internal/coordinator"
	"github.com/sluice-engine/sluice/internal/dispatcher"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/savepoints"
	"github.com/sluice-engine/sluice/internal/settings"
	"github.com/sluice-engine/sluice/internal/timings"
)

// showPlan is Main for sluice plan. With --restore it also says what becomes of each state.
func showPlan(program *build.Program, s *settings.Settings, form string, out *console.Console) error {
	ctx := context.Background()
	predicted, err := predict(ctx, program.Plan, s)
	if err != nil {
		return err
	} else if s.Restore == "" {
		return printPlan(program.Plan, predicted, form)
	}
	s.Restore = savepoints.Newest(ctx, s.Restore)
	fates, err := coordinator.New(coordinator.Config{Program: program, Logger: s.Logger, Restore: s.Restore, Drop: s.DropState}).Preview(ctx)
	if err == nil {
		err = printPlan(program.Plan, predicted, form)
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

// predict returns nil without a profile.
func predict(ctx context.Context, plan *graph.Plan, s *settings.Settings) (*timings.Prediction, error) {
	if s.Profile == "" {
		return nil, nil
	}
	profile, err := timings.Load(ctx, s.Profile, plan.Job)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no profile %s: 'sluice run' with the same --profile saves one", s.Profile)
	} else if err != nil {
		return nil, err
	}
	return dispatcher.Predict(plan, profile, s.Scheduler, s.Margins)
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

func printPlan(plan *graph.Plan, predicted *timings.Prediction, form string) (err error) {
	switch form {
	case "text":
		if _, err = fmt.Print(plan.Text()); predicted != nil {
			_, err = fmt.Print("\n", console.Harmless(predicted.Text()))
		}
	case "dot":
		_, err = fmt.Print(plan.Dot())
	case "json":
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(struct {
			*graph.Plan
			Prediction *timings.Prediction `json:"prediction,omitempty"`
		}{plan, predicted})
	default:
		err = Usagef("%s must be text, json or dot, not %q", settings.PlanVariable, form)
	}
	return err
}
