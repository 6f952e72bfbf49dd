package textcluster

import (
	"iter"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/tfidf"
)

// A block ends once it has so many weights, which is 3 MiB.
const blockWeights = 1 << 18

// A block is many vectors in one record, one after another.
type block struct {
	Ends    []int32
	Terms   []int32
	Weights []float64
}

func (b block) vector(i int) tfidf.Vector {
	start, end := int32(0), b.Ends[i]
	if i > 0 {
		start = b.Ends[i-1]
	}
	return tfidf.Vector{Terms: b.Terms[start:end], Weights: b.Weights[start:end]}
}

func pack(_ *dataflow.Subtask, all iter.Seq[tfidf.Document], emit func(block)) error {
	var b block
	for d := range all {
		b.Terms, b.Weights = append(b.Terms, d.Terms...), append(b.Weights, d.Weights...)
		if b.Ends = append(b.Ends, int32(len(b.Terms))); len(b.Terms) >= blockWeights {
			emit(b)
			b = block{}
		}
	}
	if len(b.Ends) > 0 {
		emit(b)
	}
	return nil
}
