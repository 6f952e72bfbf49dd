package logreg

import (
	"fmt"
	"iter"
	"slices"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
	"github.com/sluice-engine/sluice/vector"
)

// model is the descent's state, as a single record.
type model struct {
	// Weights has the intercept first. It is empty, for all 0, until the rows' width is known.
	Weights []float64
	Steps   int
	// Lowest is the lowest loss so far, and Setback the last step that left it higher, or 0.
	Lowest  float64
	Setback int
}

// RowCount keeps the first model out of the summary's records read.
func (model) RowCount() int { return 0 }

type row struct {
	Feature int     `csv:"feature"`
	Weight  float64 `csv:"weight"`
}

func (m model) rows(emit func(row)) {
	for feature, weight := range m.Weights {
		emit(row{feature, weight})
	}
}

// scored is a block of rows with what a model makes of each.
type scored struct {
	features              vector.Block
	labels                []float64
	logits, probabilities []float64
}

// score reuses the memory of the block before.
func (s *scored) score(block vector.Block, weights []float64) {
	rows, dim := block.RowCount(), block.Dim-1
	s.features, s.labels = vector.Block{Dim: dim, Values: block.Values[:dim*rows]}, block.Column(dim)
	s.logits, s.probabilities = slices.Grow(s.logits[:0], rows)[:rows], slices.Grow(s.probabilities[:0], rows)[:rows]
	for i := range s.logits {
		s.logits[i] = weights[0]
	}
	vector.AddProduct(s.features, weights[1:], s.logits)
	vector.Logistic(s.logits, s.probabilities)
}

// sumOver scores the rows by a model, and gives a total for each subtask that has any.
func sumOver[T any](rows dataflow.DataSet[vector.Block], current dataflow.DataSet[model], name string, add func(*T, *scored)) dataflow.DataSet[T] {
	models := op.NewBroadcastSet(current)
	return op.MapPartition(rows, func(s *dataflow.Subtask, blocks iter.Seq[vector.Block], emit func(T)) error {
		only, err := models.Records(s)
		if err != nil {
			return err
		}
		var total T
		var batch scored
		weights := only[0].Weights
		for block := range blocks {
			if len(weights) == 0 {
				weights = make([]float64, block.Dim)
			}
			if block.Dim != len(weights) {
				return widthError(block.Dim, len(weights))
			}
			batch.score(block, weights)
			add(&total, &batch)
		}
		if batch.labels != nil {
			emit(total)
		}
		return nil
	}, op.Uses(models), dataflow.Name(name), dataflow.ReadOnly())
}

// widthError is for files that were read in different processes, where their reader cannot compare them.
func widthError(one, other int) error {
	return dataflow.Permanent(fmt.Errorf("some files have rows of %d numbers and some of %d: all of --input and --test need one width", one, other))
}

// revise changes the model by the totals of the rows in source.
func revise[T any](current dataflow.DataSet[model], name string, totals dataflow.DataSet[T], source string, change func(*dataflow.Subtask, *model, []T) error) dataflow.DataSet[model] {
	set := op.NewBroadcastSet(totals)
	return op.MapWith(current, func(s *dataflow.Subtask) (func(model) (model, error), error) {
		parts, err := set.Records(s)
		return func(m model) (model, error) {
			if len(parts) == 0 {
				return m, dataflow.Permanent(fmt.Errorf("%s has no rows", source))
			}
			err := change(s, &m, parts)
			return m, err
		}, err
	}, op.Uses(set), dataflow.Name(name))
}
