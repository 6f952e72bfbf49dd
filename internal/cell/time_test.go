package cell

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
	_ "time/tzdata"
)

func checkTime(t *testing.T, p *TimeParser, s, want string) {
	t.Helper()
	got, err := p.Parse(s)
	checkOutcome(t, s, got.Format(time.RFC3339Nano), err, want)
	if err == nil && got.Location() != time.UTC {
		t.Errorf("%q: got a time in %v", s, got.Location())
	}
}

func zone(tb testing.TB, name string) *time.Location {
	tb.Helper()
	location, err := time.LoadLocation(name)
	if err != nil {
		tb.Fatal(err)
	}
	return location
}

var timeSpellings = map[string][]string{
	"2024-01-31T10:15:00Z": {
		"1706696100000", "1706696100000.0", "1.7066961E+12", "1,7066961E+12", "1,706,696,100,000",
		"2024-01-31T10:15:00Z", "2024-01-31t10:15:00z", "2024-01-31 10:15", "2024-01-31T10:15Z", "2024-1-31  10:15:00",
		"2024-01-31 10:15:00 UTC", "2024-01-31 10:15:00 gmt", "2024-01-31T11:15:00+01:00", "2024-01-31T11:15+0100",
		"2024-01-31 11:15:00+01", "2024-01-31 04:45:00 -05:30", "2024-01-31 09:15:00−01:00", "2024-01-31 11:15 UTC+1",
		"2024-01-31 11:15:00 UTC +01:00", "2024-01-31 11:15:00 +0100 CET m=+0.012345", "2024-01-31 07:15:00 -0300 -03",
		"2024-01-31T11:15+01:00[Europe/Berlin]", "2024/01/31 10:15", "2024.01.31 10:15", "2024-Jan-31 10:15",
		"31.01.2024 10:15", "31.1.2024, 10:15:00", "31. 1. 2024 10:15", "31/01/2024 10:15", "31-01-2024 10:15",
		"1/31/2024 10:15 AM", "1/31/2024, 10:15:00\u202fam", "31 Jan 2024 10:15", "31-JAN-2024 10:15", "31Jan2024:10:15:00",
		"Jan 31, 2024 10:15 a.m.", "January 31st, 2024 at 10:15AM", "Jan. 31 2024 10:15", "31 January, 2024 10:15",
		"Wed, 31 Jan 2024 10:15:00 GMT", "Wednesday, January 31, 2024 10:15", "Wed Jan 31 10:15:00 UTC 2024",
		"Wed Jan 31 2024 11:15:00 GMT+0100 (Central European Standard Time)", "31/Jan/2024:10:15:00 +0000",
		"20240131T101500Z", "20240131T1115+0100",
	},
	"2024-01-31T00:00:00Z":           {"2024-01-31", "2024/01/31", "31.01.2024", "Jan 31, 2024", "1/31/2024 12:00 AM"},
	"2024-01-31T12:00:00Z":           {"1/31/2024 12:00 PM", "31 Jan 2024 12pm"},
	"2024-01-31T22:15:00.25Z":        {"2024-01-31T22:15:00.25Z", "2024-01-31 22:15:00,250", "1/31/2024 10:15:00.25 PM"},
	"2024-01-31T00:00:00.123456789Z": {"2024-01-31T00:00:00.123456789Z", "2024-01-31T00:00:00.1234567899999Z"},
	"2000-02-29T00:00:00Z":           {"2000-02-29T00:00:00Z", "29 Feb 2000"},
	"1970-01-01T00:00:00.005Z":       {"5"},
	"1969-12-31T23:59:59.999Z":       {"-1"},
	"2023-11-14T22:13:20Z":           {"1.7E+12"},

	"!not a date in the calendar": {
		"2023-02-29T00:00:00Z", "1900-02-29", "2024-13-01", "2024-00-10 00:00:00", "2024-01-00", "31/04/2024", "13/13/2024", "32 Jan 2024",
	},
	"!not a time of day": {
		"2024-01-31T24:00:00Z", "2024-01-31T10:60:00Z", "2016-12-31T23:59:60Z", "2024-01-31 13:00 PM", "2024-01-31 0:30 AM",
	},
	"!impossible offset":    {"2024-01-31T10:15:00+24:00", "2024-01-31T10:15:00+01:60", "2024-01-31T10:15:00+100", "2024-01-31T10:15:00+"},
	"!two-digit year":       {"31/01/24", "24-01-31", "31-Jan-24", "Jan 31, 24"},
	"!zone abbreviation":    {"2024-01-31 10:15:00 EST", "Wed Jan 31 10:15:00 CET 2024", "2024-01-31 10:15 Europe/Berlin"},
	"!serial date":          {"45322.427", "45322,5", "45322.0", "1706696100.123"},
	"!microseconds":         {"1706696100000000", "-9223372036854775808", "1e30"},
	"!weekday":              {"Thu, 31 Jan 2024 10:15:00 GMT"},
	"!--date-order dmy or ": {"03/04/2020", "3-4-2020 10:15"},
	"!is not a time:": {
		"", "now", "10:15", "2024-01", "2024-01/31", "2024-01-31T", "2024-01-31 10", "2024-01-31 10:5", "2024-01-31T10:15.5",
		"2024-01-31T10:15:00.", "2024-01-31T10:15:00Z x", "2024-01-31 10:15 +0100 PM", "2024-01-31T10:15:00,01:00", "Ju 1 2024", "Jan 2024",
	},
}

func TestTimeSpellings(t *testing.T) {
	for want, texts := range timeSpellings {
		var p TimeParser
		for _, s := range texts {
			checkTime(t, &p, s, want)
		}
	}
}

func TestEpochs(t *testing.T) {
	for epoch, cases := range map[Epoch]map[string]string{
		Seconds: {
			"1706696100": "2024-01-31T10:15:00Z", "1706696100.123": "2024-01-31T10:15:00.123Z", "1706696100,25": "2024-01-31T10:15:00.25Z",
			"1.7066961E+9": "2024-01-31T10:15:00Z", "1706696100.1234567891": "2024-01-31T10:15:00.123456789Z",
			"-0.25": "1969-12-31T23:59:59.75Z", "-1": "1969-12-31T23:59:59Z", "1e-999": "1970-01-01T00:00:00Z",
			"253402300799": "9999-12-31T23:59:59Z", "253402300800": "!--epoch", "1e999999999": "!--epoch",
		},
		Millis: {"1706696100001": "2024-01-31T10:15:00.001Z", "1500.5": "1970-01-01T00:00:01.5005Z"},
		Micros: {"1706696100000001": "2024-01-31T10:15:00.000001Z", "5": "1970-01-01T00:00:00.000005Z"},
		Nanos:  {"1706696100000000001": "2024-01-31T10:15:00.000000001Z"},
		NoEpoch: {
			"20240131": "2024-01-31T00:00:00Z", "202401311015": "2024-01-31T10:15:00Z", "20240131101559": "2024-01-31T10:15:59Z",
			"2024-01-31": "2024-01-31T00:00:00Z", "20240230": "!--epoch none", "202401312400": "!--epoch none", "1706696100": "!--epoch none",
		},
	} {
		for text, want := range cases {
			checkTime(t, &TimeParser{Epoch: epoch}, text, want)
		}
	}
	checkTime(t, &TimeParser{Epoch: NoEpoch, Zone: zone(t, "Europe/Berlin")}, "20240131", "2024-01-30T23:00:00Z")
}

func TestDateOrder(t *testing.T) {
	const march4, april3, april13 = "2020-03-04T00:00:00Z", "2020-04-03T00:00:00Z", "2020-04-13T00:00:00Z"
	const march3, sayDMY, sayMDY = "2020-03-03T00:00:00Z", "!--date-order dmy", "!--date-order mdy"
	for _, c := range []struct {
		text   string
		proves DateOrder
		under  [3]string // by DateOrder
	}{
		{"03/04/2020", UnknownOrder, [...]string{"!ambiguous", april3, march4}},
		{"03/03/2020", UnknownOrder, [...]string{march3, march3, march3}},
		{"13/04/2020 00:00", DayFirst, [...]string{april13, april13, sayDMY}},
		{"4-13-2020", MonthFirst, [...]string{april13, sayMDY, april13}},
		{"03.04.2020", UnknownOrder, [...]string{april3, april3, march4}},
		{"04.13.2020", MonthFirst, [...]string{sayMDY, sayMDY, april13}},
		{"2020/04/03", UnknownOrder, [...]string{april3, april3, april3}},
		{"13 Apr 2020", UnknownOrder, [...]string{april13, april13, april13}},
		{"31/04/2020", UnknownOrder, [...]string{"!calendar", "!calendar", "!calendar"}},
	} {
		if got := OrderOf(c.text); got != c.proves {
			t.Errorf("%q proves order %d, want %d", c.text, got, c.proves)
		}
		for order, want := range c.under {
			checkTime(t, &TimeParser{Order: DateOrder(order)}, c.text, want)
		}
	}
}

func TestLayoutsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	p := TimeParser{Order: MonthFirst}
	for range 3000 {
		instant := time.Unix(firstSecond+secondsPerDay+random.Int64N(endSecond-firstSecond-2*secondsPerDay), 0)
		local := instant.In(time.FixedZone("ABC", (random.IntN(97)-48)*900))
		want := instant.UTC().Format(time.RFC3339)
		for _, layout := range []string{time.RFC3339, time.RFC1123Z, time.RubyDate, "1/2/2006 3:04:05 PM -0700", "20060102T150405Z0700"} {
			checkTime(t, &p, local.Format(layout), want)
		}
		checkTime(t, &p, instant.UTC().Format(time.ANSIC), want)
		checkTime(t, &p, strconv.FormatInt(instant.UnixMilli(), 10), want)

		local = local.Add(time.Duration(random.Int64N(1e6) * nanosPerDigit[5+random.IntN(4)]))
		want = local.UTC().Format(time.RFC3339Nano)
		checkTime(t, &p, local.String(), want)
		checkTime(t, &p, local.Format(time.RFC3339Nano), want)
		checkOutcome(t, want, string(AppendTime([]byte("at "), local)), nil, "at "+want)
	}
	checkOutcome(t, "year 12345", string(AppendTime(nil, time.Date(12345, 1, 2, 3, 4, 5, 0, time.UTC))), nil, "12345-01-02T03:04:05Z")
}

func TestFastPathAgreesWithScanner(t *testing.T) {
	var p TimeParser
	for _, text := range []string{"2024-02-29T10:15:00.123+01:00", "2024-12-31 23:59:59"} {
		for i := range len(text) {
			for c := range 256 {
				s := text[:i] + string([]byte{byte(c)}) + text[i+1:]
				got, err := p.Parse(s)
				if want, wantErr := p.parseAnySpelling(s); !got.Equal(want) || (err == nil) != (wantErr == nil) {
					t.Fatalf("%q: got %v, %v; want %v, %v", s, got, err, want, wantErr)
				}
			}
		}
	}
}

// Every quarter hour of a year is shown on a zone's clocks, and each wall time
// must then read back as the one instant that showed it.
func TestWallTimesInZones(t *testing.T) {
	var p TimeParser
	for name, year := range map[string]int{"Europe/Berlin": 2024, "America/New_York": 2048, "Australia/Lord_Howe": 2024, "Pacific/Apia": 2011} {
		p.Zone = zone(t, name)
		start := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
		end := start.AddDate(1, 0, 1)
		shownAt := map[string][]time.Time{}
		for at := start.AddDate(0, 0, -1); at.Before(end.AddDate(0, 0, 1)); at = at.Add(15 * time.Minute) {
			wall := at.In(p.Zone).Format(time.DateTime)
			shownAt[wall] = append(shownAt[wall], at)
		}
		for wall := start; wall.Before(end); wall = wall.Add(30 * time.Minute) {
			switch s := wall.Format(time.DateTime); len(shownAt[s]) {
			case 0:
				checkTime(t, &p, s, "!does not exist in "+name)
			case 1:
				checkTime(t, &p, s, shownAt[s][0].Format(time.RFC3339))
			default:
				checkTime(t, &p, s, "!add an offset")
			}
		}
	}
}

func TestZoneAppliesOnlyWithoutOffset(t *testing.T) {
	var p TimeParser
	for name, want := range map[string]string{"Europe/Berlin": "2024-01-30T23:00:00Z", "Asia/Kolkata": "2024-01-30T18:30:00Z"} {
		p.Zone = zone(t, name)
		checkTime(t, &p, "31.01.2024", want)
		checkTime(t, &p, "2024-10-27T02:30:00+01:00", "2024-10-27T01:30:00Z")
		checkTime(t, &p, "31 Mar 2024 02:30 UTC", "2024-03-31T02:30:00Z")
		checkTime(t, &p, "0", "1970-01-01T00:00:00Z")
	}
}
