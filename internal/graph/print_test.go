package graph_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/graph/graphtest"
)

var update = flag.Bool("update", false, "rewrite the plans in testdata")

func plan(t *testing.T, b *graphtest.Builder) *graph.Plan {
	t.Helper()
	p, err := graph.NewPlan(b.Graph, graph.Settings{Job: "example", Mode: graph.Auto, Chaining: true})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPlansReadAsTheyDid(t *testing.T) {
	for name, build := range map[string]func(*graphtest.Builder){
		"count": func(b *graphtest.Builder) {
			words := b.Step("FlatMap", graph.PerRecord, b.Source(4, 0))
			b.Sink(b.Add("Count", 4, graph.NeedsEnd, graph.Hash, words))
		},
		"shuffles": func(b *graphtest.Builder) {
			const byUser = graph.PairKey + 1
			keyed := func(name string, key graph.Key, input int) int {
				node := b.Add(name, 4, graph.NeedsEnd, graph.Hash, input)
				b.Edges[len(b.Edges)-1].Key = key
				return node
			}
			clicks := b.Source(4, 0)
			counts := keyed("Count", byUser, clicks)
			b.Nodes[counts].KeyedBy = graph.PairKey
			b.Sink(keyed("GroupReduce", byUser, clicks))
			b.Sink(keyed("Reduce", graph.PairKey, b.Step("Filter", graph.KeepsKeys, counts)))
			b.Sink(keyed("Distinct", graph.PairKey, b.Step("Map", graph.PerRecord, counts)))
		},
		"loop": func(b *graphtest.Builder) {
			points := b.Source(4, 0)
			b.Sink(b.Loop(b.Source(1, 0), 10, func(centres int) (int, int) {
				nearest := b.Step("Nearest", graph.PerRecord, points)
				b.Join(centres, nearest, graph.Broadcast, graph.Side)
				return b.Add("Mean", 1, graph.NeedsEnd, graph.Hash, nearest), graph.None
			}))
		},
		"stream": func(b *graphtest.Builder) {
			rules := b.Add("Count", 1, graph.NeedsEnd, graph.Hash, b.Source(1, 0))
			timed := b.Step("EventTime", graph.AssignsTime, b.Source(2, graph.Unbounded))
			b.Sink(b.Step(`a "quoted" \ name`, graph.PerRecord, timed))
			b.Sink(b.Keyed("window", 3, b.Step("Filter", graph.PerRecord, timed), rules))
		},
	} {
		var b graphtest.Builder
		build(&b)
		p := plan(t, &b)
		for file, got := range map[string]string{name + ".txt": p.Text(), name + ".dot": p.Dot()} {
			file = filepath.Join("testdata", file)
			if *update {
				if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(file); err != nil || got != string(want) {
				t.Errorf("%s (%v) differs from:\n%s", file, err, got)
			}
		}
	}
}
