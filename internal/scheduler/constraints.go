package scheduler

import (
	"fmt"
	"slices"

	"github.com/sluice-engine/sluice/internal/graph"
)

// lack is a constraint that the TaskManagers cannot meet, with the slots of those that would do.
type lack struct {
	graph.Constraint
	has int
}

// suits reports whether a batch stage can run on a TaskManager.
func (j *job) suits(n *node, stage int) bool {
	return j.fits(n) && n.Labels.Meets(j.traits[stage].labels)
}

// meeting narrows a test of TaskManagers to those with some labels.
func meeting(wanted []string, usable func(*node) bool) func(*node) bool {
	if wanted == nil {
		return usable
	}
	return func(n *node) bool { return usable(n) && n.Labels.Meets(wanted) }
}

func (j *job) findLacks() (lacks []lack) {
	for _, c := range j.plan.Constraints {
		if has := j.countSlots(meeting(c.Labels, j.usable)); has < c.Slots {
			lacks = append(lacks, lack{c, has})
		}
	}
	return lacks
}

// missing says which TaskManager the job cannot go on without, if there is one.
func (j *job) missing() string {
	for _, l := range j.lacks {
		if j.run.stages[l.Stage].left > 0 {
			return j.plan.Unmet(l.Constraint, l.has)
		}
	}
	for _, b := range j.run.lanes.stranded {
		if b.head() != nil && b.host != "" {
			return fmt.Sprintf("needs a TaskManager on %s, which has the files for %s", b.host, j.plan.Head(b.stage))
		}
	}
	if j.capacity == 0 && slices.ContainsFunc(j.run.stages, func(s *stageRound) bool { return s.onEachHost && s.unsized }) {
		return "needs a TaskManager, and has none"
	}
	return ""
}
