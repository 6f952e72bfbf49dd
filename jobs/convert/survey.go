package convert

import (
	"iter"
	"slices"

	"github.com/sluice-engine/sluice/connectors/arrow"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// findings are the columns of the files that have rows, and of those that have none.
type findings struct{ Rows, Headers arrow.Shape }

// withColumns converts each piece, given the columns of the whole input. There are none if the
// input's own will do. A header counts only if there are no rows, and so harms no other file.
func withColumns[T any](env *dataflow.Env, j *job, pieces dataflow.DataSet[piece], name string, open func(*arrow.Shape) func(piece) (T, error)) dataflow.DataSet[T] {
	survey, options := j.survey(env, pieces), []dataflow.Option{dataflow.Name(name)}
	if survey != nil {
		options = append(options, op.Uses(survey))
	}
	return op.FlatMapWith(pieces, func(s *dataflow.Subtask) (_ func(piece, func(T)) error, err error) {
		var parts []findings
		if survey != nil {
			parts, err = survey.Records(s)
		}
		shape := merged(parts, func(f findings) arrow.Shape { return f.Rows })
		hasRows := shape.Columns().Len() > 0
		if !hasRows {
			shape = merged(parts, func(f findings) arrow.Shape { return f.Headers })
		}
		convert := open(shape)
		return func(p piece, emit func(T)) error {
			if p.isHeader() && hasRows {
				return nil
			}
			converted, err := convert(p)
			if err == nil {
				emit(converted)
			}
			return dataflow.Permanent(err)
		}, err
	}, options...)
}

// survey finds the columns of all the rows before any is written, since a file's
// columns cannot change, and a JSON object may bring new ones at any time. It is
// nil if the input's own columns will do. Pieces is the input as it is being read.
func (j *job) survey(env *dataflow.Env, pieces dataflow.DataSet[piece]) *op.BroadcastSet[findings] {
	switch {
	case j.soleKind() == kindJSONL || kafka.IsAddress(j.input):
		// A pipe cannot be read twice, and a topic may grow in between.
	case j.soleKind() == "" || kindOf(j.input) == "" && !j.readsStdin():
		pieces = op.Map(read(env, j, j.samplesOf, dataflow.Name("Survey files")), func(s sample) piece { return s.Piece })
	default:
		return nil
	}
	return op.NewBroadcastSet(op.MapPartition(pieces, func(_ *dataflow.Subtask, pieces iter.Seq[piece], emit func(findings)) error {
		var found findings
		for p := range pieces {
			if p.isHeader() {
				p.addTo(&found.Headers)
			} else {
				p.addTo(&found.Rows)
			}
		}
		emit(found)
		return nil
	}, dataflow.Name("Find columns")))
}

func merged(parts []findings, pick func(findings) arrow.Shape) *arrow.Shape {
	shapes := make([]arrow.Shape, len(parts))
	for i, part := range parts {
		shapes[i] = pick(part)
	}
	// Each subtask must come to the same order of columns, however the parts arrived.
	slices.SortFunc(shapes, func(a, b arrow.Shape) int { return slices.Compare(a.Columns().Names(), b.Columns().Names()) })
	var whole arrow.Shape
	for _, shape := range shapes {
		whole.Merge(shape)
	}
	return &whole
}
