// Package kmeans clusters points by Lloyd's algorithm.
package kmeans

import (
	"flag"
	"fmt"
	"math"
	"slices"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
	op "github.com/sluice-engine/sluice/operators"
	"github.com/sluice-engine/sluice/vector"
)

// row is a centroid with its id, or a point with its centroid's.
type row struct {
	ID int32     `csv:"id"`
	X  []float64 `csv:"x"`
}

type job struct {
	input, output, centroids, assignments string
	k, iterations                         int
	tolerance                             float64
	seed                                  uint64
	ioFlags                               dataflow.Option
	csvFlags                              csv.Option
}

// Define defines the job's flags, and returns what builds it once they are parsed.
func Define(flags *flag.FlagSet) func(*dataflow.Env) error {
	j := &job{ioFlags: endpoint.Flags(flags), csvFlags: csv.Flags(flags)}
	flags.StringVar(&j.input, "input", "", "the `points`, as rows of numbers"+endpoint.Inputs)
	flags.StringVar(&j.output, "output", "", "the `folder` for the centroids"+endpoint.Outputs)
	flags.StringVar(&j.centroids, "centroids", "", "the `file` of centroids to start from; an earlier result will do")
	flags.IntVar(&j.k, "k", 0, "start from so many distinct points, picked by --seed")
	flags.Uint64Var(&j.seed, "seed", 1, "the seed for --k")
	flags.IntVar(&j.iterations, "iterations", 10, "the most rounds")
	flags.Float64Var(&j.tolerance, "tolerance", -1, "stop after a round in which no centroid moves further than this")
	flags.StringVar(&j.assignments, "assignments", "", "the `folder` for each point with the id of its centroid")
	return j.build
}

func (j *job) build(env *dataflow.Env) error {
	switch {
	case j.input == "":
		return dataflow.Usagef("--input is required")
	case (j.centroids == "") == (j.k == 0):
		return dataflow.Usagef("give either --centroids or --k")
	case j.k < 0 || j.iterations < 0:
		return dataflow.Usagef("--k must be above 0, and --iterations must not be negative")
	case math.IsNaN(j.tolerance):
		return dataflow.Usagef("--tolerance must be a number")
	}
	points := endpoint.Read(env, j.input, csv.Numbers(j.csvFlags), j.ioFlags)
	final := op.IterateWhile(j.start(points), j.iterations, func(current dataflow.DataSet[model]) (next, unsettled dataflow.DataSet[model]) {
		next = improve(current, points)
		return next, op.Filter(next, func(m model) bool { return m.Moved > j.tolerance })
	})
	endpoint.Write(op.FlatMap(final, model.rows), j.output, csv.Of[row](), j.ioFlags)
	if j.assignments != "" {
		endpoint.Write(withNearest(points, final, "Assign", assignments), j.assignments, csv.Of[row](), j.ioFlags)
	}
	return nil
}

// withNearest gives use each block of points with the id of every point's nearest centroid.
func withNearest[U any](points dataflow.DataSet[vector.Block], current dataflow.DataSet[model], name string, use func(model, vector.Block, []int32, func(U))) dataflow.DataSet[U] {
	models := op.NewBroadcastSet(current)
	return op.FlatMapWith(points, func(s *dataflow.Subtask) (func(vector.Block, func(U)) error, error) {
		only, err := models.Records(s)
		var nearest []int32
		return func(block vector.Block, emit func(U)) error {
			m := only[0]
			if block.Dim != m.Dim {
				return fmt.Errorf("some points have %d numbers, and the centroids have %d", block.Dim, m.Dim)
			}
			nearest = slices.Grow(nearest[:0], block.RowCount())[:block.RowCount()]
			vector.Nearest(block, m.Centres, nearest)
			use(m, block, nearest, emit)
			return nil
		}, err
	}, op.Uses(models), dataflow.Name(name), dataflow.ReadOnly())
}

func assignments(_ model, block vector.Block, nearest []int32, emit func(row)) {
	rows := make([]float64, 0, len(block.Values))
	for i, id := range nearest {
		rows = block.AppendRow(rows, i)
		emit(row{id, slices.Clip(rows[i*block.Dim:])})
	}
}
