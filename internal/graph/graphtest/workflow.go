package graphtest

import (
	"math/rand/v2"

	"github.com/sluice-engine/sluice/internal/graph"
)

// Range adds a workflow's intake of so many records.
func (b *Builder) Range(records int) int {
	intake := b.Add("Range", 1, graph.Intake|graph.NeedsEnd, graph.Forward)
	b.Nodes[intake].Records = &graph.Records{Count: records}
	return intake
}

// Task adds a workflow's step for the records of its first input. An input that is graph.None is its own previous record.
func (b *Builder) Task(name string, inputs ...int) int {
	id, step := b.Add(name, 1, graph.NeedsEnd, graph.Forward), graph.Step{Intake: inputs[0], Stride: 1}
	if like := b.Nodes[inputs[0]].Step; like != nil {
		step = graph.Step{Intake: like.Intake, Offset: like.Offset, Stride: like.Stride}
	}
	b.Nodes[id].Step = &step
	for _, input := range inputs {
		switch {
		case input == graph.None:
			b.Join(id, id, graph.Previous, graph.Side)
		case b.Nodes[input].Step == nil:
			b.Join(input, id, graph.Dealt, graph.Side)
		default:
			b.Join(input, id, graph.SameRecord, graph.Side)
		}
	}
	return id
}

// Results adds what gathers a step's results, and a sink.
func (b *Builder) Results(step int) { b.Sink(b.Add("Results", 1, graph.NeedsEnd, graph.Gather, step)) }

// RandomWorkflow adds one with scans, branches, pins and critical steps. Its records come from a node, or from nowhere.
func (b *Builder) RandomWorkflow(chance *rand.Rand, from int) {
	intake := b.Add("Each", b.Nodes[from].Parallelism, graph.Intake|graph.NeedsEnd, graph.Forward)
	if chance.IntN(3) > 0 {
		b.Join(from, intake, graph.Forward, graph.Main)
	}
	step := func(inputs ...int) int {
		if chance.IntN(3) == 0 {
			inputs = append(inputs, graph.None)
		}
		id := b.Task("Map", inputs...)
		if b.Nodes[id].Step.Critical = chance.IntN(5) == 0; chance.IntN(5) == 0 {
			b.Nodes[id].Step.Pin = "pin"
		}
		return id
	}
	last := step(intake)
	for range chance.IntN(3) {
		inputs, inTurn := []int{last}, chance.IntN(2) == 0
		for branch := range chance.IntN(3) {
			first := step(last)
			if inTurn {
				b.Nodes[first].Step.Offset, b.Nodes[first].Step.Stride = branch, 2
			}
			inputs = append(inputs, step(first))
		}
		last = step(inputs...)
	}
	b.Results(last)
}
