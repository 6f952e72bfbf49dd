package graph_test

import (
	"slices"
	"testing"

	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/graph/graphtest"
)

func TestEachGroupTakesTheSlotsOfItsWidestChain(t *testing.T) {
	// Sources 0 and 1 are 2 and 3 wide, and feed 2, which is 4 wide and feeds the sink 3.
	for _, c := range []struct {
		name       string
		mode       graph.Mode
		groups     [4]string
		slots      int
		firstSlots []int
	}{
		{"all share by default", graph.Streaming, [4]string{}, 4, []int{0, 0, 0}},
		{"a group that all inputs have is inherited", graph.Streaming, [4]string{"in", "in"}, 4, []int{0, 0, 0}},
		{"inputs that differ give the default", graph.Streaming, [4]string{"a", "b"}, 9, []int{0, 2, 5}},
		{"the default can be asked for", graph.Streaming, [4]string{"in", "in", graph.DefaultGroup}, 7, []int{0, 0, 3}},
		{"a group may come again", graph.Streaming, [4]string{"a", "b", "a"}, 7, []int{0, 4, 0}},
		{"another group breaks a chain", graph.Streaming, [4]string{3: "out"}, 8, []int{0, 0, 0, 4}},
		{"a batch job needs one slot whatever its groups", graph.Batch, [4]string{"a", "b", "c", "d"}, 1, []int{0, 0, 0, 0}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var b graphtest.Builder
			b.Sink(b.Keyed("sum", 4, b.Source(2, 0), b.Source(3, 0)))
			for id, group := range c.groups {
				b.Nodes[id].Group = group
			}
			plan, err := graph.NewPlan(b.Graph, graph.Settings{Mode: c.mode, Chaining: true})
			if err != nil {
				t.Fatal(err)
			}
			var firstSlots []int
			for _, chain := range plan.Chains {
				firstSlots = append(firstSlots, chain.FirstSlot)
			}
			if plan.Slots != c.slots || !slices.Equal(firstSlots, c.firstSlots) || plan.Width() != max(4, c.slots) {
				t.Errorf("it needs %d slots and can use %d, with chains from %v; want %d and %v", plan.Slots, plan.Width(), firstSlots, c.slots, c.firstSlots)
			}
		})
	}
}

func TestTheBatchPartOfAStreamingJobAddsNoSlots(t *testing.T) {
	var b graphtest.Builder
	b.Sink(b.Source(2, graph.Unbounded), b.Step("Count", graph.NeedsEnd, b.Source(8, 0)))
	plan, err := graph.NewPlan(b.Graph, graph.Settings{Mode: graph.Auto, Chaining: true})
	if err != nil || plan.Slots != 2 || plan.Width() != 8 {
		t.Fatalf("got %+v, %v", plan, err)
	}
}
