package jobmanager

import (
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/jobmanager/internal/scheduler"
)

// minSkew is the fewest records whose uneven spread is worth a word.
const minSkew = 100_000

// Status is how a job is doing.
type Status struct {
	api.Progress
	// Restarting is set between a failure and the next run's start.
	Restarting bool
}

func (j *Job) describe(s scheduler.Status) Status {
	plan := j.config.Plan
	p := api.Progress{
		Duration: api.Millis(time.Since(j.began)), Streaming: plan.Streaming, Unbounded: plan.Unbounded(), Waiting: s.Waiting,
		Share: -1, Counters: map[string]int64{}, Spilled: s.Spilled, Round: s.Round, Rounds: s.Rounds, HeldBy: s.Holder,
		ResumedFrom: s.From, Checkpoints: s.Checkpoints, Restarts: s.Restarts, Retries: s.Retries, Speculated: s.Speculated,
		Stopped: s.Stopped, Drained: s.Drained, AlreadyFinished: s.AlreadyFinished,
		Accumulated: s.Accumulated, Slots: s.Slots, SetAside: s.Aside, Locality: map[string]int{}, LocalBytes: s.LocalBytes, RemoteBytes: s.RemoteBytes,
	}
	if s.Total > 0 {
		p.Share = float64(s.Done) / float64(s.Total)
	}
	if s.Holder != "" && s.Watermark != eventtime.None {
		p.Watermark = time.UnixMilli(s.Watermark).UTC()
	}
	for level, tasks := range s.Levels {
		if tasks > 0 {
			p.Locality[control.Level(level).String()] = tasks
		}
	}
	for id, counts := range s.Operators {
		addOperator(&p, plan, id, counts)
	}
	for _, t := range s.Tasks {
		p.Tasks = append(p.Tasks, describeTask(plan, t))
	}
	return Status{p, s.Restarting}
}

func addOperator(p *api.Progress, plan *graph.Plan, id int, counts scheduler.Operator) {
	node := &plan.Nodes[id]
	o := api.Operator{
		Name: node.Name, RecordsIn: counts.RecordsIn, RecordsOut: counts.RecordsOut, BySubtask: make([]int64, node.Parallelism),
		Busy: api.Millis(counts.Busy), BackPressured: api.Millis(counts.BackPressured),
	}
	copy(o.BySubtask, counts.BySubtask)
	// After a shuffle by key, one subtask got twice as many records as the others do on average.
	most, others := slices.Max(o.BySubtask), int64(node.Parallelism-1)
	o.Skewed = others > 0 && most >= minSkew && most*others > 2*(o.RecordsIn-most) &&
		slices.ContainsFunc(plan.Inputs(id), func(edge int) bool { return plan.Edges[edge].Partitioning == graph.Hash })
	if p.Operators = append(p.Operators, o); node.Is(graph.Source) {
		p.Read += counts.RecordsOut
	} else if node.Is(graph.Sink) {
		p.Written += counts.RecordsIn
	}
	for name, count := range counts.Named {
		p.Counters[name] += count
	}
}

func describeTask(plan *graph.Plan, t scheduler.Task) api.Task {
	state := api.Running
	switch {
	case t.Cancelled:
		state = api.Canceled
	case t.Err != nil:
		state = api.Failed
	case t.Ended:
		state = api.Finished
	}
	return api.Task{
		Chain: t.ID.Chain, Name: plan.ChainName(t.ID.Chain), Subtask: t.ID.Subtask, Round: t.ID.Round, Attempt: t.ID.Attempt, Speculative: t.Speculative,
		Status: state, TaskManager: t.TaskManager, Host: t.Host, Locality: t.Level.String(), LocalBytes: t.LocalBytes, RemoteBytes: t.RemoteBytes,
	}
}
