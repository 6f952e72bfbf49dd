package csv_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
)

func expectMessage[T any](t *testing.T, input format.Input[T], message, want string) {
	t.Helper()
	if got := fmt.Sprint(scantest.Decode(t, input, message)); !strings.Contains(got, want) {
		t.Errorf("%q:\n got %s\nwant %s", message, got, want)
	}
}

func TestMessagesAreRowsWithNoHeader(t *testing.T) {
	const roof = "{roof 2024-03-01 00:00:00 +0000 UTC 1.5}"
	for message, want := range map[string]string{
		"roof,1709251200000,1.5":                            "[" + roof + "] <nil>",
		"\uFEFF\"roof\", 2024-03-01 ,1.5,\r\n":              "[" + roof + "] <nil>",
		"roof,2024-03-01,1.5\n\nroof,2024-03-01T00:00Z,1.5": "[" + roof + " " + roof + "] <nil>",
		"Total,1000,0":           "[{Total 1970-01-01 00:00:01 +0000 UTC 0}] <nil>",
		"":                       "[] <nil>",
		"roof,1709251200000":     `[] column 3 (value): expected 3 cells separated by ",", but this row has 2`,
		"roof,1709251200000,1,5": `[] column 4: expected 3 cells separated by ",", but this row has more`,
		"roof;1709251200000;1.5": `but this row has 1`,
		"roof,1709251200,1.5":    "column 2 (timestamp): times such as 1709251200 look like epoch seconds",
		"roof,01/03/2024,1.5":    "--date-order",
		"roof,0,1\nroof,0,x":     "[] line 2, column 3 (value): ",
		"sensor,timestamp,value": "looks like a header",
		"\"roof,0,1":             "column 1 (sensor): the quote",
		"r\xe9,0,1":              "byte 0xE9 is not UTF-8",
	} {
		expectMessage(t, csv.Of[reading](), message, want)
	}
	expectMessage(t, csv.Of[reading](csv.DecimalComma(), csv.Epoch(time.Second)), "roof;1709251200;1,5", roof)
	expectMessage(t, csv.Of[pair](), "name,city", "[{name city}] <nil>")
	expectMessage(t, csv.Of[pair](csv.Leading(), csv.Comments()), "# \"x\na,b,c", "[{a b}] <nil>")
	expectMessage(t, csv.Of[pair](csv.Columns("city", "id", "name")), "a,b,c", "[{c a}] <nil>")
	expectMessage(t, csv.Rows(), "a,b\n1", `[{"column1":"a","column2":"b"} {"column1":"1"}] <nil>`)
	expectMessage(t, csv.Rows(csv.Columns("a", "b")), "1", `column 2 (b): expected 2 cells`)
}

func TestMessagesRoundTrip(t *testing.T) {
	type record struct {
		Name, Note string
		At         time.Time
		Value      float64
	}
	random := rand.New(rand.NewPCG(5, 6))
	records := make([]record, 3000)
	for i := range records {
		records[i] = record{awkwardText(random), awkwardText(random), time.UnixMilli(random.Int64N(4e12)).UTC(), float64(random.IntN(9999)) / 1000}
	}
	for _, f := range []csv.Format[record]{csv.Of[record](), csv.Of[record](csv.DecimalComma()), csv.Of[record](csv.Separator(' '))} {
		messages, err := scantest.Encode(f, records...)
		var got []record
		for decode := f.NewDecoder(); len(messages) > 0 && err == nil; messages = messages[1:] {
			got, err = decode(got, []byte(messages[0]))
		}
		if err != nil || !slices.Equal(got, records) {
			t.Errorf("%d records came back, with the error %v", len(got), err)
		}
	}
}

func TestEachMessageSpreadsItsOwnSlice(t *testing.T) {
	type point struct {
		X []int `csv:"x"`
	}
	if got, err := scantest.Encode(csv.Of[point](), point{[]int{1}}, point{[]int{2, 3}}); !slices.Equal(got, []string{"1", "2,3"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
