package csv_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
)

type measured struct {
	S string
	N int64
	F float64
	T time.Time
	B *bool
}

// Long runs of regular rows are read a column at a time. A file that arrives a
// byte at a time never is, and must give the same records and errors.
func TestColumnsAgreeWithRows(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	odd := []string{
		"", " ", "é", " 1", "1 ", `"1"`, `"1,2"`, "\"1\n2\"", `"a`, "-", "-0", "1.", ".5", "1.2.3", "1e3", "+1", "Total", "'=1", "#1", "\t1", "1\r",
		"123456789012345", "1234567890123456", "0.12345678901234567", "999999999999", "01700000000000", "2024-03-04T05:06:07Z",
	}
	for round := range 60 {
		separator, newline := []string{",", ";", "\t"}[round%3], []string{"\n", "\r\n"}[round%2]
		oneOddIn := []int{10, 100, 1000}[random.IntN(3)]
		var text strings.Builder
		text.WriteString(strings.Join([]string{"s", "n", "x", "f", "t", "b"}, separator) + newline)
		for row := range 250 {
			cells := []string{
				fmt.Sprint(random.IntN(1000)), fmt.Sprint(random.IntN(1e6) - 5e5), "7",
				fmt.Sprintf("%.*f", random.IntN(9), random.NormFloat64()*1000), fmt.Sprint(1700000000000 + random.Int64N(1e9)), "1",
			}
			for i := range cells {
				if row > 0 && random.IntN(oneOddIn) == 0 {
					cells[i] = odd[random.IntN(len(odd))]
				}
			}
			switch random.IntN(2 * oneOddIn) {
			case 0:
				clear(cells)
			case 1:
				cells = cells[:random.IntN(len(cells))]
			}
			text.WriteString(strings.Join(cells, separator) + newline)
		}
		option := csv.Separator(rune(separator[0]))
		whole, trickle := &scantest.File{Text: text.String()}, &scantest.File{Text: text.String(), Chunk: 1}
		if a, b := scantest.Read(csv.Of[measured](option), whole, 1<<20, false), scantest.Read(csv.Of[measured](option), trickle, 1<<20, false); !reflect.DeepEqual(a, b) {
			t.Fatalf("round %d:\ncolumns %+v\nrows    %+v", round, a, b)
		}
		numbers := csv.Numbers(option, csv.Ignore("x"))
		if a, b := scantest.Read(numbers, whole, 1<<20, false), scantest.Read(numbers, trickle, 1<<20, false); !reflect.DeepEqual(a, b) {
			t.Fatalf("numbers, round %d:\ncolumns %+v\nrows    %+v", round, a, b)
		}
	}
}
