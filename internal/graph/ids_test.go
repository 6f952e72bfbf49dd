package graph_test

import (
	"slices"
	"testing"

	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/graph/graphtest"
)

func ids(p *graph.Plan) (ids []string) {
	for _, node := range p.Nodes {
		if node.ID != "" {
			ids = append(ids, node.ID)
		}
	}
	return ids
}

// twoSources builds one job, with whatever between adds on each of its edges.
func twoSources(parallelism int, between func(b *graphtest.Builder, node int) int) *graphtest.Builder {
	b := &graphtest.Builder{}
	first, second := between(b, b.Source(parallelism, 0)), between(b, b.Source(parallelism, 0))
	b.Sink(between(b, b.Keyed("window", parallelism, first, second)))
	b.Sink(between(b, b.Keyed("window", parallelism, second, first)))
	return b
}

func direct(_ *graphtest.Builder, node int) int { return node }

func TestDefaultIDsAreTheSameInEveryRelease(t *testing.T) {
	want := []string{"source", "source-2", "window-20842e", "sink-41e8a9", "window-20842e-2", "sink-aaa624"}
	if got := ids(plan(t, twoSources(2, direct))); !slices.Equal(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestIDsSurviveStatelessStepsAndParallelism(t *testing.T) {
	want := ids(plan(t, twoSources(2, direct)))
	got := ids(plan(t, twoSources(5, func(b *graphtest.Builder, node int) int {
		return b.Step("Filter", graph.StartsChain, b.Add("Map", 3, graph.PerRecord, graph.Rebalance, node))
	})))
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnAddedStatefulStepDoesNotTakeAnothersID(t *testing.T) {
	var before, after graphtest.Builder
	before.Sink(before.Keyed("window", 1, before.Source(1, 0)))
	after.Sink(after.Keyed("window", 1, after.Keyed("process", 1, after.Source(1, 0))))
	if old, now := ids(plan(t, &before)), ids(plan(t, &after)); slices.Contains(now, old[1]) {
		t.Errorf("%s is among %v", old[1], now)
	}
}

func TestDefaultIDsKeepClearOfChosenOnes(t *testing.T) {
	var b graphtest.Builder
	added, old := b.Source(1, 0), b.Source(1, 0)
	b.Nodes[old].ID = "source"
	b.Sink(added, old)
	if got := ids(plan(t, &b))[:2]; !slices.Equal(got, []string{"source-2", "source"}) {
		t.Errorf("got %v", got)
	}
}
