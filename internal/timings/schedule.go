package timings

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Margins are the shares that are added to a profile's times, to be safe.
type Margins struct {
	Computation   float64 `json:"computation"`
	Communication float64 `json:"communication"`
}

// Schedule is a simulated run. Its times are seconds from the start.
type Schedule struct {
	// Tasks is in the order of their starts.
	Tasks   []Task  `json:"tasks"`
	Seconds float64 `json:"seconds"`
	// Records is how many each workflow has.
	Records []int `json:"records,omitempty"`
	// Unknown lists the operators that the profile has no time for.
	Unknown []string `json:"unknown,omitempty"`
}

// Task is one of a Schedule. Its Number is that of its record, or else its subtask's.
type Task struct {
	Operator string  `json:"operator"`
	Number   int     `json:"number"`
	Node     string  `json:"node"`
	Start    float64 `json:"start"`
	End      float64 `json:"end"`
	// Transfer is the part of its time in which it fetches its input.
	Transfer float64 `json:"transfer"`
}

// Prediction is a Schedule with its bounds.
type Prediction struct {
	Policy string `json:"policy"`
	*Schedule
	// The volumes are the seconds of all tasks together.
	Computation   float64 `json:"computation_volume"`
	Communication float64 `json:"communication_volume"`
	Margins       Margins `json:"margins"`
	// Bound is both volumes with their margins, which holds even if no two tasks overlap.
	Bound float64 `json:"bound"`
	// WithMargins is the length of the schedule if every task takes its margins.
	WithMargins float64 `json:"seconds_with_margins"`
}

// NewPrediction takes the schedules without and with the margins.
func NewPrediction(policy string, plain, padded *Schedule, margins Margins) *Prediction {
	p := &Prediction{Policy: policy, Schedule: plain, Margins: margins, WithMargins: padded.Seconds}
	for _, t := range plain.Tasks {
		p.Computation, p.Communication = p.Computation+t.End-t.Start-t.Transfer, p.Communication+t.Transfer
	}
	p.Bound = p.Computation*(1+margins.Computation) + p.Communication*(1+margins.Communication)
	return p
}

// shownTasks is how many Text lists.
const shownTasks = 40

func spell(seconds float64) time.Duration {
	exact := time.Duration(seconds * float64(time.Second))
	if exact < time.Second {
		return exact.Round(10 * time.Microsecond)
	}
	return exact.Round(time.Millisecond)
}

// Text describes it for a person.
func (p *Prediction) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "predicted schedule, with --scheduler %s", p.Policy)
	for _, records := range p.Records {
		fmt.Fprintf(&b, ", for %s", english.Plural(records, "record", ""))
	}
	b.WriteByte('\n')
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  START\tEND\tNODE\tOPERATOR\tNUMBER\tTRANSFER")
	for _, t := range p.Tasks[:min(len(p.Tasks), shownTasks)] {
		fmt.Fprintf(table, "  %v\t%v\t%s\t%s\t%d\t%v\n", spell(t.Start), spell(t.End), t.Node, t.Operator, t.Number, spell(t.Transfer))
	}
	_ = table.Flush() // a Builder takes all
	if more := len(p.Tasks) - shownTasks; more > 0 {
		fmt.Fprintf(&b, "  and %s more, which --json lists\n", humanize.Comma(int64(more)))
	}
	if len(p.Unknown) > 0 {
		fmt.Fprintf(&b, "  not in the profile, and so left out of the time and the bound: %s\n", strings.Join(p.Unknown, ", "))
	}
	fmt.Fprintf(&b, "\npredicted time: %v, or %v if every task takes its margins\n", spell(p.Seconds), spell(p.WithMargins))
	fmt.Fprintf(&b, "response-time bound: %v = computation volume %v + %.4g%%, and communication volume %v + %.4g%%\n",
		spell(p.Bound), spell(p.Computation), 100*p.Margins.Computation, spell(p.Communication), 100*p.Margins.Communication)
	return b.String()
}
