package csv_test

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
)

var (
	_ format.Input[reading]  = csv.Of[reading]()
	_ format.Output[reading] = csv.Of[reading]()
)

type reading struct {
	Sensor string    `csv:",required,nfc"`
	At     time.Time `csv:"timestamp|time|at"`
	Value  float64   `csv:",finite"`
}

type pair struct{ Name, City string }

func day(month time.Month, day int) time.Time {
	return time.Date(2024, month, day, 0, 0, 0, 0, time.UTC)
}

func expectRecords[T any](t *testing.T, input format.Input[T], text string, want ...T) {
	t.Helper()
	got := scantest.EveryWay(t, input, text, nil)
	if !reflect.DeepEqual(got, scantest.Result[T]{Records: want}) {
		t.Errorf("%q:\n got %+v\nwant %+v", text, got, want)
	}
}

// expectSkipped checks that text has one malformed row, and so many good ones.
func expectSkipped[T any](t *testing.T, input format.Input[T], text string, good int, message ...string) {
	t.Helper()
	got := scantest.EveryWay(t, input, text, nil)
	if len(got.Records) != good || len(got.Skipped) != 1 || got.Failure != "" || !containsAll(got.Skipped[0], message) {
		t.Errorf("%q:\n got %+v\nwant %d records and an error with %q", text, got, good, message)
	}
}

func expectFailure[T any](t *testing.T, input format.Input[T], text string, message ...string) {
	t.Helper()
	got := scantest.EveryWay(t, input, text, nil)
	if got.Records != nil || got.Failure == "" || !containsAll(got.Failure, message) {
		t.Errorf("%q:\n got %+v\nwant a failure with %q", text, got, message)
	}
}

func containsAll(text string, parts []string) bool {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return false
		}
	}
	return true
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const rows = "é 1,2024-03-04,1.5\nb,2024-03-25,-2\n"
	for name, text := range map[string]string{
		"clean":             "sensor,timestamp,value\n" + rows,
		"no header":         rows,
		"Windows":           "\uFEFF\"sensor\",timestamp,value\r\né 1,2024-03-04,1.5\r\nb,2024-03-25,-2",
		"old Mac":           "sensor,timestamp,value\ré 1,2024-03-04,1.5\rb,2024-03-25,-2\r",
		"decomposed":        "e\u0301\u00a01,2024-03-04,1.5\nb,2024-03-25,-2\n",
		"blank rows":        "\n \nsensor,timestamp,value\n\n,,\né 1,2024-03-04,1.5\n \t\n\"\",\"\",\"\"\nb,2024-03-25,-2\n,,,,\n\n",
		"padded":            " sensor , timestamp ,value\n\u00a0é 1 ,\t2024-03-04, \" 1.5 \" \n \"b\" ,\" 2024-03-25\",-2\u202f\n",
		"names":             "VALUE,extra,Time_Stamp,\" Sen-sor\"\n1.5,\"x,\ny\",2024-03-04,é 1\n-2,,2024-03-25,b\n",
		"alternative name":  "sensor,At,value\n" + rows,
		"first name wins":   "sensor,timestamp,value,time\né 1,2024-03-04,1.5,x\nb,2024-03-25,-2,x\n",
		"trailing column":   "sensor,timestamp,value,\né 1,2024-03-04,1.5,\nb,2024-03-25,-2\n",
		"German":            "Sensor;Timestamp;Value\né 1;04.03.2024;1,5\nb;25.03.2024;-2\n",
		"German, no header": "é 1;04.03.2024;1,5\nb;25.03.2024;-2\n",
		"quoted commas":     "é 1,04/03/2024,\"1,5\"\nb,25/03/2024,-2\n",
		"American":          "é 1|3/4/2024|1.5\nb|3/25/2024|-2\n",
		"tabs and epoch":    "é 1\t1709510400000\t1.5\nb\t1711324800000\t-2\n",
		"sep line":          "sep=§\nsensor§timestamp§value\né 1§2024-03-04§1.5\n\"b\"§2024-03-25§-2\n",
		"titles":            "\"Big\" export; 5\" pipes,,\nSensor,all\nExported,2024-05-01\n\n# a \"note\nsensor,timestamp,value\n" + rows,
		"unclosed title":    "\"Export\nsensor,timestamp,value\n" + rows,
		"comments":          "# one\n#two, three\n" + rows,
		"comment header":    "# value,sensor,time\n# in Celsius\n1.5,é 1,2024-03-04\n-2,b,2024-03-25\n",
		"both headers":      "# value,sensor,time\nsensor,timestamp,value\n" + rows,
		"joined":            "\uFEFFsensor,at,value\né 1,2024-03-04,1.5\n\uFEFFsensor,at,value\nb,2024-03-25,-2\n",
	} {
		t.Run(name, func(t *testing.T) {
			expectRecords(t, csv.Of[reading](), text, reading{"é 1", day(3, 4), 1.5}, reading{"b", day(3, 25), -2})
		})
	}
}

func TestFilesWithNoRecords(t *testing.T) {
	for _, text := range []string{"", "\uFEFF", "\n\n", "# nothing\n", "sep=;", "sensor,time,value", "sensor;time;value\r\n;;\r\n"} {
		expectRecords(t, csv.Of[reading](), text)
	}
}

func TestEndlessCommentsAreRefused(t *testing.T) {
	got := scantest.Read(csv.Of[pair](), &scantest.File{Text: strings.Repeat("#\n", 100_002) + "city,name\n"}, 0, false)
	if !strings.Contains(got.Failure, "limit of 100000 blank lines and comments") {
		t.Errorf("got %+v", got)
	}
}

func TestQuoting(t *testing.T) {
	input := csv.Of[pair]()
	expectRecords(t, input, "name,city\n\"a,\"\"b\"\"\n\nc\",\" d \"\n5\" pipe,6\"\" x\n\"\",\n\"\n\",\"\"\"\"",
		pair{"a,\"b\"\n\nc", " d "}, pair{`5" pipe`, `6"" x`}, pair{}, pair{"\n", `"`})
	expectRecords(t, input, "name,city\r\n\"a\r\nb\",c\r\n", pair{"a\nb", "c"})
	expectRecords(t, input, "name,city\n\"a\r\nb\",c\n", pair{"a\r\nb", "c"})
	expectRecords(t, csv.Of[pair](csv.Separator(' ')), " name \t city\n\"a \n b\"   \"\"\nc d \n", pair{"a \n b", ""}, pair{"c", "d"})
	expectSkipped(t, input, "name,city\na,b\nc,\"d\ne\"f\ng,h\n", 2, "line 3, column 2 (city)", "closing quote", "2 lines")
	expectSkipped(t, input, "name,city\na,b\nc,\"d\ne,f\ng,h\n", 3, "line 3, column 2 (city)", "never closed")
}

func TestMalformedRows(t *testing.T) {
	const header, good = "sensor,time,value\n", "a,1,1.5\n"
	for row, message := range map[string]string{
		"a,1,abc":      `column 3 (value): "abc" is not a number`,
		"a,1,":         "column 3 (value): the cell is empty",
		",1,2":         "column 1 (sensor): the cell is empty",
		"a,1,NaN":      "not a finite number",
		"a,1":          "column 3 (value): the header has 3 cells, but this row has 2",
		"a,1,2,,5":     "column 5: the header has 3 cells, but this row has more",
		"Total,,3":     "column 2 (time)",
		"id,ms,°C":     "column 2 (time)",
		"a,3/4/2024,1": "--date-order",
		"a,1,caf\xe9":  "column 3 (value): byte 0xE9 is not UTF-8: name the file's encoding with --encoding",
	} {
		expectSkipped(t, csv.Of[reading](), header+row+"\n"+good, 1, "in: line 2, ", message)
	}
}

func TestBadFirstRowIsNoTitle(t *testing.T) {
	for _, row := range []string{"a,1,abc", "a,1", "a", "sensor,1,x", "#1,1,x", "a;b", "id,when,reading", "\"a\"b,1,2"} {
		expectSkipped(t, csv.Of[reading](), row+"\nb,1,2\n", 1, "line 1,", "--header")
	}
	expectRecords(t, csv.Of[reading](), "#1,0,2\n", reading{"#1", time.UnixMilli(0).UTC(), 2})
	expectSkipped(t, csv.Of[reading](), "a,1,2\nsensor,time,value\nb,1,2\n", 2, "line 2,")
	expectRecords(t, csv.Of[reading](csv.Header(true)), "a,1,2\nsensor,time,value\nb,0,2\n", reading{"b", time.UnixMilli(0).UTC(), 2})
}

func TestFaultyHeaders(t *testing.T) {
	input := csv.Of[reading]()
	expectFailure(t, input, "Title\nsensor;when;value\na;1;2\n", "line 2", `no column "timestamp" (or "time", "at")`, `"sensor", "when", "value"`)
	expectFailure(t, input, "sensor,value\na,2\n", `no column "timestamp"`)
	expectFailure(t, input, "sensor,time,value,Value\na,1,2,3\n", `"value" twice, as columns 3 and 4`)
	expectFailure(t, input, "sensor,time,at,value\na,1,2,3\n", `"timestamp" twice`)
	expectFailure(t, input, "sensor,time,value,temp\xe9rature\na,1,2,3\n", "line 1", "--encoding")
	expectFailure(t, csv.Of[reading](csv.Header(true)), "a,1,2\n", "no row names the columns")
}

func TestUTF16IsNeverRead(t *testing.T) {
	latin := strings.Join(strings.Split("name,city\na,b\n", ""), "\x00") + "\x00"
	cyrillic := "8\x04<\x04O\x04,\x003\x04>\x04\n\x000\x04,\x001\x04\n\x00"
	for _, text := range []string{"\xff\xfe" + latin, latin, "\x00" + latin[:len(latin)-1], cyrillic} {
		got := scantest.EveryWay(t, csv.Of[pair](), text, nil)
		if got.Records != nil || len(got.Skipped) == 0 || !strings.Contains(got.Skipped[0], "--encoding") {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestAllTextNeedsToKnowOfTheHeader(t *testing.T) {
	expectFailure(t, csv.Of[pair](), "Ann,Oslo\nname,city\n", `"Ann", "Oslo"`, "--header no")
	expectFailure(t, csv.Of[string](), "apple\nvalue\npear\n", "--header no")
	expectFailure(t, csv.Of[pair](), "name,town\nAnn,Oslo\n", `no column "city"`)
	expectRecords(t, csv.Of[pair](), "People,\n\ncity,name\nOslo,Ann\ncity,name\n", pair{"Ann", "Oslo"})
	expectRecords(t, csv.Of[pair](csv.Header(false)), "#1;Oslo\nname;city\n", pair{"#1", "Oslo"}, pair{"name", "city"})
	expectRecords(t, csv.Of[string](csv.Header(false)), "a;b\nvalue\n", "a;b", "value")
	expectFailure(t, csv.Of[pair](csv.Header(false)), "Lee, Ann;Oslo\n", "--separator")
}

type count struct {
	Key   string
	Value float64
}

func TestDecimalMark(t *testing.T) {
	input := csv.Of[count]()
	expectRecords(t, input, "a;1.234\nb;2,5\nc;1.234,5\nd;1,234\n", count{"a", 1234}, count{"b", 2.5}, count{"c", 1234.5}, count{"d", 1.234})
	expectRecords(t, input, "a,\"1,234\"\nb,2.5\n", count{"a", 1234}, count{"b", 2.5})
	expectRecords(t, input, "a\t1.234\n", count{"a", 1.234})
	expectSkipped(t, input, "a;1\nb;1.234\n", 1, "ambiguous", "--decimal")
	expectSkipped(t, input, "a,1\nb,\"1,234\"\n", 1, "ambiguous", "--decimal")
	expectRecords(t, csv.Of[count](csv.DecimalComma()), "a;1.234\nb;1,234\n", count{"a", 1234}, count{"b", 1.234})
	expectRecords(t, csv.Of[float64](csv.DecimalComma()), "value\n1,5\n", 1.5)
	expectSkipped(t, csv.Of[float64](), "1,5\n2\n", 1, "line 1")

	late := strings.Repeat("a;1\n", 20_000) + "b;2,5\nc;1,234\nd;3.5\ne;1.234.567\n"
	for _, size := range []int64{1000, 1 << 20} {
		got := scantest.Read(input, &scantest.File{Text: late}, size, false)
		if want := []count{{"b", 2.5}, {"d", 3.5}, {"e", 1234567}}; !reflect.DeepEqual(got.Records[20_000:], want) ||
			len(got.Skipped) != 1 || !containsAll(got.Skipped[0], []string{"line 20002", "--decimal"}) {
			t.Errorf("got %v, %q", got.Records[20_000:], got.Skipped)
		}
	}
}

func TestSpreadsheetLeftovers(t *testing.T) {
	input := csv.Of[count]()
	expectSkipped(t, input, "a,1\nb,2\nTotal,3\n,\n", 2, "line 3", "totals")
	expectRecords(t, input, "Total,1\nb,2\nTotals SA,3\n", count{"Total", 1}, count{"b", 2}, count{"Totals SA", 3})
	expectRecords(t, input, write(t, input, count{"Total", 1}), count{"Total", 1})
	expectRecords(t, csv.Of[count](csv.Verbatim()), "Total,1\n", count{"Total", 1})
	expectSkipped(t, input, "#REF!,#REF!\nb,2\n", 1, "line 1")
}

func TestNumbersThatAreUnlikelyMilliseconds(t *testing.T) {
	for _, c := range []struct {
		first, second int64
		message       []string
	}{
		{45355, 45376, []string{"45355", "serial dates", "--epoch ms"}},
		{1709510400, 1711324800, []string{"1709510400", "seconds", "--epoch s", "--epoch ms"}},
		{20240304, 20240325, []string{"20240304", "dates", "--epoch none", "--epoch ms"}},
		{202403040000, 20240325000000, []string{"--epoch none"}},
	} {
		text := fmt.Sprintf("a,%d,1\nb,%d,2\n", c.first, c.second)
		expectFailure(t, csv.Of[reading](), text, c.message...)
		expectFailure(t, csv.Of[reading](), text+"c,,3\nd,2024-03-04,4\n", c.message...)
		expectRecords(t, csv.Of[reading](csv.Epoch(time.Millisecond)), text,
			reading{"a", time.UnixMilli(c.first).UTC(), 1}, reading{"b", time.UnixMilli(c.second).UTC(), 2})
	}
	expectFailure(t, csv.Of[reading](), "a,1.70955E+12,1\nb,1.7096E+12,2\n", "rounded", "--epoch ms")
	expectRecords(t, csv.Of[reading](), "a,1.7095104e+12,1\n", reading{"a", day(3, 4), 1})
	for _, millis := range []int64{0, 1000, 45000, 300000, 86400000, -5, 946684800000} {
		expectRecords(t, csv.Of[reading](), fmt.Sprintf("a,%d,1\n", millis), reading{"a", time.UnixMilli(millis).UTC(), 1})
	}
	expectRecords(t, csv.Of[reading](), "a,0,1\nb,172800000,2\n", reading{"a", time.Unix(0, 0).UTC(), 1}, reading{"b", time.Unix(172800, 0).UTC(), 2})
}

func TestEpochUnits(t *testing.T) {
	want := reading{"a", day(3, 4), 1}
	for unit, text := range map[time.Duration]string{
		time.Second: "1709510400", time.Microsecond: "1709510400000000", time.Nanosecond: "1709510400000000000", 0: "20240304",
	} {
		expectRecords(t, csv.Of[reading](csv.Epoch(unit)), "a,"+text+",1\na,2024-03-04,1\n", want, want)
	}
	expectSkipped(t, csv.Of[reading](csv.Epoch(time.Second)), "a,1709510400,1\na,1709510400000,1\n", 1, "line 2", "--epoch")
	if csv.Of[reading](csv.Epoch(time.Hour)).Check() == nil {
		t.Error("epoch hours were accepted")
	}
}

func TestFlags(t *testing.T) {
	flags := flag.NewFlagSet("job", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	option := csv.Flags(flags)
	if err := flags.Parse(strings.Fields("--separator tab --decimal comma --date-order mdy --header no --verbatim")); err != nil {
		t.Fatal(err)
	}
	f := csv.Of[reading](option, csv.Zone(time.FixedZone("", 3600)))
	want := reading{"'=a", day(3, 4), 1234}
	expectRecords(t, f, "'=a\t03/04/2024 01:00\t1.234\n", want)
	if got := write(t, f, want); got != "sensor,timestamp,value\n'=a,2024-03-04T00:00:00Z,1234\n" {
		t.Errorf("the flags changed what is written: %q", got)
	}
	for _, bad := range []string{"--separator=ab", "--separator=\"", "--decimal=dot", "--date-order=ymd", "--header=maybe", "--epoch=h"} {
		if flags.Parse([]string{bad}) == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}

func TestFieldTypes(t *testing.T) {
	type row struct {
		Small int8
		Count *uint16
		OK    bool
		Ratio float32
		Wait  time.Duration
		Addr  netip.Addr
		Note  *string
		Extra int `csv:",optional"`
		Cache int `csv:"-"`
	}
	input, n, note := csv.Of[row](), uint16(1200), " x"
	const header = "small,count,ok,ratio,wait,addr,note\n"
	expectRecords(t, input, header+"-128,1.2e3,Yes,7.038531e-26,1m,::1,\" x\"\n0,,0,1,0s,,\n",
		row{Small: -128, Count: &n, OK: true, Ratio: 7.038531e-26, Wait: time.Minute, Addr: netip.IPv6Loopback(), Note: &note},
		row{Ratio: 1})
	for i, bad := range []string{"128", "65536", "maybe", "1e39", "5", "::x"} {
		cells := strings.Split("0,,0,1,0s,,", ",")
		cells[i] = bad
		expectSkipped(t, input, header+strings.Join(cells, ","), 0, fmt.Sprintf("column %d", i+1), bad)
	}
}

func TestPipeGivesWhatHasArrived(t *testing.T) {
	pipe := &scantest.Pipe{}
	reader, err := csv.Of[count]().Open(pipe, format.Part{End: -1})
	if err != nil {
		t.Fatal(err)
	}
	batch := make([]count, 10)
	for _, step := range []struct {
		arrived string
		want    count
	}{
		{"Title\nkey;value\r\na;1\r", count{"a", 1}},
		{"\nb;2,5\n\"c\n", count{"b", 2.5}},
		{"d\";3\ne;", count{"c\nd", 3}},
	} {
		pipe.Arrived = step.arrived
		if n, err := reader.Read(batch); n != 1 || err != nil || batch[0] != step.want {
			t.Fatalf("after %q: got %v, %v", step.arrived, batch[:n], err)
		}
	}
	pipe.Arrived = "x\n"
	var malformed *format.RecordError
	if _, err := reader.Read(batch); !errors.As(err, &malformed) || malformed.Line() != 7 {
		t.Errorf("got %v, want an error on line 7", err)
	}
	got := scantest.Read(csv.Of[reading](), &scantest.Pipe{Arrived: "sensor,value\na,1\nb,2\n"}, 0, false)
	if !strings.Contains(got.Failure, `no column "timestamp"`) {
		t.Errorf("a live stream with a faulty header: got %+v", got)
	}
}

func TestLongRows(t *testing.T) {
	long := strings.Repeat("x\n", 5<<20)
	got := scantest.Read(csv.Of[pair](), &scantest.File{Text: "name,city\n\"" + long + "\",a\nb,c\n"}, 1<<20, false)
	if !reflect.DeepEqual(got.Records, []pair{{long, "a"}, {"b", "c"}}) {
		t.Errorf("got %d records, %q, %q", len(got.Records), got.Skipped, got.Failure)
	}

	filler := strings.Repeat("x", format.MaxRecordSize+1<<20)
	for opening, message := range map[string]string{"": "longer than", `"`: "not closed within"} {
		file := &scantest.File{Text: "name,city\na,b\n" + opening + filler + "\nc,d\n\"e\",f\n"}
		got := scantest.Read(csv.Of[pair](), file, 8<<20, opening == "")
		if !reflect.DeepEqual(got.Records, []pair{{"a", "b"}, {"c", "d"}, {"e", "f"}}) ||
			len(got.Skipped) != 1 || !containsAll(got.Skipped[0], []string{"line 3", message + " the limit of 64 MiB"}) {
			t.Errorf("got %d records, %q, %q", len(got.Records), got.Skipped, got.Failure)
		}
		if served := file.Served.Load(); served > 4*file.Size() {
			t.Errorf("read %d bytes of a file of %d", served, file.Size())
		}
	}
}
