package worker

import (
	"slices"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/exchange"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// region joins tasks that were deployed together to each other and to stored results.
type region struct {
	*Worker
	members map[slice]*task.Task
	pipes   map[channel]*exchange.Pipe
}

type slice struct{ chain, subtask int }

type channel struct{ edge, producer, consumer int }

func (r *region) layPipes() {
	plan := r.job.Plan
	for id, edge := range plan.Edges {
		if edge.Transport != graph.Pipelined {
			continue
		}
		from, to := plan.Nodes[edge.From], plan.Nodes[edge.To]
		for at, producer := range r.members {
			for i, end := edge.Peers(at.subtask, to.Parallelism); at.chain == from.Chain && i < end; i++ {
				r.pipes[channel{id, at.subtask, i}] = exchange.NewPipe(producer, r.members[slice{to.Chain, i}])
			}
		}
	}
}

// assemble opens a task's operators, last first, and returns what feeds them.
func (r *region) assemble(t *task.Task) (task.Head, error) {
	plan, contexts := t.Plan, map[int]*task.Context{}
	var head task.Head
	for _, node := range slices.Backward(t.Chain().Nodes) {
		c := t.Add(node)
		contexts[node] = c
		for _, id := range plan.Outputs(node) {
			if edge := plan.Edges[id]; edge.Transport == graph.Chained {
				c.Chain(edge.Output, contexts[edge.To], edge.Input)
			} else if edge.Result == id {
				settings := r.settings(id)
				c.Send(edge.Output, r.config.Program.Edges[id].Writer(c, settings, r.outlets(t, id)), settings.ReadOnly)
			}
		}
		r.addSides(c)
		instance, err := c.Open(r.config.Program.Nodes[node].Open)
		if err != nil {
			return nil, err
		}
		head = instance.Head
	}
	if head == nil {
		head = r.gate(contexts[t.Chain().Nodes[0]])
	}
	return head, nil
}

func (r *region) settings(id int) exchange.Settings {
	plan := r.job.Plan
	edge := plan.Edges[id]
	return exchange.Settings{
		Partitioning: edge.Partitioning, Blocking: edge.Transport == graph.Blocking, Timed: edge.Timed, Wire: r.config.Wire,
		ReadOnly: plan.ReadOnly(id),
	}
}

func (r *region) outlets(t *task.Task, id int) []exchange.Outlet {
	edge, me := t.Plan.Edges[id], t.Spec.ID
	first, end := edge.Peers(me.Subtask, t.Plan.Nodes[edge.To].Parallelism)
	if edge.Transport == graph.Blocking {
		if edge.OneChannel() {
			first, end = 0, 1
		}
		return r.results.Create(control.ResultID{Edge: id, Round: me.Round}, me.Subtask, end-first, edge.Timed)
	}
	var outlets []exchange.Outlet
	for consumer := first; consumer < end; consumer++ {
		outlets = append(outlets, r.pipes[channel{id, me.Subtask, consumer}])
	}
	return outlets
}

func (r *region) inlets(t *task.Task, id int) []exchange.Inlet {
	edge, me := t.Plan.Edges[id], t.Spec.ID.Subtask
	result, stored := t.Spec.Results[id]
	var inlets []exchange.Inlet
	for producer, end := edge.Peers(me, t.Plan.Nodes[edge.From].Parallelism); producer < end; producer++ {
		if edge.Transport == graph.Pipelined {
			inlets = append(inlets, r.pipes[channel{id, producer, me}])
		} else if stored {
			inlets = append(inlets, r.results.Open(result, producer, edge.ChannelOf(me), edge.Timed && t.Plan.Nodes[edge.To].Is(graph.ClosesEarly)))
		}
	}
	return inlets
}

func (r *region) addSides(c *task.Context) {
	plan, inputs := r.job.Plan, map[int]*exchange.Input{}
	for _, id := range plan.Inputs(c.ID) {
		edge := &plan.Edges[id]
		if !edge.Pulled() {
			continue
		}
		if inputs[edge.Input] == nil {
			inputs[edge.Input] = r.results.NewInput(c)
			c.Sides[edge.Input] = r.config.Program.Edges[id].Side(r.settings(id), inputs[edge.Input])
		}
		inputs[edge.Input].Add(edge, c.Task.Spec.Results[id])
	}
}

func (r *region) gate(head *task.Context) *exchange.Gate {
	t := head.Task
	gate := exchange.NewGate(t.Signal)
	for _, id := range t.Plan.Inputs(head.ID) {
		if edge := t.Plan.Edges[id]; !edge.Pulled() {
			receive := r.config.Program.Edges[id].Receiver(head, r.settings(id), edge.Input)
			for _, inlet := range r.inlets(t, id) {
				gate.Add(inlet, receive, edge.Timed)
			}
		}
	}
	return gate
}
