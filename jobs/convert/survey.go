package convert

import (
	"context"
	"errors"
	"io"
	"iter"
	"math"
	"slices"

	"github.com/sluice-engine/sluice/connectors/arrow"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/connectors/row"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// survey finds the columns of all the rows before any is written, since a file's
// columns cannot change, and a JSON object may bring new ones at any time. It is
// nil if the input's own columns will do. Rows is the input as it is being read.
func (j *job) survey(env *dataflow.Env, rows func() dataflow.DataSet[row.Row]) *op.BroadcastSet[arrow.Shape] {
	var seen dataflow.DataSet[row.Row]
	switch {
	case j.soleKind() == kindJSONL || kafka.IsAddress(j.input):
		seen = rows() // A pipe cannot be read twice, and a topic may grow in between.
	case j.soleKind() == "":
		seen = read(env, j, j.samplesOf, dataflow.Name("Survey files"))
	default:
		return nil
	}
	return op.NewBroadcastSet(op.MapPartition(seen, func(_ *dataflow.Subtask, rows iter.Seq[row.Row], emit func(arrow.Shape)) error {
		var shape arrow.Shape
		for r := range rows {
			shape.Add(r)
		}
		emit(shape)
		return nil
	}, dataflow.Name("Find columns")))
}

// shapeOf is what a survey has found.
func shapeOf(survey *op.BroadcastSet[arrow.Shape], s *dataflow.Subtask) (*arrow.Shape, error) {
	parts, err := survey.Records(s)
	// Each subtask must come to the same order of columns, however the parts arrived.
	parts = slices.Clone(parts)
	slices.SortFunc(parts, func(a, b arrow.Shape) int { return slices.Compare(a.Columns().Names(), b.Columns().Names()) })
	var whole arrow.Shape
	for _, part := range parts {
		whole.Merge(part)
	}
	return &whole, err
}

func (j *job) samplesOf(k kind) format.Input[row.Row] {
	if k.isColumnar() && j.to.isColumnar() {
		return samples{j.rowsOf(k), 0} // Its batches go as they are.
	} else if k == kindJSONL {
		return samples{j.rowsOf(k), math.MaxInt}
	}
	return samples{j.rowsOf(k), 1}
}

// samples reads the first rows of each file, and leaves it to the real reader to report the malformed.
type samples struct {
	format.Input[row.Row]
	rows int
}

func (s samples) Split(ctx context.Context, file format.File, size int64) ([]format.Part, error) {
	switch s.rows {
	case 0:
		return nil, nil
	case 1:
		size = file.Size()
	}
	return s.Input.Split(ctx, file, size)
}

func (s samples) Open(file format.File, part format.Part) (format.Reader[row.Row], error) {
	r, err := s.Input.Open(file, part)
	return &sampleReader{r, s.rows}, err
}

type sampleReader struct {
	format.Reader[row.Row]
	left int
}

func (r *sampleReader) Read(dst []row.Row) (n int, err error) {
	for n == 0 && err == nil {
		if r.left <= 0 {
			return 0, io.EOF
		}
		n, err = r.Reader.Read(dst)
		if bad, ok := errors.AsType[*format.RecordError](err); ok && !bad.Unskippable {
			err = nil
		}
	}
	r.left -= n
	return n, err
}
