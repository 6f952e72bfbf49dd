package mobility

import (
	"fmt"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

const slotHours = 4

type profileKey struct {
	Area     string
	Year     int16
	Quarter  uint8
	Weekend  bool
	FromHour uint8
	UserType string
}

type spread struct {
	Readings                        int
	Mean, LowestTenth, HighestTenth float64
}

type profile struct {
	Area                    string
	Year                    int16
	Quarter                 uint8
	DayType, Slot, UserType string
	spread
}

func profiles(readings dataflow.DataSet[reading], zone *time.Location) dataflow.DataSet[profile] {
	keyed := op.KeyBy(readings, func(r reading) profileKey {
		local := wallClock(r.At, zone)
		year, month, _ := local.Date()
		return profileKey{r.Area, int16(year), uint8(month+2) / 3, isWeekend(local), uint8(local.Hour() / slotHours * slotHours), r.UserType}
	})
	// A key has about a thousand readings at most, so its counts can be gathered.
	spreads := op.Aggregate(keyed, op.Aggregator[reading, []float64, spread]{
		Add:    func(counts *[]float64, r reading) { *counts = append(*counts, r.Count) },
		Merge:  func(counts *[]float64, other []float64) { *counts = append(*counts, other...) },
		Result: spreadOf,
	})
	return op.Map(inKeyOrder(spreads), func(p op.Pair[profileKey, spread]) profile {
		key, dayType := p.Key, "weekday"
		if key.Weekend {
			dayType = "weekend"
		}
		slot := fmt.Sprintf("%02d:00-%02d:00", key.FromHour, key.FromHour+slotHours)
		return profile{key.Area, key.Year, key.Quarter, dayType, slot, key.UserType, p.Value}
	})
}

// wallClock is the time in UTC that reads as t does in zone. Its fields can be
// taken without looking up the zone's offset for each.
func wallClock(t time.Time, zone *time.Location) time.Time {
	_, offset := t.In(zone).Zone()
	return time.Unix(t.Unix()+int64(offset), 0).UTC()
}

func isWeekend(t time.Time) bool { return t.Weekday() == time.Saturday || t.Weekday() == time.Sunday }

// spreadOf rounds a tenth up, so that it has at least one reading.
func spreadOf(counts []float64) spread {
	slices.Sort(counts)
	n, tenth := len(counts), (len(counts)+9)/10
	return spread{n, mean(counts), mean(counts[:tenth]), mean(counts[n-tenth:])}
}

func mean(counts []float64) float64 {
	var sum float64
	for _, count := range counts {
		sum += count
	}
	return sum / float64(len(counts))
}
