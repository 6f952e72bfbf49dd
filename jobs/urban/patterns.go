package urban

import (
	"iter"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/urban/internal/fpgrowth"
	"github.com/sluice-engine/sluice/jobs/urban/internal/prefixspan"
	op "github.com/sluice-engine/sluice/operators"
)

// A miner finds patterns in a way that divides by item.
type miner struct {
	name    string
	project func(items []int32, emit func(item int32, others []int32))
	mine    func(item int32, projections iter.Seq2[[]int32, int64], minCount int64, maxLength int, emit func([]int32, int64))
	ordered bool
}

var (
	sets      = miner{"FP-Growth", fpgrowth.Project, fpgrowth.Mine, false}
	sequences = miner{"PrefixSpan", prefixspan.Project, prefixspan.Mine, true}
)

type projection struct {
	Item   int32
	Others []int32
	Count  int64
}

type pattern struct {
	Regions      string
	Length       int
	Trajectories int64
	Support      float64
}

// frequent sends each item its projections of the routes, and mines the items in parallel.
func (j *job) frequent(r routes, m miner) dataflow.DataSet[pattern] {
	projections := op.FlatMapWith(r.all, func(s *dataflow.Subtask) (func(counted, func(projection)) error, error) {
		only, err := r.catalog.Records(s)
		return func(route counted, emit func(projection)) error {
			m.project(only[0].number(route.Key), func(item int32, others []int32) {
				emit(projection{item, slices.Clone(others), route.Value})
			})
			return nil
		}, err
	}, op.Uses(r.catalog), dataflow.Name("Project for "+m.name))
	byItem := op.KeyBy(projections, func(p projection) int32 { return p.Item })
	patterns := op.GroupReduceWith(byItem, func(s *dataflow.Subtask) (func(int32, iter.Seq[projection], func(pattern)) error, error) {
		only, err := r.catalog.Records(s)
		return func(item int32, group iter.Seq[projection], emit func(pattern)) error {
			c := &only[0]
			m.mine(item, withCounts(group), c.MinCount, j.maxLength, func(items []int32, count int64) {
				emit(pattern{m.spell(c, items), len(items), count, c.support(count)})
			})
			return s.Context().Err()
		}, err
	}, op.Uses(r.catalog), dataflow.Name(m.name))
	return op.Sort(patterns, op.Descending(func(p pattern) int64 { return p.Trajectories }).Then(op.Ascending(func(p pattern) string { return p.Regions })))
}

func withCounts(group iter.Seq[projection]) iter.Seq2[[]int32, int64] {
	return func(yield func([]int32, int64) bool) {
		for p := range group {
			if !yield(p.Others, p.Count) {
				return
			}
		}
	}
}

func (m miner) spell(c *catalog, items []int32) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = c.Names[item]
	}
	if !m.ordered {
		slices.Sort(names)
	}
	return strings.Join(names, " ")
}
