package graph

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/sluice-engine/sluice/internal/labels"
)

// A workflow is an Intake, whose records the JobManager keeps, and steps. Each
// step is a stage of its own, with one region for each record that it takes.
const (
	// MaxRecords is the most that a workflow has, and maxRecordBytes their size together as they enter it.
	MaxRecords     = 100_000
	maxRecordBytes = 64 << 20
)

// The partitionings of a workflow's edges. Those into a step are side inputs.
const (
	// Dealt gives a step its record from the intake, by way of the JobManager.
	Dealt Partitioning = "dealt"
	// SameRecord gives it another step's result for its record, if that step took the record.
	SameRecord Partitioning = "same record"
	// Previous gives it its own result for the record before.
	Previous Partitioning = "previous record"
	// Gather gives one subtask all of a step's results, in order.
	Gather Partitioning = "gather"
)

// FromStep reports whether the edge carries a step's results.
func (e *Edge) FromStep() bool {
	return e.Partitioning == SameRecord || e.Partitioning == Previous || e.Partitioning == Gather
}

// Records is how many an intake has. It is a struct because gob sends a pointer to 0 as nil.
type Records struct{ Count int }

// CheckIntake refuses too many records, or too many bytes of them.
func CheckIntake(records, bytes int) error {
	if records > MaxRecords {
		return fmt.Errorf("a workflow takes up to %s records: give each more to do, or run it in parts", humanize.Comma(MaxRecords))
	} else if bytes > maxRecordBytes {
		return fmt.Errorf("a workflow's records may have %s together as they enter it: let them name their data, and have a step load it", humanize.IBytes(maxRecordBytes))
	}
	return nil
}

// Step is what a workflow's step has beyond other nodes.
type Step struct {
	// Intake is the node that its records come from. It takes those numbered Offset, Offset+Stride and so on.
	Intake int `json:"intake"`
	Offset int `json:"offset"`
	Stride int `json:"stride"`
	// Critical is set if a task has its TaskManager to itself.
	Critical bool `json:"critical,omitempty"`
	// Pin is the same for steps whose tasks all run on one TaskManager.
	Pin string `json:"pin,omitempty"`
}

func (s *Step) String() string {
	text := "a region for each record"
	if s.Stride > 1 {
		text = fmt.Sprintf("a region for the records %d, %d and so on", s.Offset, s.Offset+s.Stride)
	}
	if s.Critical {
		text += ", with its node to itself"
	}
	if s.Pin != "" {
		text += fmt.Sprintf(", pinned as %q", s.Pin)
	}
	return text
}

// Record is the number of a subtask's record.
func (s *Step) Record(subtask int) int { return s.Offset + subtask*s.Stride }

// Takes reports whether a record is one of the step's.
func (s *Step) Takes(record int) bool { return record >= s.Offset && (record-s.Offset)%s.Stride == 0 }

// Among is how many of the first so many records it takes, and so the subtask of the next.
func (s *Step) Among(records int) int { return max(0, records-s.Offset+s.Stride-1) / s.Stride }

// Head is the first operator of a stage, which for a step is the only one.
func (p *Plan) Head(stage int) *Node { return &p.Nodes[p.Chains[p.Stages[stage].Chains[0]].Nodes[0]] }

// Intakes lists the nodes at which workflows begin.
func (g *Graph) Intakes() (intakes []int) {
	for id := range g.Nodes {
		if g.Nodes[id].Is(Intake) {
			intakes = append(intakes, id)
		}
	}
	return intakes
}

// StageNames has a name for each stage that no other has, and that lasts from run to run.
func (p *Plan) StageNames() (names []string) {
	for _, stage := range p.Stages {
		name := p.ChainName(stage.Chains[0])
		for twin := 2; slices.Contains(names, name); twin++ {
			name = fmt.Sprintf("%s #%d", p.ChainName(stage.Chains[0]), twin)
		}
		names = append(names, name)
	}
	return names
}

// checkWorkflows also gives steps that are pinned together each other's constraints.
func (p *Plan) checkWorkflows() error {
	for id := range p.Nodes {
		node := &p.Nodes[id]
		if node.Is(Intake) && node.Loop != None {
			return fmt.Errorf("%s is inside an iteration, where a workflow cannot be", node)
		}
		for _, other := range p.Nodes {
			if node.Step != nil && node.Step.Pin != "" && other.Step != nil && other.Step.Pin == node.Step.Pin {
				node.Labels = labels.Join(node.Labels, other.Labels)
			}
		}
	}
	return nil
}
