package csv_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
	"github.com/sluice-engine/sluice/connectors/row"
)

func expectRows(t *testing.T, text, want string, options ...csv.Option) {
	t.Helper()
	got := scantest.EveryWay(t, csv.Rows(options...), text, nil)
	if fmt.Sprint(got.Records) != want || got.Skipped != nil || got.Failure != "" {
		t.Errorf("%q:\n got %+v\nwant %s", text, got, want)
	}
}

func TestRowsAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		"id,name\n007,\"a,b\"\n8,\n",
		"\uFEFF\"id\",\"name\"\r\n\"007\",\"a,b\"\r\n\"8\",\"\"",
		"id;name\r007;a,b\r8;\r",
		"sep=|\nid | name\n\n007 | a,b\n|\n8 |\n",
		"id\tname\t\n007\ta,b\t\n8\t\t\n",
		"Staff\nid;name\n007;a,b\n8;\n",
		"Staff;\n;\nid;name\n007;a,b\n8;\n",
		"Staff\nExported;2024-05-01\n\nid;name\n007;a,b\n8;\n",
		"# by hand, twice\n#\nid;name\n007;a,b\n8;\n",
		"# id;name\n007;a,b\n8;\n",
		"id;name\n007;a,b\n\uFEFFid;name\n8;\n",
	} {
		expectRows(t, text, `[{"id":"007","name":"a,b"} {"id":"8","name":""}]`)
	}
	for _, text := range []string{"", "\n\n", "a,b", "a,b\r\n", "# nothing\n"} {
		expectRows(t, text, `[]`)
	}
}

func TestRowsNameTheirColumns(t *testing.T) {
	expectRows(t, ",a,a\n1,2,3\n", `[{"column1":"1","a":"2","a_3":"3"}]`)
	expectRows(t, "#,a\n1,2\n", `[{"#":"1","a":"2"}]`)
	expectRows(t, "name\nAnn\n#1\n", `[{"name":"Ann"} {"name":"#1"}]`)
	expectRows(t, "land,2020\nx,1\n", `[{"land":"x","2020":"1"}]`, csv.Header(true))
	expectRows(t, "#f00,red\nb,\n", `[{"column1":"#f00","column2":"red"} {"column1":"b","column2":""}]`, csv.Header(false))
	expectRows(t, "x,1\n", `[{"a":"x","b":"1"}]`, csv.Columns("a", "b"))
	expectRows(t, "a,b\nx,1\n", `[{"a":"x","b":"1"}]`, csv.Columns("a", "b"))
	expectRows(t, "c,d\nx,1\n", `[{"a":"x","b":"1"}]`, csv.Columns("a", "b"), csv.Header(true))
	for _, option := range []csv.Option{csv.Columns(), csv.Columns("a", "a"), csv.Leading()} {
		if csv.Rows(option).Check() == nil {
			t.Error("a bad option passed")
		}
	}
}

func TestRowsAreNotGuessedAt(t *testing.T) {
	for text, want := range map[string]string{
		"roof,21.5\nhall,19\n":           "--header no",
		"roof,2024-05-01\n":              "--header no",
		"name\nSmith, John\nDoe, Jane\n": "--separator tab",
		"a,b;c\n1,2;3\n":                 "more than one separator",
		"\"a,b\n1,2\n":                   "stray quote",
	} {
		if got := scantest.EveryWay(t, csv.Rows(), text, nil); got.Records != nil || !strings.Contains(got.Failure, want) {
			t.Errorf("%q: got %+v, want a failure with %q", text, got, want)
		}
	}
	expectSkipped(t, csv.Rows(), "a,b,c\n1,2\n1,2,3\n", 1, "line 2, column 3 (c): the header has 3 cells, but this row has 2")
	expectSkipped(t, csv.Rows(), "a,b,\nAnn,x,\nBob,y,late\nCy,1,\n", 2, "line 3, column 3: the header has 2 cells")
	expectSkipped(t, csv.Rows(), "a,b\n1,2\nx,y,z\n1,2\n", 2, "line 3, column 3: the header has 2 cells")
}

func TestRowsFromAPipe(t *testing.T) {
	reader, _ := csv.Rows().Open(&scantest.Pipe{Arrived: "a;b\n1;2\n3"}, format.Part{End: -1})
	rows := make([]row.Row, 9)
	if n, err := reader.Read(rows); fmt.Sprint(rows[:n], err) != `[{"a":"1","b":"2"}] <nil>` {
		t.Errorf("got %v, %v", rows[:n], err)
	}
}

func TestWrittenRows(t *testing.T) {
	ab, b := row.NewColumns("a", "=b"), row.NewColumns("=b")
	rows := []row.Row{
		row.New(ab, row.Float(-1.5), row.List(row.Text("x"), row.Int(1))),
		row.New(row.NewColumns("=b", "a"), row.Text("=1"), row.Float(math.Inf(-1))),
		row.New(b, row.Bool(true)),
		{},
	}
	for want, options := range map[string][]csv.Option{
		"a,'=b\n-1.5,\"[\"\"x\"\",1]\"\n-Inf,'=1\n,true\n\"\",\n":     nil,
		"=b;c;a\n\"[\"\"x\"\",1]\";;-1,5\n=1;;-Inf\ntrue;;\n\"\";;\n": {csv.Columns("=b", "c", "a"), csv.DecimalComma(), csv.Verbatim()},
	} {
		if got, err := scantest.Write(csv.Rows(options...), rows...); got != want || err != nil {
			t.Errorf("got %q, %v\nwant %q", got, err, want)
		}
	}
	for want, bad := range map[string][]row.Row{
		`the column "a", which is not among`: {rows[2], rows[0]},
		`the column "a" twice`:               {rows[0], row.New(row.NewColumns("a", "a"), row.Int(1), row.Int(2))},
		`no columns`:                         {{}},
		`not UTF-8`:                          {row.New(b, row.Text("\xff"))},
	} {
		if _, err := scantest.Write(csv.Rows(), bad...); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func awkwardText(random *rand.Rand) (text string) {
	pieces := []string{"a", "b", "1", ",", ";", "|", "\t", "\"", "\n", "\r\n", " ", "#", "'", "=", "é", "\uFEFF", "sep=", "Total"}
	for range random.IntN(4) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

func TestRowsOfTextRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		names := []string{"a", "b", "c"}[:1+random.IntN(3)]
		rows := make([]row.Row, 1+random.IntN(4))
		for i := range rows {
			var values []row.Value
			for range names {
				values = append(values, row.Text(awkwardText(random)))
			}
			rows[i] = row.New(row.NewColumns(names...), values...)
		}
		text, _ := scantest.Write(csv.Rows(), rows...)
		if got := scantest.Read(csv.Rows(), &scantest.File{Text: text}, 9, false); !slices.EqualFunc(got.Records, rows, row.Row.Equal) {
			t.Fatalf("%q:\n got %+v\nwant %v", text, got, rows)
		}
		f := csv.Rows(csv.Columns(names...))
		messages, _ := scantest.Encode(f, rows[0])
		if got, err := scantest.Decode(t, f, messages[0]); !slices.EqualFunc(got, rows[:1], row.Row.Equal) {
			t.Fatalf("the message %q gave %v, %v", messages[0], got, err)
		}
	}
}
