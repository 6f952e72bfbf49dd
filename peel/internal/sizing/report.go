package sizing

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/sluice-engine/sluice/internal/console"
)

// report is what the command prints.
type report struct {
	Job      job      `json:"job"`
	Taken    *taken   `json:"taken,omitempty"`
	Cheapest []answer `json:"cheapest,omitempty"`
	Fastest  []answer `json:"fastest,omitempty"`
	terms    terms
}

func (r report) writeJSON(out io.Writer) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

func (r report) writeText(out io.Writer) error {
	var sections []string
	if r.Taken != nil {
		sections = append(sections, r.Taken.spell())
	}
	if r.Cheapest != nil {
		sections = append(sections, "Cheapest within "+spellTime(r.terms.deadline.Seconds())+":\n"+spellAnswers(r.Cheapest))
	}
	if r.Fastest != nil {
		sections = append(sections, "Fastest for at most "+spellCost(r.terms.budget)+":\n"+spellAnswers(r.Fastest))
	}
	_, err := io.WriteString(out, console.Harmless(strings.Join(sections, "\n")))
	return err
}

func (t *taken) spell() string {
	var rows string
	for _, input := range t.Inputs {
		rows += fmt.Sprintf("  %s\t%s\tfrom %s\n", input.Name, input.Value, input.From)
	}
	if rows == "" {
		rows = "  nothing\n"
	}
	for _, note := range t.Notes {
		rows += "  " + note + "\n"
	}
	runs := "runs"
	if t.Runs == 1 {
		runs = "run"
	}
	return fmt.Sprintf("Taken from %d %s of %s in %s:\n%s", t.Runs, runs, t.Series, t.Folder, align(rows))
}

func spellAnswers(answers []answer) string {
	var rows, refusals string
	for _, a := range answers {
		if c := a.Cluster; c != nil {
			rows += fmt.Sprintf("  %s\t%d\t%d of %d\t%s\t%s\t%s\n", a.Type.Name, c.Instances, a.UsableCores, a.Type.Cores, spellTime(c.Seconds), spellTime(c.Billed), spellCost(c.Cost))
		} else {
			refusals += fmt.Sprintf("  %s will not do: %s.\n", a.Type.Name, a.WhyNot)
		}
	}
	if rows != "" {
		rows = align("  TYPE\tINSTANCES\tUSABLE CORES\tTIME\tBILLED\tCOST\n" + rows)
	}
	return rows + refusals
}

func align(rows string) string {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, rows)
	table.Flush()
	return aligned.String()
}
