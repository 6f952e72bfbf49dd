package urban

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// counted is some regions, with a space between two, and how many trajectories have them.
type counted = op.Pair[string, int64]

// routes are the distinct trajectories, and what it takes to mine them.
type routes struct {
	all     dataflow.DataSet[counted]
	catalog *op.BroadcastSet[catalog] // one, or none if there are no routes
}

// A catalog numbers the frequent regions, from the most frequent.
type catalog struct {
	Names                  []string
	Numbers                map[string]int32
	Trajectories, MinCount int64
}

func (j *job) routes(trajectories dataflow.DataSet[trajectory]) routes {
	all := op.Count(op.KeyBy(trajectories, func(t trajectory) string { return t.Regions }))
	visited := op.FlatMap(all, func(route counted, emit func(counted)) {
		emit(counted{Value: route.Value}) // under no name, to count all trajectories
		for _, name := range slices.Compact(slices.Sorted(strings.FieldsSeq(route.Key))) {
			emit(counted{Key: name, Value: route.Value})
		}
	})
	counts := op.Aggregate(op.ByKey(visited), op.Summing(func(c counted) int64 { return c.Value }))
	return routes{all, op.NewBroadcastSet(op.Map(op.AggregateAll(counts, op.All[counted]()), j.newCatalog))}
}

func (j *job) newCatalog(counts []counted) catalog {
	slices.SortFunc(counts, func(a, b counted) int { return cmp.Or(cmp.Compare(b.Value, a.Value), cmp.Compare(a.Key, b.Key)) })
	c := catalog{Numbers: map[string]int32{}, Trajectories: counts[0].Value}
	// The product may be rounded up past a whole number, as 0.07 × 100 is.
	c.MinCount = int64(math.Floor(j.minSupport * float64(c.Trajectories)))
	if c.support(c.MinCount) < j.minSupport {
		c.MinCount++
	}
	for _, region := range counts[1:] {
		if region.Value >= c.MinCount {
			c.Numbers[region.Key] = int32(len(c.Names))
			c.Names = append(c.Names, region.Key)
		}
	}
	return c
}

func (c *catalog) support(count int64) float64 { return float64(count) / float64(c.Trajectories) }

// number leaves out the regions that are not frequent.
func (c *catalog) number(regions string) (items []int32) {
	for name := range strings.FieldsSeq(regions) {
		if item, ok := c.Numbers[name]; ok {
			items = append(items, item)
		}
	}
	return items
}
