package kmeans

import (
	"errors"
	"math"
	"slices"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
	"github.com/sluice-engine/sluice/vector"
)

// model is all the centroids, one after another, as a single record.
type model struct {
	Dim     int
	Centres []float64
	// Moved is the furthest that any centroid went in the last round.
	Moved float64
}

func (m model) rows(emit func(row)) {
	for id, centre := range slices.Collect(slices.Chunk(m.Centres, m.Dim)) {
		emit(row{int32(id), centre})
	}
}

// totals is the sum and the number of some points, for each centroid.
type totals struct {
	Sums   []float64
	Counts []int64
}

func totalsOf(m model, block vector.Block, nearest []int32, emit func(totals)) {
	t := totals{make([]float64, len(m.Centres)), make([]int64, len(m.Centres)/m.Dim)}
	vector.SumByGroup(block, nearest, t.Sums, t.Counts)
	emit(t)
}

func (t totals) plus(other totals) totals {
	for i, sum := range other.Sums {
		t.Sums[i] += sum
	}
	for id, count := range other.Counts {
		t.Counts[id] += count
	}
	return t
}

// improve is one round: each centroid moves to the mean of its points, or stays if it has none.
func improve(current dataflow.DataSet[model], points dataflow.DataSet[vector.Block]) dataflow.DataSet[model] {
	sums := op.NewBroadcastSet(op.AggregateAll(withNearest(points, current, "Nearest", totalsOf), op.Reducing(totals.plus), dataflow.Name("Sum")))
	return op.MapWith(current, func(s *dataflow.Subtask) (func(model) (model, error), error) {
		only, err := sums.Records(s)
		return func(m model) (model, error) {
			if m.Moved = 0; len(only) == 0 {
				return m, nil
			}
			return m.movedTo(only[0])
		}, err
	}, op.Uses(sums), dataflow.Name("Move"))
}

func (m model) movedTo(t totals) (model, error) {
	for id, count := range t.Counts {
		var distance float64
		for i := id * m.Dim; i < (id+1)*m.Dim && count > 0; i++ {
			mean := t.Sums[i] / float64(count)
			distance, m.Centres[i] = math.Hypot(distance, mean-m.Centres[i]), mean
		}
		m.Moved = max(m.Moved, distance)
	}
	return m, m.check()
}

// check refuses centroids so far out that all their squared distances could be
// infinite, and so equal.
func (m model) check() error {
	if slices.ContainsFunc(m.Centres, func(x float64) bool { return math.IsNaN(x) || math.Abs(x) > 1e140 }) {
		return errors.New("the numbers are too large to square: scale them down to within ±1e140")
	}
	return nil
}
