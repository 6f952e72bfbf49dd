package urban

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/urban/internal/geo"
	op "github.com/sluice-engine/sluice/operators"
)

type post struct {
	User     string
	At       time.Time
	Position geo.Point
	Keywords string // distinct, with a space between two
}

// filter keeps the posts of the chosen time and area, and finds their keywords.
func (j *job) filter(records dataflow.DataSet[record]) dataflow.DataSet[post] {
	options := []dataflow.Option{dataflow.Name("Filter posts")}
	readStopWords := func(*dataflow.Subtask) ([]string, error) { return nil, nil }
	if j.stopWords != "" {
		file := op.NewBroadcastSet(files.Read(records.Env(), j.stopWords, lines.Text()))
		options, readStopWords = append(options, op.Uses(file)), file.Records
	}
	from, until := j.from.in(j.zone), j.until.in(j.zone)
	return op.FlatMapWith(records, func(s *dataflow.Subtask) (func(record, func(post)) error, error) {
		stopLines, err := readStopWords(s)
		finder := newKeywordFinder(stopLines, j.minLetters)
		unplaced, outside := s.Counter("posts with no position"), s.Counter("posts outside the box or time range")
		return func(r record, emit func(post)) error {
			switch at := r.At.in(j.zone); {
			case r.Position == geo.Point{}:
				unplaced.Add(1)
			case !j.box.holds(r.Position) || j.from.given() && at.Before(from) || j.until.given() && !at.Before(until):
				outside.Add(1)
			default:
				emit(post{r.User, at, r.Position, finder.keywords(r.Text, r.Tags)})
			}
			return nil
		}, err
	}, options...)
}

// A boundingBox whose west is beyond its east crosses the antimeridian, as in GeoJSON.
type boundingBox struct{ southWest, northEast geo.Point }

var wholeEarth = boundingBox{geo.At(-180, -90), geo.At(180, 90)}

var errBox = errors.New("expected west,south,east,north in degrees, as in 12.4,41.8,12.6,42")

func (b *boundingBox) parse(text string) error {
	var sides []float64
	for cell := range strings.SplitSeq(text, ",") {
		degrees, err := strconv.ParseFloat(strings.TrimSpace(cell), 64)
		if err != nil || !(math.Abs(degrees) <= 180) {
			return errBox
		}
		sides = append(sides, degrees)
	}
	if len(sides) != 4 || sides[1] < -90 || sides[1] > sides[3] || sides[3] > 90 {
		return errBox
	}
	*b = boundingBox{geo.At(sides[0], sides[1]), geo.At(sides[2], sides[3])}
	return nil
}

func (b boundingBox) holds(p geo.Point) bool {
	west, east := b.southWest.Lon, b.northEast.Lon
	if p.Lat < b.southWest.Lat || p.Lat > b.northEast.Lat {
		return false
	} else if west > east {
		return west <= p.Lon || p.Lon <= east
	}
	return west <= p.Lon && p.Lon <= east
}
