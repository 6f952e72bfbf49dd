package mobility

import (
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

const readingPeriod = 15 * time.Minute

// A totalKey holds an instant, so that an hour that the clocks repeat is not added to itself.
type totalKey struct {
	StartSecond int64
	UserType    string
}

type total struct {
	Day, QuarterHour string
	Start            time.Time
	UserType         string
	Readings         int64
	Sum, Mean        float64
}

func totals(readings dataflow.DataSet[reading], zone *time.Location) dataflow.DataSet[total] {
	keyed := op.KeyBy(readings, func(r reading) totalKey { return totalKey{r.At.Truncate(readingPeriod).Unix(), r.UserType} })
	sums := op.Aggregate(keyed, op.Summarize(func(r reading) float64 { return r.Count }))
	return op.Map(inKeyOrder(sums), func(p op.Pair[totalKey, op.Summary]) total {
		start := time.Unix(p.Key.StartSecond, 0).In(zone)
		return total{start.Format(time.DateOnly), start.Format("15:04"), start, p.Key.UserType, p.Value.Count, p.Value.Sum, p.Value.Avg}
	})
}
