package graph_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/graph/graphtest"
)

func TestGraphsThatCannotRunAreRefused(t *testing.T) {
	type builder = graphtest.Builder
	unchanged := func(head int) (int, int) { return head, graph.None }
	for want, build := range map[string]func(*builder){
		"the job has no sink": func(b *builder) { b.Source(1, 0) },
		`Read (main.go:1) and Write (main.go:2) both have the id "x"`: func(b *builder) {
			b.Sink(b.Source(1, 0))
			b.Nodes[0].ID, b.Nodes[1].ID = "x", "x"
		},
		"never ends, but feeds an operator that needs its input to end": func(b *builder) {
			b.Sink(b.Step("Count", graph.NeedsEnd, b.Source(1, graph.Unbounded)))
		},
		"iterations do not nest": func(b *builder) {
			b.Sink(b.Loop(b.Source(1, 0), 2, func(head int) (int, int) { return b.Loop(head, 2, unchanged), graph.None }))
		},
		"writes from inside an iteration": func(b *builder) {
			b.Loop(b.Source(1, 0), 2, func(head int) (int, int) { return head, b.Sink(head) })
		},
		"does not depend on the step's argument": func(b *builder) {
			b.Sink(b.Loop(b.Source(1, 0), 2, func(int) (int, int) { return 0, graph.None }))
		},
		"after its step has returned": func(b *builder) {
			b.Sink(b.Loop(b.Source(1, 0), 2, unchanged))
			b.Step("Map", 0, 1)
		},
		"assign event time straight after the source": func(b *builder) {
			b.Sink(b.Step("EventTime", graph.AssignsTime|graph.PacesSplits, b.Keyed("process", 1, b.Source(1, graph.Unbounded))))
		},
	} {
		var b builder
		build(&b)
		if _, err := graph.NewPlan(b.Graph, graph.Settings{Mode: graph.Auto}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBatchModeRefusesASourceThatNeverEnds(t *testing.T) {
	var b graphtest.Builder
	b.Sink(b.Source(1, graph.Unbounded))
	if _, err := graph.NewPlan(b.Graph, graph.Settings{Mode: graph.Batch}); err == nil || !strings.Contains(err.Error(), "--mode batch") {
		t.Error(err)
	}
}

func TestEventTimeStaysInItsSourcesChain(t *testing.T) {
	var b graphtest.Builder
	parsed := b.Step("Map", graph.PerRecord|graph.StartsChain, b.Source(2, graph.Unbounded))
	sink := b.Sink(b.Step("EventTime", graph.AssignsTime, parsed))
	p, err := graph.NewPlan(b.Graph, graph.Settings{Mode: graph.Auto, Chaining: false})
	if err != nil {
		t.Fatal(err)
	}
	if got := p.ChainName(0); got != "Read -> Map -> EventTime" || !p.Chains[0].Peeks || p.Nodes[sink].Chain == 0 {
		t.Errorf("the first chain is %s, and peeks: %v", got, p.Chains[0].Peeks)
	}
}

func TestRandomGraphsGiveStagesThatCanBeOrdered(t *testing.T) {
	for seed := range uint64(3000) {
		chance := rand.New(rand.NewPCG(seed, 0))
		settings := graph.Settings{Mode: []graph.Mode{graph.Auto, graph.Streaming}[seed%2], Chaining: seed%5 > 0}
		p, err := graph.NewPlan(graphtest.Random(chance, seed%3 == 0), settings)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if err := errors.Join(checkEdges(p), checkOrder(p)); err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, p.Text())
		}
	}
}

func checkEdges(p *graph.Plan) error {
	for id, e := range p.Edges {
		from, to := p.Nodes[e.From], p.Nodes[e.To]
		var wrong bool
		switch e.Transport {
		case graph.Chained:
			wrong = from.Chain != to.Chain || e.Partitioning != graph.Forward
		case graph.Pipelined:
			wrong = p.StageOf(e.From) != p.StageOf(e.To) || from.Chain == to.Chain || !to.Streaming && e.Partitioning != graph.Forward
		default:
			wrong = from.Streaming
		}
		stage := p.Stages[p.StageOf(e.To)]
		if wrong || e.Role != graph.Main && e.Transport != graph.Blocking || stage.Loop != to.Loop || stage.Streaming != to.Streaming {
			return fmt.Errorf("edge %d cannot be %s", id, e.Transport)
		}
	}
	return nil
}

// checkOrder runs every stage that can run. A loop's exit waits for all its body.
func checkOrder(p *graph.Plan) error {
	done := make([]bool, len(p.Stages))
	ready := func(stage int) bool {
		for _, e := range p.Edges {
			if p.StageOf(e.To) != stage || e.Transport != graph.Blocking || e.Role == graph.Feedback {
				continue
			}
			for other := range p.Stages {
				awaited := other == p.StageOf(e.From) || e.Role == graph.Exit && p.Stages[other].Loop == p.Nodes[e.From].Loop
				if awaited && !done[other] {
					return false
				}
			}
		}
		return true
	}
	for range p.Stages {
		for stage := range p.Stages {
			done[stage] = done[stage] || ready(stage)
		}
	}
	for stage := range p.Stages {
		if !done[stage] {
			return fmt.Errorf("stage %d never starts", stage)
		}
	}
	return nil
}
