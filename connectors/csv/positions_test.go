package csv_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
)

type span struct{ From, To int64 }

func TestColumnsNameTheCellsOfAFileWithNoHeader(t *testing.T) {
	picked := csv.Of[span](csv.Columns("label", "to", "note", "from"))
	expectRecords(t, picked, "a|1|x, y|2|\n#b|3||4|\n", span{2, 1}, span{4, 3})
	expectRecords(t, picked, "from,to\n1,2\n", span{1, 2})
	expectSkipped(t, picked, "a,1,x,2\nb,3\n", 1, "line 2, column 3", "expected 4 cells")
	for message, err := range map[string]error{
		`no column "to"`:       csv.Of[span](csv.Columns("from", "till")).Check(),
		`"from" twice`:         csv.Of[span](csv.Columns("from", "to", "from")).Check(),
		"end in an empty name": csv.Of[span](csv.Columns("from", "to", "")).Check(),
		"not of Numbers":       csv.Numbers(csv.Columns("x")).Check(),
	} {
		if err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want an error with %q", err, message)
		}
	}
}

func TestLeadingTakesTheFirstCells(t *testing.T) {
	leading := csv.Of[span](csv.Leading())
	for _, text := range []string{"1,2,x\n3,4,y\n", "a;b\n1;2\n3;4\n", "to,from\n2,1\n4,3\n"} {
		expectRecords(t, leading, text, span{1, 2}, span{3, 4})
	}
	expectSkipped(t, leading, "1,2,x\n3,4\n", 1, "line 2", "expected 3 cells")
	expectSkipped(t, leading, "id,a,b\n1,2,3\n", 1, "line 1", "no header with the expected names")
	expectSkipped(t, csv.Of[span](), "a,b\n1,2\n", 1, "line 1")
}

func TestBlanksMaySeparateNumbers(t *testing.T) {
	for _, text := range []string{"1 2\n3 4\n", "  1   2 \n3\t4", "to from\n2 1\n4 3\n", "# from here to there\n1 2\n3 4\n"} {
		expectRecords(t, csv.Of[span](), text, span{1, 2}, span{3, 4})
	}
	expectRecords(t, csv.Of[span](), "1 200;5\n", span{1200, 5})
}

func TestCommentsAreSkippedAnywhere(t *testing.T) {
	expectRecords(t, csv.Of[pair](csv.Comments()), "name,city\n#a,b\nc,d\n# e\n\"#f\",g\n", pair{"c", "d"}, pair{"#f", "g"})
	const quoted = "1,2\n#a,\"b\n3,4\n#\"\n"
	expectSkipped(t, csv.Of[span](csv.Comments()), quoted, 1, "line 2", "run over 3 lines")
	expectRecords(t, csv.Of[span](csv.Comments(), csv.SingleLine()), quoted, span{1, 2}, span{3, 4})
}

func TestSingleLineSplitsWithoutReading(t *testing.T) {
	single := csv.Of[pair](csv.SingleLine())
	expectSkipped(t, single, "name,city\r\na,\"b\r\nc,\"d,\"\r\ne,f\r\n", 2, "line 2", "never closed")
	file := &scantest.File{Text: "name,city\n" + strings.Repeat("a,b\n", 1<<20)}
	if parts, err := single.Split(t.Context(), file, 1<<20); err != nil || len(parts) != 4 || file.Served.Load() > file.Size()/10 {
		t.Errorf("%d parts after reading %d bytes: %v", len(parts), file.Served.Load(), err)
	}
}

// See TestColumnsAgreeWithRows.
func TestPickedColumnsAgreeWithRows(t *testing.T) {
	type picked struct {
		N    int64
		Host netip.Addr
		Last *int64
	}
	random := rand.New(rand.NewPCG(9, 9))
	odd := []string{"", " ", "é", " 1", `"1"`, `"1|2"`, `"1 2"`, "\"1\n2\"", `"a`, "#1", "\t", "1\r", "1|", "::1"}
	for round := range 48 {
		separator := []string{"|", " "}[round%2]
		ending := []string{"", separator}[round/2%2] + []string{"\n", "\r\n"}[round/4%2]
		oneOddIn := []int{20, 200, 2000}[random.IntN(3)]
		var text strings.Builder
		for row := range 250 {
			cells := []string{"x", fmt.Sprint(random.IntN(1e6)), "y", "z", fmt.Sprint("127.0.0.", random.IntN(256)), "5"}
			for i := range cells {
				if row > 0 && random.IntN(oneOddIn) == 0 {
					cells[i] = odd[random.IntN(len(odd))]
				}
			}
			text.WriteString(strings.Join(cells, separator) + ending)
		}
		options := []csv.Option{csv.Separator(rune(separator[0])), csv.Columns("a", "n", "b", "c", "host", "last")}
		if round%3 == 0 {
			options = append(options, csv.SingleLine(), csv.Comments())
		}
		columns := scantest.Read(csv.Of[picked](options...), &scantest.File{Text: text.String()}, 1<<20, false)
		rows := scantest.Read(csv.Of[picked](options...), &scantest.File{Text: text.String(), Chunk: 1}, 1000, false)
		if len(rows.Records) == 0 || !reflect.DeepEqual(columns, rows) {
			t.Fatalf("round %d:\ncolumns %+v\nrows    %+v", round, columns, rows)
		}
	}
}
