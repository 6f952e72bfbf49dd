package scheduler

import (
	"fmt"
	"slices"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/labels"
)

// A workflow's steps have no regions until its intake has finished, and an intake
// that runs on each host has none until there are hosts. Till then such a stage is
// unsized, and counts as one region that is not finished.

// record is one of a workflow's, as it entered.
type record struct {
	data []byte
	// host is set if it was found there, and is of no use elsewhere.
	host string
}

// isPlaced reports whether the stage's regions go to the node with the earliest finish, rather than wait near their data.
func (s *stageRound) isPlaced() bool { return s.step != nil || s.onEachHost }

// record is the number of a step's record, or else 0.
func (r *region) record() int {
	if r.stage.step == nil {
		return 0
	}
	return r.stage.step.Record(r.Slice)
}

// regionFor is the step's region for a record, if it has one.
func (s *stageRound) regionFor(record int) []*region {
	if slice := s.step.Among(record); s.step.Takes(record) && slice < len(s.regions) {
		return s.regions[slice : slice+1]
	}
	return nil
}

// after is how many of a step's regions are for later records.
func (s *stageRound) after(record int) int {
	if s.step == nil {
		return 0
	}
	return max(0, len(s.regions)-s.step.Among(record+1))
}

func (g *regions) stepsOf(intake int) (steps []*stageRound) {
	for _, stage := range g.stages {
		if stage.step != nil && stage.step.Intake == intake {
			steps = append(steps, stage)
		}
	}
	return steps
}

// takeRecords moves what a task's intakes have prepared to its attempt.
func (j *job) takeRecords(t *task) {
	snapshot := &t.outcome.Snapshot
	snapshot.Prepared = slices.DeleteFunc(snapshot.Prepared, func(p control.Prepared) bool {
		taken := j.plan.Nodes[p.Node].Is(graph.Intake)
		if taken {
			t.attempt.taken = append(t.attempt.taken, p)
		}
		return taken
	})
}

// beginWorkflows follows the end of a stage that may have intakes.
func (j *job) beginWorkflows(stage *stageRound) {
	for _, intake := range j.intakes {
		if j.plan.StageOf(intake) != stage.id {
			continue
		}
		var records []record
		size := 0
		for _, r := range stage.regions {
			for _, p := range r.latest.taken {
				if p.Node == intake {
					records, size = append(records, record{p.Data, r.host}), size+len(p.Data)
				}
			}
		}
		if err := graph.CheckIntake(len(records), size); err != nil {
			j.end(fmt.Errorf("%w\n  in %s", err, &j.plan.Nodes[intake]))
			return
		}
		j.run.records[intake] = records
		j.sizeSteps(j.run.stepsOf(intake), records)
	}
}

func (j *job) sizeSteps(steps []*stageRound, records []record) {
	for _, stage := range steps {
		j.run.size(stage, stage.step.Among(len(records)))
		// A step that asks for other nodes than its intake need not follow its record.
		listedOn := j.plan.Nodes[stage.step.Intake].Labels
		if stage.step.Pin == "" && len(labels.Join(listedOn, j.plan.LabelsOf(stage.id, 0))) == len(listedOn) {
			for _, r := range stage.regions {
				r.host = records[r.record()].host
			}
		}
	}
	for _, stage := range steps {
		if j.run.consider(stage.regions...); stage.left == 0 {
			j.release(j.run.finishStage(stage))
		}
	}
}

// sizeByHosts gives an intake that runs on each host its regions, once there is any.
func (j *job) sizeByHosts() {
	for _, stage := range j.run.stages {
		if !stage.onEachHost || !stage.unsized {
			continue
		}
		var hosts []string
		for _, n := range j.pool.nodes {
			if j.suits(n, stage.id) {
				hosts = append(hosts, n.Host)
			}
		}
		if slices.Sort(hosts); len(hosts) == 0 {
			continue
		}
		hosts = slices.Compact(hosts)
		j.run.size(stage, len(hosts))
		for i, r := range stage.regions {
			r.host = hosts[i]
		}
		j.run.consider(stage.regions...)
	}
}

// undoWorkflow follows the undoing of an intake, which may give other records the next time.
func (c *recovery) undoWorkflow(intake int) {
	for _, stage := range c.run.stepsOf(intake) {
		if stage.unsized {
			continue
		}
		for _, r := range stage.regions {
			c.redo(r)
			stage.firstAttempt = max(stage.firstAttempt, r.attempts)
		}
		for _, edge := range c.run.outOf[stage.id] {
			if c.plan.Edges[edge].Partitioning == graph.Gather {
				c.redo(c.run.consumerOf(edge).regions[0])
			}
		}
		c.run.unfinished += 1 - stage.left
		stage.regions, stage.left, stage.unsized = nil, 1, true
	}
}
