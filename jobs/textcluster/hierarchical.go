package textcluster

import (
	"iter"
	"slices"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/tfidf"
	op "github.com/sluice-engine/sluice/operators"
)

// mostForHierarchy documents have 2 GiB of cosines, which one subtask must hold.
const mostForHierarchy = 32_768

// cosines are those of a document with all whose ids come before its own.
type cosines struct {
	ID     string
	Before []float32
}

func (j *job) hierarchical(all documents) dataflow.DataSet[member] {
	// As a broadcast set, the cosines count against --memory.
	matrix := op.NewBroadcastSet(allCosines(all))
	once := values.Slice(all.Env(), []int{}, dataflow.Parallelism(1))
	rows := op.MapPartition(once, func(s *dataflow.Subtask, _ iter.Seq[int], emit func(row)) error {
		unordered, err := matrix.Records(s)
		if err != nil {
			return err
		} else if len(unordered) < j.k {
			return j.tooFew(len(unordered), "documents with terms")
		}
		half := make(triangle, len(unordered))
		for _, c := range unordered {
			half[len(c.Before)] = c.Before
		}
		merges, err := agglomerate(s.Context(), half, linkages[j.linkage])
		if err != nil {
			return err
		}
		clusters := cutTree(merges, j.k)
		for _, c := range unordered {
			emit(row{c.ID, clusters[len(c.Before)]})
		}
		return nil
	}, op.Uses(matrix), dataflow.Name("Agglomerate"))
	return op.Join(op.KeyBy(all, func(d tfidf.Document) string { return d.ID }), op.KeyBy(rows, func(r row) string { return r.ID }),
		func(d tfidf.Document, r row) member { return member{d, r.Cluster} })
}

// allCosines has each subtask index all the documents, and look up its own.
func allCosines(all documents) dataflow.DataSet[cosines] {
	everyone := op.NewBroadcastSet(all)
	byID := func(a, b tfidf.Document) int { return tfidf.CompareIDs(a.ID, b.ID) }
	return op.MapWith(all, func(s *dataflow.Subtask) (func(tfidf.Document) (cosines, error), error) {
		sorted, err := everyone.Records(s)
		slices.SortFunc(sorted, byID)
		vectors := make([]tfidf.Vector, len(sorted))
		for i, d := range sorted {
			vectors[i] = d.Vector
		}
		index, products := newIndex(vectors), make([]float64, len(sorted))
		return func(d tfidf.Document) (cosines, error) {
			position, _ := slices.BinarySearchFunc(sorted, d, byID)
			index.dots(d.Vector, products[:position])
			before := make([]float32, position)
			for i, product := range products[:position] {
				before[i] = float32(product)
			}
			return cosines{d.ID, before}, nil
		}, err
	}, op.Uses(everyone), dataflow.Name("Cosines"), dataflow.ReadOnly())
}
