package urban

import (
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
