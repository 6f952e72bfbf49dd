package worker

import (
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/exchange"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// region joins tasks that were deployed together to each other and to stored results.
type region struct {
	*worker
	members map[slice]*task.Task
	pipes   map[exchange.Channel]*exchange.Pipe
	// slots has the worker in each slot, if the region is the streaming one.
	slots []control.Peer
}

type slice struct{ chain, subtask int }

func channel(edge, producer, consumer int) exchange.Channel {
	return exchange.Channel{Edge: int32(edge), Producer: int32(producer), Consumer: int32(consumer)}
}

func (r *region) layPipes() {
	plan := r.job.Plan
	for id, edge := range plan.Edges {
		if edge.Transport != graph.Pipelined {
			continue
		}
		from, to := plan.Nodes[edge.From], plan.Nodes[edge.To]
		for at, producer := range r.members {
			for i, end := edge.Peers(at.subtask, to.Parallelism); at.chain == from.Chain && i < end; i++ {
				if consumer := r.members[slice{to.Chain, i}]; consumer != nil {
					r.pipes[channel(id, at.subtask, i)] = exchange.NewPipe(producer, consumer)
				}
			}
		}
	}
}

// assemble opens a task's operators, last first, and returns what feeds them.
func (r *region) assemble(t *task.Task) (task.Head, error) {
	plan, contexts, reader := t.Plan, map[int]*task.Context{}, r.network.NewReader(t)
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
		if err := r.addSides(c, reader); err != nil {
			return nil, err
		}
		instance, err := c.Open(r.config.Program.Nodes[node].Open)
		if err != nil {
			return nil, err
		}
		head = instance.Head
	}
	if head == nil {
		return r.gate(contexts[t.Chain().Nodes[0]], reader)
	}
	return head, nil
}

func (r *region) settings(id int) exchange.Settings {
	plan := r.job.Plan
	edge := plan.Edges[id]
	return exchange.Settings{
		Edge: id, Partitioning: edge.Partitioning, Blocking: edge.Transport == graph.Blocking, Timed: edge.Timed, Wire: r.config.Wire,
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
		return r.results.Create(control.ResultID{Edge: id, Round: me.Round}, me.Subtask, end-first, edge.Timed, func(bytes int64) { t.NoteStored(id, bytes) })
	}
	var outlets []exchange.Outlet
	for consumer := first; consumer < end; consumer++ {
		if c := channel(id, me.Subtask, consumer); r.pipes[c] != nil {
			outlets = append(outlets, r.pipes[c])
		} else {
			outlets = append(outlets, r.network.Outlet(t, c, r.settings(id)))
		}
	}
	return outlets
}

func (r *region) inlets(t *task.Task, id int, reader *exchange.Reader) (inlets []exchange.Inlet, err error) {
	edge, me := t.Plan.Edges[id], t.Spec.ID.Subtask
	from := &t.Plan.Nodes[edge.From]
	first, end := edge.Peers(me, from.Parallelism)
	if result, stored := t.Spec.Inputs[id]; stored {
		if edge.FromStep() {
			first, end = result.Producers()
		}
		return reader.Open(result, first, end, edge.ChannelOf(me), edge.Timed && t.Plan.Nodes[edge.To].Is(graph.ClosesEarly))
	}
	for producer := first; producer < end && edge.Transport == graph.Pipelined; producer++ {
		if c := channel(id, producer, me); r.pipes[c] != nil {
			inlets = append(inlets, r.pipes[c])
		} else {
			inlets = append(inlets, r.network.Inlet(t, c, r.slots[t.Plan.Chains[from.Chain].FirstSlot+producer]))
		}
	}
	return inlets, nil
}

func (r *region) addSides(c *task.Context, reader *exchange.Reader) error {
	plan, inputs := r.job.Plan, map[int]*exchange.Input{}
	for _, id := range plan.Inputs(c.ID) {
		edge := &plan.Edges[id]
		if !edge.Pulled() || edge.Partitioning == graph.Dealt {
			continue
		}
		began := time.Now()
		if inputs[edge.Input] == nil {
			inputs[edge.Input] = reader.NewInput(c)
			c.Sides[edge.Input] = r.config.Program.Edges[id].Side(r.settings(id), inputs[edge.Input])
		}
		if err := inputs[edge.Input].Add(edge, c.Task.Spec.Inputs[id]); err != nil {
			return err
		} else if edge.FromStep() {
			c.Task.NoteFetching(id, began)
		}
	}
	return nil
}

func (r *region) gate(head *task.Context, reader *exchange.Reader) (task.Head, error) {
	t := head.Task
	gate := exchange.NewGate(t.Signal)
	for _, id := range t.Plan.Inputs(head.ID) {
		edge := t.Plan.Edges[id]
		if edge.Pulled() {
			continue
		}
		inlets, err := r.inlets(t, id, reader)
		if err != nil {
			return nil, err
		}
		receive := r.config.Program.Edges[id].Receiver(head, r.settings(id), edge.Input)
		for _, inlet := range inlets {
			gate.Add(inlet, receive, edge.Timed)
		}
	}
	return gate, nil
}
