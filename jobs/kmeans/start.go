package kmeans

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
	"github.com/sluice-engine/sluice/vector"
)

// start is the first model: the rows of --centroids, or --k of the points.
func (j *job) start(points dataflow.DataSet[vector.Block]) dataflow.DataSet[model] {
	env, one := points.Env(), dataflow.Parallelism(1)
	var chosen dataflow.DataSet[vector.Block]
	if j.centroids != "" {
		// The input's flags would skip a centroid, or take the first for a header.
		chosen = files.Read(env, j.centroids, csv.Numbers(csv.Ignore("id")), one)
	} else {
		picks := op.AggregateAll(points, sample(j.k, j.seed), dataflow.Name("Sample"), dataflow.ReadOnly())
		chosen = op.FlatMap(picks, func(all []pick, emit func(vector.Block)) {
			for _, p := range all {
				emit(vector.Block{Dim: len(p.Point), Values: p.Point})
			}
		})
	}
	blocks := op.NewBroadcastSet(chosen)
	return op.MapWith(values.Slice(env, []model{{}}, one), func(s *dataflow.Subtask) (func(model) (model, error), error) {
		all, err := blocks.Records(s)
		return func(model) (model, error) { return j.modelOf(all) }, err
	}, op.Uses(blocks), dataflow.Name("Start"))
}

func (j *job) modelOf(blocks []vector.Block) (m model, err error) {
	for _, block := range blocks {
		if m.Dim = blocks[0].Dim; block.Dim != m.Dim {
			return m, fmt.Errorf("%s has rows of %d numbers and rows of %d", cmp.Or(j.centroids, j.input), m.Dim, block.Dim)
		}
		for i := range block.RowCount() {
			m.Centres = block.AppendRow(m.Centres, i)
		}
	}
	if len(blocks) < j.k {
		return m, fmt.Errorf("--k is %d, but %s has only %d distinct points", j.k, j.input, len(blocks))
	}
	if len(blocks) == 0 {
		return m, fmt.Errorf("%s has no centroids", j.centroids)
	}
	return m, m.check()
}

type pick struct {
	Rank  uint64
	Point []float64
}

// sample keeps the k distinct points whose seeded hashes are lowest: a random
// choice that does not depend on how the input is split or ordered.
func sample(k int, seed uint64) op.Aggregator[vector.Block, []pick, []pick] {
	offer := func(picks *[]pick, rank uint64, point func() []float64) {
		at, taken := slices.BinarySearchFunc(*picks, rank, func(p pick, rank uint64) int { return cmp.Compare(p.Rank, rank) })
		if !taken && at < k {
			*picks = slices.Insert((*picks)[:min(len(*picks), k-1)], at, pick{rank, point()})
		}
	}
	return op.Aggregator[vector.Block, []pick, []pick]{
		Add: func(picks *[]pick, block vector.Block) {
			for i, rows := 0, block.RowCount(); i < rows; i++ {
				rank := seed
				for at := i; at < len(block.Values); at += rows {
					rank = mix(mix(rank) ^ math.Float64bits(block.Values[at]+0)) // +0 makes -0 into 0
				}
				if len(*picks) < k || rank < (*picks)[k-1].Rank {
					offer(picks, rank, func() []float64 { return block.AppendRow(nil, i) })
				}
			}
		},
		Merge: func(picks *[]pick, others []pick) {
			for _, p := range others {
				offer(picks, p.Rank, func() []float64 { return p.Point })
			}
		},
		Result: func(picks []pick) []pick { return picks },
	}
}

// mix is a bijection that spreads each bit over all the others.
func mix(x uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	x = (x ^ x>>32 + odd) * odd
	return (x ^ x>>29) * odd
}
