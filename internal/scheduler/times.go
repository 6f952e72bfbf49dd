package scheduler

import (
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/eventtime"
)

// timeGroup is the source tasks of connected chains, where some may have
// nothing to read or must keep in step.
//
// A task with no active split does not drop out of its consumers' watermarks.
// It follows the group's floor instead, so every watermark downstream is still
// the lowest of those upstream, and splits handed out together cannot race.
type timeGroup struct {
	tasks   map[control.TaskID]*taskTime
	highest int64
	shared  control.ShareTime
}

type taskTime struct {
	control.SourceTime
	// sent counts AddSplits commands. Until the task has seen them all it holds time back.
	sent int
}

func (j *job) groupOf(id control.TaskID) *timeGroup {
	return j.run.times[j.plan.Chains[id.Chain].TimeGroup]
}

func (j *job) expectTime(id control.TaskID) {
	chain := &j.plan.Chains[id.Chain]
	if !chain.SharesTime || !j.plan.Nodes[chain.Nodes[0]].SeesSplits {
		return
	}
	if j.groupOf(id) == nil {
		j.run.times[chain.TimeGroup] = &timeGroup{
			tasks: map[control.TaskID]*taskTime{}, highest: eventtime.None,
			shared: control.ShareTime{Group: chain.TimeGroup, Floor: eventtime.None, Reading: eventtime.End},
		}
	}
	j.groupOf(id).tasks[id] = &taskTime{SourceTime: control.SourceTime{Active: true, Watermark: eventtime.None, Reading: eventtime.End}}
}

func (j *job) noteDelivery(id control.TaskID) {
	if g := j.groupOf(id); g != nil && g.tasks[id] != nil {
		g.tasks[id].sent++
	}
}

func (j *job) noteTime(id control.TaskID, now control.SourceTime) {
	g := j.groupOf(id)
	g.tasks[id].SourceTime, g.highest = now, max(g.highest, now.Highest)
	j.shareTime(g)
}

func (j *job) sourceEnded(id control.TaskID) {
	if g := j.groupOf(id); g != nil && g.tasks[id] != nil {
		delete(g.tasks, id)
		j.shareTime(g)
	}
}

func (j *job) shareTime(g *timeGroup) {
	next := control.ShareTime{Group: g.shared.Group, Floor: g.highest, Reading: eventtime.End}
	for _, t := range g.tasks {
		if t.Deliveries < t.sent {
			next.Floor = eventtime.None
		} else if t.Active {
			next.Floor = min(next.Floor, t.Watermark)
		}
		next.Reading = min(next.Reading, t.Reading)
	}
	if next != g.shared {
		g.shared = next
		j.sendToAll(next)
	}
}
