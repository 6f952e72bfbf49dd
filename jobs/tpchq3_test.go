package jobs_test

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/jobs/tpchq3"
)

func readTable(t *testing.T, folder, name string) (rows table) {
	text, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		rows = append(rows, strings.Split(line, "|"))
	}
	return rows
}

func naiveQuery3(t *testing.T, folder, segment, date string) (want table) {
	segments, orders, revenues := map[string]string{}, map[string][]string{}, map[string]float64{}
	for _, customer := range readTable(t, folder, "customer.tbl") {
		segments[customer[0]] = customer[6]
	}
	for _, order := range readTable(t, folder, "orders.tbl") {
		orders[order[0]] = order
	}
	for _, item := range readTable(t, folder, "lineitem.tbl") {
		if order := orders[item[0]]; segments[order[1]] == segment && order[4] < date && item[10] > date {
			price, _ := strconv.ParseFloat(item[5], 64)
			discount, _ := strconv.ParseFloat(item[6], 64)
			revenues[item[0]] += price * (1 - discount)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(revenues), func(a, b string) int { return cmp.Compare(revenues[b], revenues[a]) }) {
		want = append(want, []string{key, cells(revenues[key])[0], orders[key][4], orders[key][7]})
	}
	return want
}

func TestQuery3AgainstNaiveCode(t *testing.T) {
	folder := t.TempDir()
	if err := tpchq3.Generate(func(name string) (io.Writer, error) {
		file, err := os.Create(filepath.Join(folder, name))
		t.Cleanup(func() { file.Close() })
		return file, err
	}, 4000, 1); err != nil {
		t.Fatal(err)
	}
	forSeeds(t, func(t *testing.T, random *rand.Rand, ways []way) {
		segment, date, top := oneOf(random, "BUILDING", "MACHINERY"), fmt.Sprintf("199%d-03-15", 3+random.IntN(5)), oneOf(random, 3, 10, 1000)
		want := naiveQuery3(t, folder, segment, date)
		want = want[:min(top, len(want))]
		w := ways[random.IntN(len(ways))]
		w.splitSize += 20_000
		printed, _, err := w.try(t, tpchq3.Define, "--input", folder, "--segment", segment, "--date", date, "--top", fmt.Sprint(top))
		if err != nil {
			t.Fatal(err)
		}
		if got := parse(t, printed)[1:]; len(want) < 3 || !slices.EqualFunc(got, want, func(a, b []string) bool { return slices.EqualFunc(a, b, alike) }) {
			t.Fatalf("%+v: got %v, want %v", w, got, want)
		}
	})
	expectError(t, "customer.tbl", tpchq3.Define, "--input", t.TempDir())
}
