package jobs_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/sluice-engine/sluice/jobs/greenbuildings"
)

type reading struct {
	sensor             string
	millis, hundredths int64
}

type window struct {
	sensor     string
	start, end int64
}

// windowing puts readings, which are in time order, in their windows.
type windowing func([]reading) map[window][]reading

func sliding(size, slide int64) windowing {
	return func(readings []reading) map[window][]reading {
		windows := map[window][]reading{}
		for _, r := range readings {
			for start := (r.millis/slide + 1) * slide; start+size > r.millis; start -= slide {
				if w := (window{r.sensor, start, start + size}); start <= r.millis {
					windows[w] = append(windows[w], r)
				}
			}
		}
		return windows
	}
}

func sessions(gap int64) windowing {
	return func(readings []reading) map[window][]reading {
		windows, latest := map[window][]reading{}, map[string]window{}
		for _, r := range readings {
			w, members := window{r.sensor, r.millis, r.millis + gap}, []reading{r}
			if open, ok := latest[r.sensor]; ok && r.millis < open.end {
				w.start, members = open.start, slices.Concat(windows[open], members)
				delete(windows, open)
			}
			windows[w], latest[r.sensor] = members, w
		}
		return windows
	}
}

// days finds where the date changes by walking in quarters of an hour.
func days(zone *time.Location) windowing {
	const quarter = 15 * 60 * 1000
	date := func(millis int64) int { return time.UnixMilli(millis).In(zone).YearDay() }
	return func(readings []reading) map[window][]reading {
		windows := map[window][]reading{}
		for _, r := range readings {
			w := window{r.sensor, r.millis / quarter * quarter, r.millis / quarter * quarter}
			for date(w.start-1) == date(r.millis) {
				w.start -= quarter
			}
			for date(w.end) == date(r.millis) {
				w.end += quarter
			}
			windows[w] = append(windows[w], r)
		}
		return windows
	}
}

func stamp(millis int64) string { return time.UnixMilli(millis).UTC().Format(time.RFC3339Nano) }

func (r reading) value() float64 { return float64(r.hundredths) / 100 }

func summaries(windows map[window][]reading) (rows table) {
	for w, members := range windows {
		least, most, sum, n := members[0].value(), members[0].value(), int64(0), float64(len(members))
		for _, r := range members {
			least, most, sum = min(least, r.value()), max(most, r.value()), sum+r.hundredths
		}
		rows = append(rows, append([]string{w.sensor, stamp(w.start), stamp(w.end)}, cells(n, least, most, float64(sum)/100, float64(sum)/100/n)...))
	}
	return rows
}

// outliers works in whole numbers, so that it is exact on the limit.
func outliers(windows map[window][]reading) (rows table) {
	for _, members := range windows {
		var n, sum, squares int64
		for _, r := range members {
			n, sum, squares = n+1, sum+r.hundredths, squares+r.hundredths*r.hundredths
		}
		for _, r := range members {
			if off := n*r.hundredths - sum; off*off > 4*(n*squares-sum*sum) {
				rows = append(rows, append([]string{r.sensor, stamp(r.millis)}, cells(r.value())...))
			}
		}
	}
	return rows
}

// checkWindows runs the job on readings from start on, about a step apart and out
// of order by just as much as --max-delay allows.
func checkWindows(t *testing.T, random *rand.Rand, ways []way, start, step int64, naive windowing, args ...string) {
	readings, lines := make([]reading, random.IntN(300)), []string{}
	for i := range readings {
		start += step * oneOf[int64](random, 0, 1, 1, 2)
		r := reading{oneOf(random, "a", "a", "b", "roof/süd"), start + step*random.Int64N(6), oneOf(random, 2150, 2150, 2150, 2151, random.Int64N(2e5)-1e5)}
		at := oneOf(random, strconv.FormatInt(r.millis, 10), stamp(r.millis))
		readings[i], lines = r, append(lines, fmt.Sprintf("%s,%s,%.2f", r.sensor, at, r.value()))
	}
	slices.SortFunc(readings, func(a, b reading) int { return cmp.Compare(a.millis, b.millis) })
	args = append(args, "--input", dealt(t, random, lines), "--max-delay", fmt.Sprint(5*step, "ms"), "--align", fmt.Sprint(oneOf(random, 0, 3*step), "ms"))
	windows := naive(readings)
	for i, w := range ways {
		if i < len(ways)/2 {
			w.expect(t, summaries(windows), greenbuildings.Define, args...)
		} else {
			w.expect(t, outliers(windows), greenbuildings.Define, append(args, "--outliers")...)
		}
	}
}

func TestTumblingWindowsAgainstNaiveCode(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand, ways []way) {
		size := oneOf[int64](random, 1, 700, 4000, 300_000)
		checkWindows(t, random, ways, oneOf[int64](random, -9000, 1_700_000_000_000), 100, sliding(size, size), "--window", fmt.Sprint(size, "ms"))
	})
}

func TestSlidingWindowsAgainstNaiveCode(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand, ways []way) {
		size, slide := oneOf[int64](random, 500, 1600, 4000), oneOf[int64](random, 500, 700, 2000)
		checkWindows(t, random, ways, oneOf[int64](random, -9000, 1_700_000_000_000), 100, sliding(size, slide),
			"--window", fmt.Sprint(size, "ms"), "--slide", fmt.Sprint(slide, "ms"))
	})
}

func TestSessionsAgainstNaiveCode(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand, ways []way) {
		gap := oneOf[int64](random, 100, 300, 601, 1500)
		checkWindows(t, random, ways, oneOf[int64](random, -9000, 1_700_000_000_000), 100, sessions(gap), "--session", fmt.Sprint(gap, "ms"))
	})
}

func TestCalendarDaysAgainstNaiveCode(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand, ways []way) {
		// In each place, the clocks change two days on. Havana's do so at midnight.
		place := oneOf(random, [2]string{"Europe/Berlin", "2024-03-29"}, [2]string{"Europe/Berlin", "2024-10-25"},
			[2]string{"America/Havana", "2024-03-08"}, [2]string{"America/Havana", "2024-11-01"}, [2]string{"Australia/Lord_Howe", "2024-04-05"})
		zone, errZone := time.LoadLocation(place[0])
		start, errStart := time.Parse(time.DateOnly, place[1])
		if err := cmp.Or(errZone, errStart); err != nil {
			t.Fatal(err)
		}
		checkWindows(t, random, ways, start.UnixMilli(), 30*60*1000, days(zone), "--window", "24h", "--slide", oneOf(random, "0", "24h"), "--timezone", place[0])
	})
}

func TestReadingsAsPeopleSaveThem(t *testing.T) {
	want := parse(t, "süd,2024-03-04T10:00:00Z,2024-03-04T10:05:00Z,2,-3.5,1200.5,1197,598.5\n")
	for text, args := range map[string][]string{
		"süd,1709546400000,1200.5\nsüd,1709546460000,-3.5":                                                                          nil,
		"\uFEFFExport;;\r\n\r\nValue; Sensor ID ;Time\r\n1.200,5;süd;04.03.2024 11:00\r\n-3,5;su\u0308d;04.03.2024 11:01\r\n;;\r\n": {"--timezone", "Europe/Berlin"},
		"\"süd\",03/04/2024 10:00 AM,\"1,200.5\"\nsüd ,03/04/2024 10:01 AM,−3.5\n":                                                  {"--date-order", "mdy"},
		"süd\t1709546400\t1200.5\nsüd\t1709546460.5\t-3.5\n":                                                                        {"--epoch", "s"},
		"süd,20240304100000,1200.5\nsüd,202403041001,-3.5\n":                                                                        {"--epoch", "none"},
		"süd,1709546400000,1200.5\nsüd,1709546400000,NaN\n,1709546400000,1\nsüd,1709546460000,-3.5\n":                               {"--skip-malformed"},
	} {
		plainly.expect(t, want, greenbuildings.Define, append(args, "--input", file(t, text))...)
	}
}

func TestLateReadingsAreCountedInStreamingModeOnly(t *testing.T) {
	args := []string{"--window", "1s", "--max-delay", "0", "--input", file(t, "a,0,1\na,1000,2\na,999,3\n")}
	const first, second = "a,1970-01-01T00:00:00Z,1970-01-01T00:00:01Z,", "a,1970-01-01T00:00:01Z,1970-01-01T00:00:02Z,1,2,2,2,2\n"
	plainly.expect(t, parse(t, first+"2,1,3,4,2\n"+second), greenbuildings.Define, args...)
	streaming := way{parallelism: 1, batchSize: 1024, splitSize: 1000, streaming: true}
	if late := streaming.expect(t, parse(t, first+"1,1,1,1,1\n"+second), greenbuildings.Define, args...).Counters["late records"]; late != 1 {
		t.Errorf("%d late records, want 1", late)
	}
}

func TestBadReadingsAndFlags(t *testing.T) {
	for text, message := range map[string]string{
		"a,1709546400000,1\na,1709546400000,warm\n": "line 2",
		"a,03/04/2024 10:00,1\n":                    "--date-order",
		"a,1709546400,1\n":                          "--epoch s",
		"a,20240304,1\n":                            "--epoch none",
		"a;1709546400000;1.234\n":                   "--decimal",
		"sensor,value\na,1\n":                       `no column "timestamp"`,
	} {
		expectError(t, message, greenbuildings.Define, "--input", file(t, text))
	}
	for message, args := range map[string][]string{
		"--window must be above 0": {"--window", "0"},
		"whole milliseconds":       {"--slide", "1500us"},
		"not both":                 {"--session", "1s", "--slide", "1s"},
		"--timezone":               {"--timezone", "Mars/Olympus"},
	} {
		expectError(t, message, greenbuildings.Define, append(args, "--input", "unread")...)
	}
}
