package tpchq3

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// generated returns the text of each file.
func generated(t testing.TB, rows int64) map[string]*bytes.Buffer {
	texts := map[string]*bytes.Buffer{}
	if err := Generate(func(name string) (io.Writer, error) {
		texts[name] = new(bytes.Buffer)
		return texts[name], nil
	}, rows, 1); err != nil {
		t.Fatal(err)
	}
	return texts
}

func folderWith(t testing.TB, name, text string) string {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return folder
}

func readText[T any](t *testing.T, from table[T], text string) ([]T, error) {
	var records *values.Collected[T]
	_, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
		records = values.Collect(from.read(env, folderWith(t, from.file, text), files.SplitSize(200_000)))
		return nil
	}, dataflow.WithParallelism(1))
	if err != nil {
		return nil, err
	}
	return records.Records(), nil
}

// expectCells checks that each record shows as the cells of its line at these positions.
func expectCells[T any](t *testing.T, from table[T], text string, show func(T) string, positions ...int) {
	t.Helper()
	var want, got []string
	for line := range strings.Lines(text) {
		cells, picked := strings.Split(line, "|"), []string{}
		for _, at := range positions {
			picked = append(picked, strings.ReplaceAll(cells[at], "-", ""))
		}
		want = append(want, strings.Join(picked, " "))
	}
	for _, ending := range []string{"|\n", "\n", "|\r\n"} {
		records, err := readText(t, from, strings.ReplaceAll(text, "|\n", ending))
		got = got[:0]
		for _, record := range records {
			got = append(got, show(record))
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s with rows that end in %q: %d records differ from the %d lines: %v", from.file, ending, len(got), len(want), err)
		}
	}
}

func TestTablesPickTheirColumns(t *testing.T) {
	texts := generated(t, 3000)
	expectCells(t, customerTable, texts[customerTable.file].String(), func(c customer) string { return fmt.Sprint(c.Key, " ", c.Segment) }, 0, 6)
	expectCells(t, orderTable, texts[orderTable.file].String(), func(o order) string {
		return fmt.Sprint(o.Key, o.Customer, o.Date, o.ShipPriority)
	}, 0, 1, 4, 7)
	expectCells(t, lineItemTable, texts[lineItemTable.file].String(), func(l lineItem) string {
		return fmt.Sprintf("%d %.2f %.2f %d", l.Order, l.Price, l.Discount, l.ShipDate)
	}, 0, 5, 6, 10)
}

func TestDamagedRowsAreNamed(t *testing.T) {
	good := generated(t, 100)[orderTable.file].String()
	for row, message := range map[string]string{
		"9|1|O|1.00|1995-02-29|5-LOW|Clerk#1|0|x|\n": `line 101, column 5 (o_orderdate): "1995-02-29" is not a date`,
		"9|1|O|1.00|1995-02-28|5-LOW\n":              "line 101, column 7: expected 9 cells",
	} {
		if _, err := readText(t, orderTable, good+row+good); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%q: got %v, want %q", row, err, message)
		}
	}
}

func TestDatesAreThoseOfTheCalendar(t *testing.T) {
	texts := []string{"", "1995-3-15", "1995/03/15", "x995-03-15", "19x5-03-15", "1995-x3-15", "1995-03-1x", "1995-03-15 "}
	for _, year := range []int{1900, 1995, 1996, 2000} {
		for i := range 14 * 33 {
			texts = append(texts, fmt.Sprintf("%d-%02d-%02d", year, i/33, i%33))
		}
	}
	for _, text := range texts {
		var d date
		err := d.UnmarshalText([]byte(text))
		back, _ := d.MarshalText()
		if _, want := time.Parse(time.DateOnly, text); (err == nil) != (want == nil) || err == nil && string(back) != text {
			t.Errorf("%q gives %s and %v", text, back, err)
		}
	}
}

func benchTable[T any](b *testing.B, from table[T], texts map[string]*bytes.Buffer) {
	b.Run(from.file, func(b *testing.B) {
		text := texts[from.file].String()
		folder := folderWith(b, from.file, text)
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			if _, err := dataflow.Run(b.Context(), func(env *dataflow.Env) error {
				values.Collect(op.Filter(from.read(env, folder), func(T) bool { return false }))
				return nil
			}, dataflow.WithParallelism(1), dataflow.WithLogger(slog.New(slog.DiscardHandler))); err != nil {
				b.Fatal(err)
			}
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*strings.Count(text, "\n")), "ns/row")
	})
}

func BenchmarkTables(b *testing.B) {
	texts := generated(b, 200_000)
	benchTable(b, customerTable, texts)
	benchTable(b, orderTable, texts)
	benchTable(b, lineItemTable, texts)
}
