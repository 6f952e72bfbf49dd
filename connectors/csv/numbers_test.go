package csv_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
	"github.com/sluice-engine/sluice/vector"
)

// singleRows cuts blocks into one a row, which no split size changes.
func singleRows(blocks []vector.Block) (rows []vector.Block) {
	for _, block := range blocks {
		for i := range block.RowCount() {
			rows = append(rows, vector.Block{Dim: block.Dim, Values: block.AppendRow(nil, i)})
		}
	}
	return rows
}

func readNumbers(t *testing.T, text string, options ...csv.Option) (rows string, result scantest.Result[vector.Block]) {
	t.Helper()
	result = scantest.EveryWay(t, csv.Numbers(options...), text, singleRows)
	for _, row := range result.Records {
		rows += fmt.Sprint(row.Values)
	}
	return rows, result
}

func TestNumbersAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		"1.5,-2\n3,4e2\n",
		"\uFEFF1.5, -2,\r\n\r\n3 , 400",
		"  1.5   -2 \n\t3\t400\n",
		"1.5\t\t-2\n3\t\t400\n",
		"1,5;-2\n3;400;\n;\n",
		"1,5 -2\n3 400\n",
		"1,5\t-2\n3\t400\n",
		"\"1,5\",\"-2\"\n\" 3\",400\n",
		"x,y\n1.5,-2\nx,y\n3,400\n",
		"na|k\n1.5|-2\n3|400\n",
		"Points of run 3\n1.5 -2\n3 400\n",
		"2024 survey\nx;y\n1.5;-2\n3;400\n",
		"Points,\nAuthor,Ann\nExported,2024-05-01\n\nx1,x2\n1.5,-2\n3,400\n",
		"# 1,2\nsep\n1.5,-2\n3,400\n",
		"sep=;\n1,5;-2\n3;400\n",
		"ID,x1,x2\n0,1.5,-2\n1,3,400\n",
		"Points by id\nx,id,y\n1.5,\"a,\nb\",-2\n3,,400\n",
		"# id x y\n0 1.5 -2\n1 3 400\n",
		",x,y\nfirst,1.5,-2\nsecond,3,400\n",
	} {
		rows, got := readNumbers(t, text, csv.Ignore("id"))
		if rows != "[1.5 -2][3 400]" || got.Skipped != nil || got.Failure != "" {
			t.Errorf("%q: got %s, %q, %q", text, rows, got.Skipped, got.Failure)
		}
	}
}

func TestNumbersWithOptions(t *testing.T) {
	for _, c := range []struct {
		text, want string
		option     csv.Option
	}{
		{"1,5\n2,5\n", "[1 5][2 5]", csv.Ignore()},
		{"x\n1,5\n2,5\n", "[1.5][2.5]", csv.DecimalComma()},
		{"Points\n1,5\n2,5\n", "[1 5][2 5]", csv.DecimalPoint()},
		{"0,1\n0,1\n2,3\n", "[0 1][2 3]", csv.Header(true)},
		{"x\n1.5\n-2\n", "[1.5][-2]", csv.Width(1)},
		{"x,y\n", "", csv.Width(2)},
		{"", "", csv.Header(true)},
	} {
		rows, got := readNumbers(t, c.text, c.option)
		if rows != c.want || got.Skipped != nil || got.Failure != "" {
			t.Errorf("%q: got %s, %q, %q", c.text, rows, got.Skipped, got.Failure)
		}
	}
	if _, got := readNumbers(t, "x\n1,5\n2,5\n"); !strings.Contains(got.Failure, "--decimal") {
		t.Errorf("one column or two: got %+v", got)
	}
	for _, text := range []string{"1,2\n", "x,y\n1,2\n", "1,2,3,4\n", "a,b,c,d\n1,2,3,4\n"} {
		if rows, got := readNumbers(t, text, csv.Width(3)); rows != "" || len(got.Skipped) != 1 || !strings.Contains(got.Skipped[0], "expected 3") {
			t.Errorf("%q with a width of 3: got %+v", text, got)
		}
	}
}

func TestMalformedNumbers(t *testing.T) {
	const rows = "1,2\n3,4\n"
	for text, message := range map[string]string{
		"1,abc\n" + rows:          "line 1, column 2",
		"abc,1\n" + rows:          "line 1, column 1",
		"1.O,2.O\n" + rows:        "line 1, column 1",
		"N/A,N/A\n" + rows:        "line 1, column 1",
		"#DIV/0!,1\n" + rows:      "line 1, column 1",
		"NaN,1\n" + rows:          "not a finite number",
		"5\n" + rows:              "line 1, column 2: expected 2 cells",
		"5,\n" + rows:             "line 1, column 2: the cell is empty",
		"5 6\n" + rows:            "line 1",
		"\"5\"x,6\n" + rows:       "closing quote",
		"x,y\nm,m\n" + rows:       "line 2, column 1 (x)",
		rows + "5,6,7\n":          "line 3, column 3",
		rows + "Total,6\n":        "line 3, column 1",
		rows + "5,1e999\n":        "too large",
		"1\n2\n100 200\n":         "line 3",
		"1;2\n3;4\n5;1,234\n":     "--decimal",
		"abc 1\n1 2\n3 4\n":       "line 1, column 1",
		"1,2\n3,4\n5,caf\xe9\n":   "--encoding",
		"Title\n1,x\n" + rows[:7]: "line 2, column 2",
	} {
		if _, got := readNumbers(t, text); len(got.Records) != 2 || len(got.Skipped) != 1 || !strings.Contains(got.Skipped[0], message) {
			t.Errorf("%q: got %+v, want an error with %q", text, got, message)
		}
	}
	for _, text := range []string{"x,y\n1,5,2,5\n", "only words\nand more words\n", "a,b\nc,d\n"} {
		if _, got := readNumbers(t, text); got.Records != nil || got.Skipped == nil {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestBlockSizes(t *testing.T) {
	for dim, want := range map[int][]int{2: {4096, 4096, 8}, 256: {512, 3}} {
		rows := 0
		for _, n := range want {
			rows += n
		}
		file := &scantest.File{Text: strings.Repeat(strings.Repeat("1,", dim-1)+"2\n", rows)}
		var got []int
		for _, block := range scantest.Read(csv.Numbers(), file, 1<<30, false).Records {
			got = append(got, block.RowCount())
			if cap(block.Values) != len(block.Values) || block.Column(dim - 1)[0] != 2 || block.Column(0)[1] != 1 {
				t.Errorf("a block of %d rows has room for %d values, or is not by column", block.RowCount(), cap(block.Values))
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%d columns: got blocks of %v rows, want %v", dim, got, want)
		}
	}
}

func TestNumbersFromAPipe(t *testing.T) {
	pipe := &scantest.Pipe{Arrived: "x y\n1 2\n3"}
	reader, err := csv.Numbers().Open(pipe, format.Part{End: -1})
	if err != nil {
		t.Fatal(err)
	}
	batch := make([]vector.Block, 4)
	if n, err := reader.Read(batch); n != 1 || err != nil || !reflect.DeepEqual(batch[0].Values, []float64{1, 2}) {
		t.Errorf("got %v, %v", batch[:n], err)
	}
}

func TestCheckRowsMakesARowMalformed(t *testing.T) {
	positive := csv.CheckRows(func(row []float64) (int, error) {
		if row[1] < 0 {
			return 1, errors.New("it is negative")
		}
		return 0, nil
	})
	for _, separator := range []string{",", " "} {
		good := strings.Repeat("a,1,2\n", 30)
		text := strings.ReplaceAll("id,x,y\n"+good+"b,1,-2\n"+good+"c,1,\"-2\"\n", ",", separator)
		rows, got := readNumbers(t, text, csv.Ignore("id"), positive)
		skipped := fmt.Sprint(got.Skipped)
		if rows != strings.Repeat("[1 2]", 60) || len(got.Skipped) != 2 || !strings.Contains(skipped, "line 32, column 3") ||
			!strings.Contains(skipped, "line 63, column 3") || !strings.Contains(skipped, "it is negative") {
			t.Errorf("%q: got %s, %q, %q", separator, rows, got.Skipped, got.Failure)
		}
	}
}
