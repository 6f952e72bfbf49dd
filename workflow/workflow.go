// Package workflow is for work that is a graph of unequal tasks, such as programs
// that are called for each folder, or analytics on each frame of some cameras.
//
// A workflow begins with [Range], [Paths] or [Each]. Every step then has a task for
// each record, which starts as soon as that record's earlier steps are done, on the
// node where it should finish first. [Results] leads back to a DataSet.
//
// Steps take [dataflow.Name], [dataflow.On], [Critical] and [Pin]. A task may run
// again after a failure, so what it does outside the job should bear repeating.
package workflow

import (
	"errors"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// Step has one value for each of a workflow's records, or within a branch for those that go there.
type Step[T any] struct {
	flow build.Flow[T]
	// takes says which records those are.
	takes graph.Step
}

type placement struct {
	critical bool
	pin      string
	invalid  error
}

// Critical gives each of a step's tasks its TaskManager to itself. When its turn
// has come, nothing else starts there, of any job, until it has run.
func Critical() dataflow.Option {
	return dataflow.NewOption("workflow.Critical", func(p *placement) { p.critical = true })
}

// Pin runs all tasks of the steps that are given the same name on one TaskManager,
// which meets all their constraints. Another is chosen if it is lost.
func Pin(name string) dataflow.Option {
	return dataflow.NewOption("workflow.Pin", func(p *placement) {
		if p.pin = name; name == "" {
			p.invalid = errors.New("a pin's name must not be empty")
		}
	})
}

// newNode adds an operator whose number of subtasks is not the user's to set.
func newNode(env *build.Env, name string, options []dataflow.Option, traits graph.Traits) *build.Node {
	config := build.Configure(env, name, options)
	if config.Parallelism != 0 || config.Traits != 0 || config.Group != "" {
		env.Failf("Parallelism, SlotGroup, NewChain, ReadOnly and HardPlacement do not apply to %s, which is part of a workflow", config.Name)
	}
	return build.NewNode(env, config, traits|graph.NeedsEnd)
}

// addStep adds one for the same records as another. Define connects its inputs, and returns what a task does.
func addStep[T, U any](like Step[T], name string, options []dataflow.Option, define func(own build.Flow[U]) func(*task.Context) (U, error)) Step[U] {
	var where placement
	env := like.flow.Env()
	node := newNode(env, name, dataflow.ApplyOptions(&where, options), 0)
	env.Fail(where.invalid)
	node.Step = &graph.Step{Intake: like.takes.Intake, Offset: like.takes.Offset, Stride: like.takes.Stride, Critical: where.critical, Pin: where.pin}
	flow := build.OutputOf[U](node, 0, false)
	work := define(flow)
	node.Open = func(c *task.Context) (task.Instance, error) {
		out := flow.Output(c)
		return task.Instance{Head: once(func() error {
			c.Took(1)
			result, err := work(c)
			if err != nil {
				return err
			}
			return out.Push(task.Batch[U]{Records: []U{result}})
		})}, nil
	}
	return Step[U]{flow, like.takes}
}

// once is a task that is one call.
type once func() error

func (o once) Step() (task.Progress, error) { return task.Ended, o() }

func subtaskOf(c *task.Context) *dataflow.Subtask { return (*dataflow.Subtask)(c.Handle()) }

// Results has a step's values in the order of their records, in one subtask.
func Results[T any](step Step[T], options ...dataflow.Option) dataflow.DataSet[T] {
	if step.flow.Node().Is(graph.Intake) {
		step = Map(step, func(_ *dataflow.Subtask, value T) (T, error) { return value, nil })
	}
	node := newNode(step.flow.Env(), "Results", options, graph.PerRecord)
	node.Parallelism = 1
	step.flow.Partitioned(graph.Gather).Into(node, 0)
	node.Sorted = true
	return dataflow.DataSet[T](build.Relay[T](node, false))
}
