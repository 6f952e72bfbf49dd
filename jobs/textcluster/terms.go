package textcluster

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/tfidf"
	op "github.com/sluice-engine/sluice/operators"
)

type termRow struct {
	Cluster int32
	Rank    int
	Term    string
	Weight  float64
}

// heaviestTerms lists the top terms of the direction of each cluster's sum.
func heaviestTerms(members dataflow.DataSet[member], vocabulary tfidf.Vocabulary, top int) dataflow.DataSet[termRow] {
	return op.GroupReduceWith(op.KeyBy(members, func(m member) int32 { return m.Cluster }),
		func(s *dataflow.Subtask) (func(int32, iter.Seq[member], func(termRow)) error, error) {
			terms, err := vocabulary.Terms(s)
			var total adder
			var rows []termRow
			return func(cluster int32, own iter.Seq[member], emit func(termRow)) error {
				for m := range own {
					total.addVector(m.Vector)
				}
				centre := total.take(cluster).direction()
				rows = rows[:0]
				for i, term := range centre.Terms {
					rows = append(rows, termRow{Cluster: cluster, Term: terms[term].Key, Weight: centre.Weights[i]})
				}
				slices.SortFunc(rows, func(a, b termRow) int {
					return cmp.Or(cmp.Compare(b.Weight, a.Weight), strings.Compare(a.Term, b.Term))
				})
				for i, r := range rows[:min(top, len(rows))] {
					r.Rank = i + 1
					emit(r)
				}
				return nil
			}, err
		}, op.Uses(vocabulary), dataflow.Name("Top terms"))
}
