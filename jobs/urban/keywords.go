package urban

import (
	"iter"
	"math"
	"strings"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/urban/internal/geo"
	op "github.com/sluice-engine/sluice/operators"
)

// A grid has rows of one height, in degrees, from the equator. Each row is cut from
// the prime meridian into cells that are as wide as they are high at its middle.
type grid struct{ height float64 }

type cell struct{ Row, Column int32 }

func (g grid) middle(row int32) (latitude, width float64) {
	latitude = min(max((float64(row)+0.5)*g.height, -90), 90)
	return latitude, min(g.height/math.Cos(latitude*math.Pi/180), 180)
}

func (g grid) cellOf(p geo.Point) cell {
	longitude, latitude := p.Degrees()
	row := int32(math.Floor(latitude / g.height))
	_, width := g.middle(row)
	return cell{row, int32(math.Floor(longitude / width))}
}

func (g grid) centre(c cell) (longitude, latitude float64) {
	latitude, width := g.middle(c.Row)
	return geo.At(min(max((float64(c.Column)+0.5)*width, -180), 180), latitude).Degrees()
}

// A mention with no keyword stands for the post itself.
type mention struct {
	Cell    cell
	Keyword string
}

type cellKeyword struct {
	Latitude, Longitude float64
	Rank                int
	Keyword             string
	Posts               int64
	Share               float64
}

var byCellAndRank = op.Ascending(func(k cellKeyword) [3]float64 { return [3]float64{k.Latitude, k.Longitude, float64(k.Rank)} })

func (j *job) topKeywords(posts dataflow.DataSet[post]) dataflow.DataSet[cellKeyword] {
	type tally = op.Pair[mention, int64]
	g := grid{j.cell / geo.EarthRadius * 180 / math.Pi}
	mentions := op.FlatMap(posts, func(p post, emit func(mention)) {
		home := g.cellOf(p.Position)
		emit(mention{Cell: home})
		for keyword := range strings.FieldsSeq(p.Keywords) {
			emit(mention{home, keyword})
		}
	})
	tallies := op.Count(op.KeyBy(mentions, func(m mention) mention { return m }))
	tallies = op.Filter(tallies, func(t tally) bool { return t.Value >= int64(j.minPosts) })
	// This order puts the count of all the cell's posts first.
	commonestFirst := op.Descending(func(t tally) int64 { return t.Value }).Then(op.Ascending(func(t tally) string { return t.Key.Keyword }))
	return op.GroupReduce(op.KeyBy(tallies, func(t tally) cell { return t.Key.Cell }), func(c cell, tallies iter.Seq[tally], emit func(cellKeyword)) {
		longitude, latitude := g.centre(c)
		rank, all := 0, 0.0
		for t := range tallies {
			if rank == 0 {
				all = float64(t.Value)
			} else if share := float64(t.Value) / all; rank <= j.top && share >= j.minShare {
				emit(cellKeyword{latitude, longitude, rank, t.Key.Keyword, t.Value, share})
			}
			rank++
		}
	}, op.SortedBy(commonestFirst), dataflow.Name("Top keywords"))
}
