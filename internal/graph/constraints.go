package graph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/sluice-engine/sluice/internal/labels"
)

// Constraint is some slots that a stage needs on TaskManagers with certain labels.
type Constraint struct {
	Stage  int
	Labels []string
	// Its Slots start at FirstSlot among the region's.
	FirstSlot, Slots int
	// Node is an operator that has it.
	Node int
}

// findConstraints follows numberSlots.
func (p *Plan) findConstraints() {
	for _, chain := range p.Chains {
		at := slices.IndexFunc(chain.Nodes, func(node int) bool { return len(p.Nodes[node].Labels) > 0 })
		if at < 0 {
			continue
		}
		c := Constraint{Stage: chain.Stage, Labels: p.labelsOf(chain), FirstSlot: chain.FirstSlot, Slots: 1, Node: chain.Nodes[at]}
		if p.Stages[chain.Stage].Streaming {
			c.Slots = chain.Parallelism
		}
		if same := slices.IndexFunc(p.Constraints, func(other Constraint) bool { return other.Stage == c.Stage && other.FirstSlot == c.FirstSlot }); same < 0 {
			p.Constraints = append(p.Constraints, c)
		} else {
			p.Constraints[same].Slots = max(p.Constraints[same].Slots, c.Slots)
		}
	}
	p.joinResidentConstraints()
}

// joinResidentConstraints gives the stages that use delta iterations' solutions each other's, since a slice of them all stays on one worker.
func (p *Plan) joinResidentConstraints() {
	isResident := func(stage int) bool { return p.StageHas(stage, func(n *Node) bool { return n.Is(Resident) }) }
	joined := Constraint{Slots: 1}
	for _, c := range p.Constraints {
		if isResident(c.Stage) {
			joined.Labels, joined.Node = labels.Join(joined.Labels, c.Labels), c.Node
		}
	}
	p.Constraints = slices.DeleteFunc(p.Constraints, func(c Constraint) bool { return isResident(c.Stage) })
	for joined.Stage = range p.Stages {
		if joined.Labels != nil && isResident(joined.Stage) {
			p.Constraints = append(p.Constraints, joined)
		}
	}
}

func (p *Plan) labelsOf(chain Chain) (all []string) {
	for _, node := range chain.Nodes {
		all = labels.Join(all, p.Nodes[node].Labels)
	}
	return all
}

// LabelsOf is what one of a region's slots needs of its TaskManager.
func (p *Plan) LabelsOf(stage, slot int) []string {
	for _, c := range p.Constraints {
		if c.Stage == stage && c.FirstSlot <= slot && slot < c.FirstSlot+c.Slots {
			return c.Labels
		}
	}
	return nil
}

// Unmet says what a constraint lacks, where the TaskManagers that meet it have so many slots.
func (p *Plan) Unmet(c Constraint, slots int) string {
	wanted := fmt.Sprintf("the %s %s", english.PluralWord(len(c.Labels), "label", ""), strings.Join(c.Labels, ", "))
	if slots == 0 {
		return fmt.Sprintf("needs a TaskManager with %s for %s, and has none", wanted, &p.Nodes[c.Node])
	}
	return fmt.Sprintf("needs %d slots on TaskManagers with %s for %s, and has %d", c.Slots, wanted, &p.Nodes[c.Node], slots)
}

// CheckLabels refuses a constraint that none of some TaskManagers meets.
func (p *Plan) CheckLabels(all ...labels.Set) error {
	for _, c := range p.Constraints {
		if !slices.ContainsFunc(all, func(s labels.Set) bool { return s.Meets(c.Labels) }) {
			return fmt.Errorf("the job %s: --label gives them", p.Unmet(c, 0))
		}
	}
	return nil
}
