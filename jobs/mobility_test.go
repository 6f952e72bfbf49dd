package jobs_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/jobs/mobility"
)

// cityWays differ in every setting, and are few, as the inputs have thousands of rows.
var cityWays = []way{{1, 1024, 1 << 20, false, false, false}, {3, 7, 20_000, true, true, true}, {4, 64, 9000, false, true, false}}

// expectAnswer compares CSV, in order and with its header, to a file that another implementation wrote.
func expectAnswer(t *testing.T, got, path string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.EqualFunc(parse(t, got), parse(t, string(text)), func(a, b []string) bool { return slices.EqualFunc(a, b, alike) }) {
		t.Errorf("got\n%.2000s\nwant %s", got, path)
	}
}

func TestMobilityAgainstDuckDB(t *testing.T) {
	for _, c := range []struct {
		query, areas, zone string
		rows               int64
	}{{"profile", "area-03", "America/New_York", 16_000}, {"totals", "area-01, area-05,area-12", "America/St_Johns", 1100}} {
		input := file(t, generateText(t, mobility.Generate, c.rows, 1))
		for _, w := range cityWays {
			printed, _, err := w.try(t, mobility.Define, "--input", input, "--query", c.query, "--areas", c.areas, "--timezone", c.zone)
			if err != nil {
				t.Fatalf("%+v: %v", w, err)
			}
			expectAnswer(t, printed, "mobility/testdata/"+c.query+".csv")
		}
	}
}

func TestMobilityRoundsATenthUp(t *testing.T) {
	eights := strings.Repeat("a,2024-06-30 23:59,x,8\n", 8) + "a,2024-06-30 20:00,x,0\na,2024-06-30 21:00,x,16\n"
	for input, want := range map[string]string{
		"a,2024-06-30 20:00,x,5\n":          "1,5,5,5",
		eights:                              "10,8,0,16",
		eights + "a,2024-06-30 22:00,x,8\n": "11,8,4,12",
	} {
		plainly.expect(t, parse(t, "a,2024,2,weekend,20:00-24:00,x,"+want), mobility.Define, "--input", file(t, input), "--timezone", "Asia/Tokyo")
	}
}

func TestMobilityKeepsARepeatedHourApart(t *testing.T) {
	input := file(t, "a,2024-10-27T00:30:00Z,x,1\nb,2024-10-27T00:44:59Z,x,2\na,2024-10-27T01:30:00Z,x,4\n")
	want := parse(t, "2024-10-27,02:30,2024-10-27T00:30:00Z,x,2,3,1.5\n2024-10-27,02:30,2024-10-27T01:30:00Z,x,1,4,4\n")
	plainly.expect(t, want, mobility.Define, "--input", input, "--query", "totals", "--timezone", "Europe/Rome")
}

func TestMobilityOfASpreadsheet(t *testing.T) {
	input := file(t, "\uFEFFPresence\r\n\r\nCount;User Type;Area;Time\r\n1 200;x;Citta\u0300, nord;25/03/2024 10:00\r\n7;x;sud;25/03/2024 10:00")
	want := parse(t, "2024-03-25,10:00,2024-03-25T10:00:00Z,x,1,1200,1200")
	plainly.expect(t, want, mobility.Define, "--input", input, "--query", "totals", "--areas", `"Città, nord"`)
}

func TestMobilityNamesBadInput(t *testing.T) {
	const good = "area,timestamp,user_type,count\na,2024-01-01T00:00:00Z,x,1\n"
	for bad, cause := range map[string]string{
		"a,2024-01-01T00:15:00Z,x":     "",
		"a,2024-01-01T00:15:00Z,x,1,2": "",
		"a,2024-01-01T00:15:00Z,x,":    ", column 4 (count): the cell is empty",
		"a,2024-01-01T00:15:00Z,x,-1":  `, column 4 (count): "-1"`,
		"a,2024-01-01T00:15:00Z,x,NaN": `, column 4 (count): "NaN"`,
		"a,2024-13-01T00:15:00Z,x,1":   ", column 2 (timestamp)",
		",2024-01-01T00:15:00Z,x,1":    ", column 1 (area): the cell is empty",
	} {
		expectError(t, "0.txt: line 3"+cause, mobility.Define, "--input", file(t, good+bad))
	}
	input := file(t, good)
	for _, w := range cityWays {
		if printed, _, err := w.try(t, mobility.Define, "--input", input, "--areas", "b,a,c"); printed != "" || err == nil || !strings.Contains(err.Error(), `no readings of "b" "c"`) {
			t.Errorf("%+v printed %q and gave %v", w, printed, err)
		}
	}
	expectError(t, `no readings of "a"`, mobility.Define, "--input", file(t, ""), "--areas", "a")
	expectError(t, "--query must be", mobility.Define, "--input", input, "--query", "sum")
	expectError(t, "--timezone", mobility.Define, "--input", input, "--timezone", "Rome")
	expectError(t, "--input is required", mobility.Define)
}
