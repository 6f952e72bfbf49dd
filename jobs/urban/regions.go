package urban

import (
	"iter"
	"strings"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/urban/internal/dbscan"
	"github.com/sluice-engine/sluice/jobs/urban/internal/geo"
	op "github.com/sluice-engine/sluice/operators"
)

type region struct {
	Keyword      string `json:"keyword"`
	Posts        int    `json:"posts"`
	Clusters     int    `json:"clusters"`
	ClusterPosts int    `json:"cluster_posts"`
	hull         geo.Hull
}

var byKeyword = op.Ascending(func(r region) string { return r.Keyword })

// regions clusters all the posts of each top keyword, whatever their cell.
func (j *job) regions(posts dataflow.DataSet[post], top dataflow.DataSet[cellKeyword]) dataflow.DataSet[region] {
	type sighting = op.Pair[string, geo.Point]
	places := op.NewBroadcastSet(op.Map(top, func(k cellKeyword) string { return k.Keyword }))
	sightings := op.FlatMapWith(posts, func(s *dataflow.Subtask) (func(post, func(sighting)) error, error) {
		keywords, err := places.Records(s)
		isPlace := map[string]bool{}
		for _, keyword := range keywords {
			isPlace[keyword] = true
		}
		return func(p post, emit func(sighting)) error {
			for keyword := range strings.FieldsSeq(p.Keywords) {
				if isPlace[keyword] {
					emit(sighting{Key: keyword, Value: p.Position})
				}
			}
			return nil
		}, err
	}, op.Uses(places), dataflow.Name("Keep places"))
	return op.GroupReduce(op.ByKey(sightings), func(keyword string, sightings iter.Seq[sighting], emit func(region)) {
		var points []geo.Point
		for s := range sightings {
			points = append(points, s.Value)
		}
		if clusters := dbscan.Clusters(points, j.radius, j.minPoints); len(clusters) > 0 {
			emit(region{keyword, len(points), len(clusters), len(clusters[0]), geo.HullOf(clusters[0])})
		}
	}, dataflow.Name("DBSCAN"))
}
