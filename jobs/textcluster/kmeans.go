package textcluster

import (
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/tfidf"
	op "github.com/sluice-engine/sluice/operators"
)

// A centroid has length 1.
type centroid struct {
	tfidf.Vector
	Cluster int32
	Moved   bool // in the last round
}

type centroids = dataflow.DataSet[centroid]

// kmeans stops early once no centroid moves, which changes no result.
func (j *job) kmeans(all documents) dataflow.DataSet[member] {
	blocks := op.MapPartition(all, pack, dataflow.Name("Pack"), dataflow.ReadOnly())
	final := op.NewBroadcastSet(op.IterateWhile(j.start(all), j.iterations, func(current centroids) (next, unsettled centroids) {
		next = improve(current, blocks)
		return next, op.FlatMap(next, func(c centroid, emit func(centroid)) {
			if c.Moved {
				emit(centroid{})
			}
		}, dataflow.ReadOnly())
	}))
	return op.MapWith(all, func(s *dataflow.Subtask) (func(tfidf.Document) (member, error), error) {
		centres, err := final.Records(s)
		search := newSearch(centres)
		return func(d tfidf.Document) (member, error) { return member{d, search.nearest(d.Vector)}, nil }, err
	}, op.Uses(final), dataflow.Name("Assign"))
}

// start is the k distinct vectors whose seeded hashes are lowest: a random choice that
// does not depend on how the input is split or ordered.
func (j *job) start(all documents) centroids {
	type pick = op.Pair[uint64, tfidf.Vector]
	picks := op.Map(all, func(d tfidf.Document) pick { return pick{Key: hash(j.seed, d.Vector), Value: d.Vector} })
	lowest := op.TopN(op.Distinct(op.ByKey(picks)), int64(j.k), op.Ascending(func(p pick) uint64 { return p.Key }))
	return op.MapPartition(lowest, func(_ *dataflow.Subtask, picks iter.Seq[pick], emit func(centroid)) error {
		found := 0
		for p := range picks {
			emit(centroid{Vector: p.Value, Cluster: int32(found)})
			found++
		}
		if found < j.k {
			return j.tooFew(found, "documents whose terms differ, of those that --min-df and --max-df leave")
		}
		return nil
	}, dataflow.Parallelism(1), dataflow.Name("Start"))
}

// hash rounds the weights, so that a text and the same text twice over are one vector.
func hash(seed uint64, v tfidf.Vector) uint64 {
	data := binary.BigEndian.AppendUint64(make([]byte, 0, 8+8*len(v.Terms)), seed)
	for i, term := range v.Terms {
		data = binary.BigEndian.AppendUint64(data, uint64(term)<<32|uint64(math.Float32bits(float32(v.Weights[i]))))
	}
	digest := sha256.Sum256(data)
	return binary.BigEndian.Uint64(digest[:])
}

// improve is one round: each centroid moves to the direction of its documents' sum, or stays if it has none.
func improve(current centroids, blocks dataflow.DataSet[block]) centroids {
	broadcast := op.NewBroadcastSet(current)
	sums := op.FlatMapWith(blocks, func(s *dataflow.Subtask) (func(block, func(sum)) error, error) {
		centres, err := broadcast.Records(s)
		search, members := newSearch(centres), make([][]int, len(centres))
		var total adder
		return func(b block, emit func(sum)) error {
			for i := range b.Ends {
				cluster := search.nearest(b.vector(i))
				members[cluster] = append(members[cluster], i)
			}
			for cluster, own := range members {
				for _, i := range own {
					total.addVector(b.vector(i))
				}
				if members[cluster] = own[:0]; len(own) > 0 {
					emit(total.take(int32(cluster)))
				}
			}
			return nil
		}, err
	}, op.Uses(broadcast), dataflow.Name("Nearest"), dataflow.ReadOnly())
	return op.CoGroupWith(op.KeyBy(current, func(c centroid) int32 { return c.Cluster }), op.KeyBy(sums, func(s sum) int32 { return s.Cluster }),
		func(*dataflow.Subtask) (func(int32, iter.Seq[centroid], iter.Seq[sum], func(centroid)) error, error) {
			var total adder
			return func(cluster int32, only iter.Seq[centroid], parts iter.Seq[sum], emit func(centroid)) error {
				for part := range parts {
					total.addSum(part)
				}
				for c := range only {
					emit(c.movedTo(total.take(cluster).direction()))
				}
				return nil
			}, nil
		}, dataflow.Name("Move"))
}

func (c centroid) movedTo(v tfidf.Vector) centroid {
	if len(v.Terms) == 0 {
		return centroid{c.Vector, c.Cluster, false}
	}
	return centroid{v, c.Cluster, !slices.Equal(v.Terms, c.Terms) || !slices.Equal(v.Weights, c.Weights)}
}
