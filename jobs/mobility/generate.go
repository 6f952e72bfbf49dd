package mobility

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"time"
)

const simulatedAreas = 12

// A habit is how many of a type of user are present, in percent of their peak, at
// 0, 4, 8, 12, 16 and 20 o'clock.
type habit struct {
	userType         string
	weekday, weekend [6]int64
}

var habits = []habit{
	{"resident", [6]int64{100, 100, 75, 50, 55, 90}, [6]int64{90, 95, 95, 75, 70, 80}},
	{"commuter", [6]int64{5, 5, 70, 100, 90, 20}, [6]int64{5, 5, 10, 20, 20, 10}},
	{"visitor", [6]int64{15, 10, 20, 55, 60, 40}, [6]int64{30, 10, 25, 90, 100, 70}},
}

// Generate writes a header and rows readings of 12 areas and 3 types of user, a
// quarter-hour at a time from Friday, 2023-12-29. It uses integer arithmetic alone,
// so a seed gives the same bytes on every architecture.
func Generate(w io.Writer, rows int64, seed uint64) error {
	if rows < 0 {
		return fmt.Errorf("cannot generate %d rows", rows)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	type series struct {
		habit
		area string
		peak int64
	}
	var all []series
	for area := range simulatedAreas {
		for _, h := range habits {
			all = append(all, series{h, fmt.Sprintf("area-%02d", area+1), 500 + random.Int64N(7500)})
		}
	}
	out := bufio.NewWriterSize(w, 1<<16)
	if _, err := out.WriteString("area,timestamp,user_type,count\n"); err != nil {
		return err
	}
	at := time.Date(2023, time.December, 29, 0, 0, 0, 0, time.UTC)
	var line []byte
	for ; rows > 0; at = at.Add(readingPeriod) {
		for _, s := range all[:min(rows, int64(len(all)))] {
			count := s.usual(at, s.peak) * (850 + random.Int64N(301)) / 1000
			line = append(append(line[:0], s.area...), ',')
			line = append(at.AppendFormat(line, time.RFC3339), ',')
			line = append(append(line, s.userType...), ',')
			line = append(strconv.AppendInt(line, count, 10), '\n')
			if _, err := out.Write(line); err != nil {
				return err
			}
			rows--
		}
	}
	return out.Flush()
}

// usual draws a straight line between the hours that the habit gives.
func (h habit) usual(at time.Time, peak int64) int64 {
	percents := h.weekday
	if isWeekend(at) {
		percents = h.weekend
	}
	const span = slotHours * 60
	minute := int64(at.Hour()*60 + at.Minute())
	before, after, past := percents[minute/span], percents[(minute/span+1)%6], minute%span
	return peak * (before*(span-past) + after*past) / (100 * span)
}
