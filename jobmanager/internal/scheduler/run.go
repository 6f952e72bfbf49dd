package scheduler

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/jobmanager/internal/checkpoints"
)

// run is a job from one Start until it ends or restarts.
type run struct {
	*regions
	start *control.Start
	began time.Time
	// tasks are those deployed that have not ended.
	tasks        map[control.TaskID]*task
	taskManagers []int
	// totals has the counters of the tasks that have ended, by node.
	totals totals
	// streaming is set once the streaming region is deployed.
	streaming    bool
	waiting      string
	slotDeadline time.Time

	sources     []*source
	discoveries int
	times       map[int]*timeGroup

	checkpoints       *checkpoints.Coordinator
	checkpointed      bool
	failedCheckpoints int
}

type task struct {
	region      *region
	taskManager int
	counters    control.Counters
	// inCheckpoints is set for streaming tasks and those with a committing sink.
	inCheckpoints bool
	// outcome is set for a batch task that has ended while others of its region run.
	outcome *control.Ended
}

func (j *job) startRun(start *control.Start) {
	j.run = &run{
		regions: newRegions(j.plan), start: start, began: j.now, tasks: map[control.TaskID]*task{},
		totals: totals{Operators: make([]Operator, len(j.plan.Nodes))}, times: map[int]*timeGroup{}, checkpoints: checkpoints.New(j.settings.Checkpoints),
	}
	j.addSources()
}

// deployReady starts ready regions for as long as the next one's slots are free.
func (j *job) deployReady() {
	r := j.run
	for len(r.ready) > 0 {
		next := j.policy.Next(r.offers)
		wanted := r.offers[next].Slots
		free, all := j.slots()
		if j.plan.Slots > all {
			wanted = j.plan.Slots // its batch part would run in vain
		}
		if wanted > free {
			j.waitForSlots(wanted, free, all)
			return
		}
		j.deploy(r.take(next))
	}
	r.waiting, r.slotDeadline = "", time.Time{}
}

func (j *job) waitForSlots(wanted, free, all int) {
	r := j.run
	if r.waiting = ""; len(r.tasks) == 0 {
		r.waiting = fmt.Sprintf("needs %s, has %d", english.Plural(wanted, "slot", ""), free)
	}
	switch {
	case wanted <= all:
		r.slotDeadline = time.Time{}
	case r.slotDeadline.IsZero():
		r.slotDeadline = j.now.Add(j.settings.SlotTimeout)
	case !j.now.Before(r.slotDeadline):
		j.end(fmt.Errorf("the job needs %s, has %d: lower its parallelism or add slots", english.Plural(wanted, "slot", ""), all))
	}
}

func (j *job) deploy(region *region) {
	r, stage := j.run, &j.plan.Stages[region.Stage]
	for range region.Slots {
		taskManager := j.policy.Place(region.Region, j.hosts)
		j.hosts[taskManager].Free--
		region.slots = append(region.slots, taskManager)
		if !slices.Contains(r.taskManagers, taskManager) {
			r.taskManagers = append(r.taskManagers, taskManager)
		}
	}
	specs := map[int][]control.Task{}
	for _, chain := range stage.Chains {
		for slot, taskManager := range region.slots {
			id := control.TaskID{Job: j.id, Chain: chain, Subtask: region.Slice + slot, Round: region.Round}
			if id.Subtask < j.plan.Chains[chain].Parallelism {
				specs[taskManager] = append(specs[taskManager], j.addTask(id, region, taskManager))
			}
		}
	}
	for _, taskManager := range r.taskManagers {
		if specs[taskManager] != nil {
			j.send(taskManager, control.Deploy{Tasks: specs[taskManager]})
		}
	}
	r.streaming = r.streaming || stage.Streaming
}

func (j *job) addTask(id control.TaskID, region *region, taskManager int) control.Task {
	r, chain := j.run, &j.plan.Chains[id.Chain]
	head := &j.plan.Nodes[chain.Nodes[0]]
	t := &task{region: region, taskManager: taskManager}
	t.inCheckpoints = head.Streaming || slices.ContainsFunc(chain.Nodes, func(node int) bool { return j.plan.Nodes[node].Is(graph.Commits) })
	if t.inCheckpoints && region.retries == 0 {
		r.checkpoints.Add(id, fmt.Sprintf("subtask %d of the chain %s", id.Subtask, j.plan.ChainName(id.Chain)), j.now)
	}
	r.tasks[id] = t
	region.running, region.tasks = region.running+1, append(region.tasks, id)
	spec := control.Task{ID: id, Run: r.start.Run, Attempt: region.retries, Results: region.stage.inputs(r.start.Delivered), Restores: r.start.Restores}
	if head.Streaming && head.Is(graph.Source) {
		spec.Splits = j.firstSplits(id)
	}
	return spec
}

func (j *job) reported(report control.Report) {
	if j.run == nil || j.run.tasks[report.Task] == nil || j.run.tasks[report.Task].outcome != nil {
		return
	}
	if ended, ok := report.News.(control.Ended); ok {
		j.taskEnded(report.Task, ended)
	} else if j.phase == running {
		j.heard(report.Task, report.News)
	}
}

func (j *job) heard(id control.TaskID, news control.News) {
	switch news := news.(type) {
	case control.SplitWanted:
		j.assignSplit(id)
	case control.Counters:
		j.run.tasks[id].counters = news
	case control.SourceTime:
		j.noteTime(id, news)
	case control.BarrierPassed:
		if err := j.run.checkpoints.Passed(id, news); err != nil {
			j.checkpointFailed(err)
		}
	}
}

func (j *job) taskEnded(id control.TaskID, ended control.Ended) {
	t := j.run.tasks[id]
	region := t.region
	if region.running--; region.running == 0 {
		for _, taskManager := range region.slots {
			j.hosts[taskManager].Free++
		}
	}
	finished := region.running == 0
	if j.plan.Stages[region.Stage].Streaming {
		j.accept(id, ended)
	} else {
		finished = j.batchTaskEnded(t, ended)
	}
	if finished && j.phase == running {
		j.regionFinished(region)
	}
}

// accept makes what a task did count.
func (j *job) accept(id control.TaskID, ended control.Ended) {
	r, t := j.run, j.run.tasks[id]
	delete(r.tasks, id)
	r.totals.add(id.Subtask, ended.Counters)
	if j.phase != running {
		return
	}
	if ended.Err != nil {
		j.fail(ended.Err)
		return
	}
	if t.inCheckpoints {
		r.checkpoints.Ended(id, ended.Snapshot)
	}
	j.sourceEnded(id)
	for _, operator := range ended.Counters.Operators {
		r.noteInput(operator.Node, operator.RecordsIn)
	}
}

func (j *job) regionFinished(region *region) {
	for _, result := range j.run.finish(region) {
		j.sendToAll(control.ReleaseResult{Result: result})
	}
	for id, l := range j.run.loops {
		if region.stage.left == 0 && j.plan.StageOf(j.plan.Edges[l.exit].To) == region.Stage {
			j.sendToAll(control.ReleaseLoop{Loop: id})
		}
	}
}
