package csv_test

import (
	"context"
	standard "encoding/csv"
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
)

// These tests lean on scantest.EveryWay. Whole files go through the fast path,
// and files that arrive a byte at a time through the general parser alone.

func randomText(random *rand.Rand, pieces []string, most int) string {
	var text strings.Builder
	for range random.IntN(most + 1) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func TestAgreesWithEncodingCSV(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 150 {
		var text strings.Builder
		writer := standard.NewWriter(&text)
		writer.Comma, writer.UseCRLF = []rune(",;\t|")[random.IntN(4)], random.IntN(2) == 0
		rows := [][]string{{"name", "city"}}
		pieces := []string{"a", "é", `"`, `"`, "\n", string(writer.Comma), " b"}
		for range random.IntN(8) {
			rows = append(rows, []string{randomText(random, pieces, 5) + "z", randomText(random, pieces, 5)})
		}
		if err := writer.WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		reader := standard.NewReader(strings.NewReader(text.String()))
		reader.Comma = writer.Comma
		rows, err := reader.ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		var want []pair
		for _, row := range rows[1:] {
			want = append(want, pair{row[0], row[1]})
		}
		expectRecords(t, csv.Of[pair](), text.String(), want...)
	}
}

type mixed struct {
	S string
	N int64
	F *float64   `csv:",finite"`
	G float64    `csv:",optional,finite"`
	T time.Time  `csv:",optional"`
	U *time.Time `csv:",optional"`
}

func readEveryWay(t *testing.T, body string) {
	t.Helper()
	scantest.EveryWay(t, csv.Of[pair](), "name,city\n"+body, nil)
	scantest.EveryWay(t, csv.Of[pair](csv.Header(false), csv.Separator(' ')), body, nil)
	scantest.EveryWay(t, csv.Of[pair](csv.Header(false), csv.Separator('§')), body, nil)
	scantest.EveryWay(t, csv.Of[mixed](), body, nil)
	scantest.EveryWay(t, csv.Numbers(csv.Ignore("a")), body, singleRows)
}

func TestEveryWayAgreesOnNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	pieces := []string{"a", "1", "1", "2.5", `"`, `"`, `""`, ",", ",", ";", "§", "\n", "\n", "\r", "\r\n", " ", "\t", "\u00a0", "#", "\xe2", "\nTotal,1"}
	for range 80 {
		readEveryWay(t, randomText(random, pieces, 40))
	}
}

func TestFastPathAgreesOnCells(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	usual := []string{"1", "-20", "1700000000000"}
	unusual := []string{
		"", " ", "a", "é", "1.5", "1,5", "1.234", "1e3", "1e", "+", "1 ", " 1", "\u00a01", "1\u202f", `"1"`, `" 1"`, `"1" `, `""`, `"1""`,
		"'=1", "'1", "99999999999999999999", "2024-03-04T05:06:07Z", "13/4/2024", "NaN", `1"`,
	}
	for range 200 {
		separator := []string{",", ";", "\t", " "}[random.IntN(4)]
		text := strings.Join([]string{"s", "n", "x", "f", "g", "t"}, separator) + "\n"
		for range 6 {
			cells := make([]string, []int{6, 6, 6, 6, 5, 7}[random.IntN(6)])
			for i := range cells {
				if cells[i] = usual[random.IntN(len(usual))]; random.IntN(6) == 0 || i == 6 {
					cells[i] = unusual[random.IntN(len(unusual))]
				}
			}
			text += strings.Join(cells, separator) + []string{"\n", "\r\n", separator + "\n"}[random.IntN(3)]
		}
		option := csv.Separator(rune(separator[0]))
		file := &scantest.File{Text: text}
		slow := &scantest.File{Text: text, Chunk: 1}
		if a, b := scantest.Read(csv.Of[mixed](option), file, 1<<20, false), scantest.Read(csv.Of[mixed](option), slow, 1<<20, false); !reflect.DeepEqual(a, b) {
			t.Fatalf("%q:\nfast    %+v\ngeneral %+v", text, a, b)
		}
		numbers := csv.Numbers(option, csv.Ignore("x"))
		if a, b := scantest.Read(numbers, file, 1<<20, false), scantest.Read(numbers, slow, 1<<20, false); !reflect.DeepEqual(a, b) {
			t.Fatalf("%q:\nfast    %+v\ngeneral %+v", text, a, b)
		}
	}
}

func roundTrip(t *testing.T, a, b string) {
	t.Helper()
	for _, options := range [][]csv.Option{nil, {csv.Header(false)}, {csv.Separator('\t')}, {csv.Verbatim()}} {
		pairs := []pair{{a, b}, {b, a}}
		if got := scantest.Read(csv.Of[pair](options...), &scantest.File{Text: write(t, csv.Of[pair](options...), pairs...)}, 7, false); !reflect.DeepEqual(got, scantest.Result[pair]{Records: pairs}) {
			t.Fatalf("%q was written as %q and read as %q", pairs, write(t, csv.Of[pair](options...), pairs...), got)
		}
		text := write(t, csv.Of[string](options...), a, b)
		if got := scantest.Read(csv.Of[string](options...), &scantest.File{Text: text}, 7, false); !reflect.DeepEqual(got, scantest.Result[string]{Records: []string{a, b}}) {
			t.Fatalf("%q was written as %q and read as %q", []string{a, b}, text, got)
		}
	}
}

func TestStringsRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	pieces := []string{"a", "1", "name", "city", "value", "Total", "sep=", `"`, "'", "=", "-", ",", ";", "|", "\t", "\n", "\r", " ", "\u00a0", "\uFEFF", "#"}
	roundTrip(t, "name", "city")
	for range 1000 {
		roundTrip(t, randomText(random, pieces, 3), randomText(random, pieces, 3))
	}
}

func TestSplitCutsLargeQuotedFiles(t *testing.T) {
	text := "name,city\n" + strings.Repeat("\u00a0\"é\nb,\"\"\",5\" x\n", 700_000)
	file := &scantest.File{Text: text}
	parts, err := csv.Of[pair]().Split(t.Context(), file, 5<<20)
	if err != nil || len(parts) != 3 {
		t.Fatalf("got %d parts, %v", len(parts), err)
	}
	for _, part := range parts[1:] {
		if !strings.HasPrefix(text[part.Start:], "\u00a0") {
			t.Errorf("a part starts at %q", text[part.Start:][:10])
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := csv.Of[pair]().Split(ctx, file, 1<<20); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after a cancel", err)
	}
	file.Served.Store(0)
	if parts, err := csv.Of[pair]().Split(t.Context(), file, file.Size()); err != nil || len(parts) != 1 || file.Served.Load() > 1<<20 {
		t.Errorf("one part: got %d, %v, after reading %d bytes", len(parts), err, file.Served.Load())
	}
}

func FuzzRead(f *testing.F) {
	f.Add("s,n,f\n\"a\nb\",1,2.5\r\n5\" x,2,\n")
	f.Add("sep=;\nTitle\na;x;y\n1;2,5;\"3\"x\n\"4")
	f.Add("# x y\n 1  2\n\u00a0\"3\" 4")
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) < 200 {
			readEveryWay(t, text)
		}
	})
}

func FuzzRoundTrip(f *testing.F) {
	f.Add("'=A1", " \"a\"\r\n")
	f.Add("", "\uFEFF#")
	f.Fuzz(func(t *testing.T, a, b string) {
		if utf8.ValidString(a) && utf8.ValidString(b) && !strings.Contains(a+b, "\x00") {
			roundTrip(t, a, b)
		}
	})
}
