package urban

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/urban/internal/geo"
	op "github.com/sluice-engine/sluice/operators"
)

type userDay struct{ User, Day string }

type visit struct {
	userDay
	At     time.Time
	Region string
}

type trajectory struct {
	userDay
	Regions string // in order of time, with a space between two
}

func (j *job) trajectories(posts dataflow.DataSet[post], regions dataflow.DataSet[region]) dataflow.DataSet[trajectory] {
	allRegions := op.NewBroadcastSet(regions)
	visits := op.FlatMapWith(posts, func(s *dataflow.Subtask) (func(post, func(visit)) error, error) {
		regions, err := allRegions.Records(s)
		slices.SortFunc(regions, func(a, b region) int { return cmp.Compare(a.Keyword, b.Keyword) })
		var hulls []geo.Hull
		for _, r := range regions {
			hulls = append(hulls, r.hull)
		}
		index := geo.NewIndex(hulls)
		return func(p post, emit func(visit)) error {
			if i := index.Smallest(p.Position); i >= 0 {
				emit(visit{userDay{p.User, p.At.In(j.zone).Format(time.DateOnly)}, p.At, regions[i].Keyword})
			}
			return nil
		}, err
	}, op.Uses(allRegions), dataflow.Name("Find visits"))
	inTime := op.Ascending(func(v visit) time.Time { return v.At }).Then(op.Ascending(func(v visit) string { return v.Region }))
	return op.GroupReduce(op.KeyBy(visits, func(v visit) userDay { return v.userDay }), func(key userDay, visits iter.Seq[visit], emit func(trajectory)) {
		stops := make([]string, 0, 16)
		for v := range visits {
			if len(stops) == 0 || v.Region != stops[len(stops)-1] {
				stops = append(stops, v.Region)
			}
		}
		emit(trajectory{key, strings.Join(stops, " ")})
	}, op.SortedBy(inTime), dataflow.Name("Trajectories"))
}
