// Package components finds the connected components of a graph, whichever way its edges point.
package components

import (
	"flag"
	"math"
	"slices"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/edges"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
	op "github.com/sluice-engine/sluice/operators"
)

type (
	// label is a vertex and the least vertex that it is known to be connected to.
	label  = op.Pair[int64, int64]
	labels = dataflow.DataSet[label]
)

type row struct{ Vertex, Component int64 }

// Define defines the job's flags, and returns what builds it once they are parsed.
func Define(flags *flag.FlagSet) func(*dataflow.Env) error {
	input := flags.String("input", "", "the `edges`, as rows of source and target"+endpoint.Inputs)
	output := flags.String("output", "", "the `folder` for each vertex's component"+endpoint.Outputs)
	ioFlags, edgeFlags := endpoint.Flags(flags), edges.Flags(flags)

	return func(env *dataflow.Env) error {
		if *input == "" {
			return dataflow.Usagef("--input is required")
		}
		found := connect(edges.Read(env, *input, ioFlags, edgeFlags))
		endpoint.Write(op.Map(found, func(l label) row { return row{l.Key, l.Value} }), *output, csv.Of[row](), ioFlags)
		return nil
	}
}

// connect has each vertex whose label has fallen offer it to its neighbours, until none has.
func connect(all dataflow.DataSet[edges.Edge]) labels {
	bothWays := op.FlatMap(all, func(e edges.Edge, emit func(edges.Edge)) {
		emit(e)
		emit(edges.Edge{Source: e.Target, Target: e.Source})
	})
	links := op.GroupReduce(op.KeyBy(bothWays, func(e edges.Edge) int64 { return e.Source }), edges.Gather)
	value := func(l label) int64 { return l.Value }
	// The first round needs no join: each vertex takes the least of its neighbours.
	nearest := op.Map(links, func(l edges.Links) label { return label{Key: l.Source, Value: min(l.Source, slices.Min(l.Targets))} }, dataflow.ReadOnly())
	first := op.Aggregate(op.ByKey(nearest), op.Least(value))
	work := op.Filter(first, func(l label) bool { return l.Value < l.Key })
	return op.IterateDelta(op.ByKey(first), work, math.MaxInt, func(solution *op.Solution[int64, label], fallen labels) (changes, next labels) {
		offers := op.FlatJoin(op.ByKey(fallen), op.KeyBy(links, edges.BySource), offer, dataflow.ReadOnly())
		least := op.Aggregate(op.ByKey(offers), op.Least(value))
		changes = op.LookupSolution(op.ByKey(least), solution, func(offered label, current op.Optional[label], emit func(label)) {
			if offered.Value < current.Value.Value {
				emit(offered)
			}
		})
		return changes, changes
	})
}

func offer(l label, links edges.Links, emit func(label)) {
	for _, target := range links.Targets {
		if l.Value < target { // no label is above its own vertex
			emit(label{Key: target, Value: l.Value})
		}
	}
}
