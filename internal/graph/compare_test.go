package graph_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/graph/graphtest"
)

func summing(sources, sums int) *graphtest.Builder {
	var b graphtest.Builder
	b.Sink(b.Keyed("sum", sums, b.Add("Map", sums, graph.PerRecord, graph.Forward, b.Source(sources, 0))))
	return &b
}

func TestGraphsMatchWhateverTheirParallelism(t *testing.T) {
	// With two sources, no edge is rebalanced and the second shuffle is dropped.
	plan := func(parallelism int) *graph.Plan {
		b := summing(parallelism, 2)
		b.Sink(b.Keyed("top", parallelism, 2))
		b.Nodes[2].KeyedBy, b.Edges[3].Key = graph.PairKey, graph.PairKey
		p, err := graph.NewPlan(b.Graph, graph.Settings{Mode: graph.Batch})
		if err != nil || p.Edges[3].ShuffleDropped != (parallelism == 2) {
			t.Fatalf("got %+v, %v", p, err)
		}
		return p
	}
	if err := plan(2).Match(&plan(5).Graph); err != nil {
		t.Fatal(err)
	}
}

func TestGraphsThatDifferSayWhere(t *testing.T) {
	type builder = graphtest.Builder
	for _, c := range []struct {
		change func(*builder)
		want   string
	}{
		{func(b *builder) { b.Nodes[1].Name = "Filter" }, "Filter (main.go:2) in"},
		{func(b *builder) { b.Nodes[1].Site = "other.go:9" }, "Map (other.go:9) in"},
		{func(b *builder) { b.Nodes[2].Kind = "window" }, "operator 3 is"},
		{func(b *builder) { b.Nodes[2].ID = "totals" }, "operator 3 is"},
		{func(b *builder) { b.Sink(1) }, "only one has Write (main.go:5)"},
		{func(b *builder) { b.Edges[1].From = 0 }, "sum (main.go:3) has other inputs"},
		{func(b *builder) { b.Edges[1].Output = 1 }, "sum (main.go:3) has other inputs"},
		{func(b *builder) { b.Edges[1].Role = graph.Side }, "sum (main.go:3) has other inputs"},
		{func(b *builder) { b.Join(0, 3, graph.Forward, graph.Main) }, "Write (main.go:4) has other inputs"},
		{func(b *builder) { b.Edges[0].Partitioning = graph.Broadcast }, "Map (main.go:2) has other inputs"},
	} {
		plain, changed := summing(2, 2), summing(2, 2)
		c.change(changed)
		for _, err := range []error{plain.Match(&changed.Graph), changed.Match(&plain.Graph)} {
			if !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		}
	}
}
