// Package pagerank ranks the vertices of a graph by how often a random walk is at them.
package pagerank

import (
	"flag"
	"iter"
	"math"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/edges"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
	op "github.com/sluice-engine/sluice/operators"
)

type (
	// score is a vertex and its rank, or a part of that.
	score  = op.Pair[int64, float64]
	scores = dataflow.DataSet[score]
)

type row struct {
	Vertex int64
	Rank   float64
}

type job struct {
	input, output      string
	iterations         int
	damping, tolerance float64
	ioFlags, edgeFlags dataflow.Option
}

// Define defines the job's flags, and returns what builds it once they are parsed.
func Define(flags *flag.FlagSet) func(*dataflow.Env) error {
	j := &job{ioFlags: endpoint.Flags(flags), edgeFlags: edges.Flags(flags)}
	flags.StringVar(&j.input, "input", "", "the `edges`, as rows of source and target"+endpoint.Inputs)
	flags.StringVar(&j.output, "output", "", "the `folder` for the ranks"+endpoint.Outputs)
	flags.IntVar(&j.iterations, "iterations", 10, "the most rounds")
	flags.Float64Var(&j.damping, "damping", 0.85, "how likely the walk is to follow an edge rather than jump")
	flags.Float64Var(&j.tolerance, "tolerance", -1, "stop after a round in which no rank changes by more than this")
	return j.build
}

func (j *job) build(env *dataflow.Env) error {
	switch {
	case j.input == "":
		return dataflow.Usagef("--input is required")
	case j.iterations < 0:
		return dataflow.Usagef("--iterations must not be negative")
	case !(0 <= j.damping && j.damping <= 1):
		return dataflow.Usagef("--damping must be from 0 to 1")
	case math.IsNaN(j.tolerance):
		return dataflow.Usagef("--tolerance must be a number")
	}
	links := linksOf(edges.Read(env, j.input, j.ioFlags, j.edgeFlags))
	even := j.ranks(op.Map(links, func(l edges.Links) score { return score{Key: l.Source} }, dataflow.ReadOnly()))
	step := func(ranks scores) scores {
		return j.ranks(op.FlatJoin(op.ByKey(ranks), op.KeyBy(links, edges.BySource), passOn, dataflow.ReadOnly()))
	}
	var final scores
	if j.tolerance < 0 {
		final = op.Iterate(even, j.iterations, step)
	} else {
		final = op.IterateWhile(even, j.iterations, func(ranks scores) (next, unsettled scores) {
			next = step(ranks)
			changes := op.JoinByKey(op.ByKey(ranks), op.ByKey(next), func(a, b score) float64 { return math.Abs(a.Value - b.Value) })
			return next, op.Filter(changes, func(change score) bool { return change.Value > j.tolerance })
		})
	}
	endpoint.Write(op.Map(final, func(s score) row { return row{s.Key, s.Value} }), j.output, csv.Of[row](), j.ioFlags)
	return nil
}

// linksOf has Links for every vertex, those that are only targets too.
func linksOf(all dataflow.DataSet[edges.Edge]) dataflow.DataSet[edges.Links] {
	targets := op.Count(op.KeyBy(all, func(e edges.Edge) int64 { return e.Target }))
	return op.CoGroup(op.KeyBy(all, func(e edges.Edge) int64 { return e.Source }), op.ByKey(targets),
		func(vertex int64, out iter.Seq[edges.Edge], _ iter.Seq[op.Pair[int64, int64]], emit func(edges.Links)) {
			edges.Gather(vertex, out, emit)
		})
}

// passOn divides a vertex's rank among its edges. It gives the vertex itself
// nothing, so that one with no edge to it keeps a rank.
func passOn(rank score, links edges.Links, emit func(score)) {
	emit(score{Key: links.Source})
	share := rank.Value / float64(links.Degree)
	for _, target := range links.Targets {
		emit(score{Key: target, Value: share})
	}
}

// ranks adds up what each vertex has been passed. All the rest, from jumps and
// from vertices with no edges, is spread evenly.
func (j *job) ranks(shares scores) scores {
	value := func(s score) float64 { return s.Value }
	passed := op.Aggregate(op.ByKey(shares), op.Summing(value))
	overall := op.NewBroadcastSet(op.AggregateAll(passed, op.Summarize(value)))
	return op.MapValuesWith(passed, func(s *dataflow.Subtask) (func(float64) (float64, error), error) {
		var rest float64
		summaries, err := overall.Records(s)
		for _, all := range summaries {
			rest = max(0, 1-j.damping*all.Sum) / float64(all.Count)
		}
		return func(passed float64) (float64, error) { return j.damping*passed + rest, nil }, err
	}, op.Uses(overall))
}
