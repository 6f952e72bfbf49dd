// Package urban finds the places of a city in geotagged posts, the region that
// each covers, and the sets and sequences of places that people visit in a day.
package urban

import (
	"cmp"
	"flag"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/jsonl"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
	op "github.com/sluice-engine/sluice/operators"
)

var results = []string{"keywords", "regions", "trajectories", "sets", "sequences"}

type job struct {
	input, output, result, timezone, stopWords string
	box                                        boundingBox
	from, until                                moment
	minLetters, top, minPosts                  int
	minPoints, maxLength                       int
	cell, minShare, radius, minSupport         float64
	zone                                       *time.Location
	ioFlags                                    dataflow.Option
}

// Define defines the job's flags, and returns what builds it once they are parsed.
func Define(flags *flag.FlagSet) func(*dataflow.Env) error {
	j := &job{ioFlags: endpoint.Flags(flags), box: wholeEarth}
	flags.StringVar(&j.input, "input", "", "the `posts`, as JSON Lines"+endpoint.Inputs)
	flags.StringVar(&j.output, "output", "", "the `folder` that gets a subfolder for each result (default: one result on standard output)")
	flags.StringVar(&j.result, "result", "", "the `name` of the only result to make: "+strings.Join(results, ", ")+" (default: all, or regions without --output)")
	flags.StringVar(&j.timezone, "timezone", "UTC", "the `zone` of days and of times that have no offset, as in Europe/Rome")
	flags.Func("bbox", "keep the posts within `west,south,east,north`, in degrees", j.box.parse)
	flags.Func("from", "keep the posts from this date or `time` on", j.from.parse)
	flags.Func("until", "keep the posts before this date or `time`", j.until.parse)
	flags.StringVar(&j.stopWords, "stop-words", "", "a `file` of words that are no keywords, beside the commonest of English")
	flags.IntVar(&j.minLetters, "min-letters", 2, "the fewest letters in a keyword")
	flags.Float64Var(&j.cell, "cell", 500, "the side of a grid cell, in `metres`")
	flags.IntVar(&j.top, "top", 3, "the most keywords that a cell gives")
	flags.IntVar(&j.minPosts, "min-posts", 10, "the fewest posts of a cell that must have a keyword")
	flags.Float64Var(&j.minShare, "min-share", 0.2, "the least `share` of a cell's posts that must have a keyword")
	flags.Float64Var(&j.radius, "radius", 50, "DBSCAN's distance between neighbours, in `metres`")
	flags.IntVar(&j.minPoints, "min-points", 10, "the fewest posts within --radius of a core post, itself included")
	flags.Float64Var(&j.minSupport, "min-support", 0.02, "the least `share` of trajectories that must hold a set or sequence")
	flags.IntVar(&j.maxLength, "max-length", 5, "the most regions in a set or sequence")
	return j.build
}

func (j *job) build(env *dataflow.Env) (err error) {
	if j.zone, err = time.LoadLocation(j.timezone); err != nil {
		return dataflow.Usagef("--timezone: %w", err)
	}
	if err := j.check(); err != nil {
		return err
	}
	// A step joins the graph only if a wanted result needs it.
	posts := j.filter(endpoint.Read(env, j.input, jsonl.Of[record](), j.ioFlags))
	keywords := j.topKeywords(posts)
	regions := sync.OnceValue(func() dataflow.DataSet[region] { return j.regions(posts, keywords) })
	trajectories := sync.OnceValue(func() dataflow.DataSet[trajectory] { return j.trajectories(posts, regions()) })
	routes := sync.OnceValue(func() routes { return j.routes(trajectories()) })
	if j.wants("keywords") {
		write(j, "keywords", op.Sort(keywords, byCellAndRank), csv.Of[cellKeyword]())
	}
	if j.wants("regions") {
		write(j, "regions", op.Sort(regions(), byKeyword), featureCollection{}, dataflow.Parallelism(1))
	}
	if j.wants("trajectories") {
		write(j, "trajectories", trajectories(), csv.Of[trajectory]())
	}
	if j.wants("sets") {
		write(j, "sets", j.frequent(routes(), sets), csv.Of[pattern]())
	}
	if j.wants("sequences") {
		write(j, "sequences", j.frequent(routes(), sequences), csv.Of[pattern]())
	}
	return nil
}

func (j *job) check() error {
	switch {
	case j.input == "":
		return dataflow.Usagef("--input is required")
	case kafka.IsAddress(j.output):
		return dataflow.Usagef("--output must be a folder, not a topic")
	case j.result != "" && !slices.Contains(results, j.result):
		return dataflow.Usagef("--result must be one of %s, not %q", strings.Join(results, ", "), j.result)
	case j.from.given() && j.until.given() && !j.from.in(j.zone).Before(j.until.in(j.zone)):
		return dataflow.Usagef("--from must be before --until")
	case !(1 <= j.cell && j.cell <= 1e6 && 1 <= j.radius && j.radius <= 1e6):
		return dataflow.Usagef("--cell and --radius must be from 1 to 1000000 metres")
	case min(j.minLetters, j.top, j.minPosts, j.minPoints, j.maxLength) < 1:
		return dataflow.Usagef("--min-letters, --top, --min-posts, --min-points and --max-length must be above 0")
	case !(0 <= j.minShare && j.minShare <= 1):
		return dataflow.Usagef("--min-share must be from 0 to 1")
	case !(0 < j.minSupport && j.minSupport <= 1):
		return dataflow.Usagef("--min-support must be above 0 and at most 1: it is a share of the trajectories")
	}
	return nil
}

func (j *job) prints() bool { return j.output == "" || j.output == "-" }

func (j *job) wants(result string) bool {
	if j.prints() {
		return result == cmp.Or(j.result, "regions")
	}
	return j.result == "" || j.result == result
}

func write[T any](j *job, result string, rows dataflow.DataSet[T], f format.Output[T], options ...dataflow.Option) {
	folder := "-"
	if !j.prints() {
		folder = strings.TrimSuffix(j.output, "/") + "/" + result
	}
	endpoint.Write(rows, folder, f, append(options, j.ioFlags, dataflow.Name("Write "+result))...)
}
