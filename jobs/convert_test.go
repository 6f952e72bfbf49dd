package jobs_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/parquet"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/convert"
)

var inOrder = way{parallelism: 1, batchSize: 1024, splitSize: 1 << 20}

// named writes files, given as a name and a text each, and returns their folder.
func named(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		content := bytes.NewBufferString(files[i+1])
		if strings.HasSuffix(files[i], ".gz") {
			content.Reset()
			w := gzip.NewWriter(content)
			fmt.Fprint(w, files[i+1])
			w.Close()
		}
		if err := os.WriteFile(filepath.Join(dir, files[i]), content.Bytes(), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// converted takes the input through each format in turn, and returns what the last one printed.
func (w way) converted(t *testing.T, input string, formats ...string) (printed string) {
	t.Helper()
	for i, format := range formats {
		output := "-"
		if i < len(formats)-1 {
			output = t.TempDir()
		}
		var err error
		if printed, _, err = w.try(t, convert.Define, "--input", input, "--format", format, "--output", output); err != nil {
			t.Fatalf("%+v, to %s: %v", w, format, err)
		}
		input = output
	}
	return printed
}

func expectText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%.1000s\nwant\n%.1000s", got, want)
	}
}

func TestConvertKeepsCSVCellsAndTheirOrder(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand, ways []way) {
		text := "id,code,note\n"
		for id := range 1 + random.IntN(60) {
			text += fmt.Sprintf("%d,%s,%s\n", id, oneOf(random, "007", "1.50", "true", "", "1e5"), oneOf(random, `"a,""b""`+"\n"+`c"`, "é", "null", ""))
		}
		name := oneOf(random, "in.csv", "in.CSV.gz")
		input := filepath.Join(named(t, name, text), name)
		for _, w := range ways[:2] {
			route := []string{"jsonl", "parquet", "arrow", "arrows"}
			random.Shuffle(len(route), func(i, j int) { route[i], route[j] = route[j], route[i] })
			got := w.converted(t, input, append(route[:2], "csv")...)
			if w.parallelism == 1 {
				expectText(t, got, text)
			}
			sorted := func(text string) table { return slices.SortedFunc(slices.Values(parse(t, text)), slices.Compare) }
			expectText(t, fmt.Sprintf("%q", sorted(got)), fmt.Sprintf("%q", sorted(text)))
		}
	})
}

func TestConvertSeesAllOfJSONBeforeItWrites(t *testing.T) {
	var text, objects, cells strings.Builder
	for id := range 9000 {
		fmt.Fprintf(&text, `{"id":%d,"v":1}`+"\n", id)
		fmt.Fprintf(&objects, `{"id":%d,"v":1.0,"late":null}`+"\n", id)
		fmt.Fprintf(&cells, "%d,1,\n", id)
	}
	dir := named(t, "in.jsonl", text.String()+`{"late":{"a":[true]},"v":2.5}`)
	for _, input := range []string{dir, dir + "/in.jsonl"} {
		for _, w := range []way{inOrder, {1, 64, 10_000, true, true, true}, {3, 1024, 10_000, false, true, false}} {
			arrange := func(text string) string {
				if w.parallelism == 1 {
					return text
				}
				return strings.Join(slices.Sorted(strings.Lines(text)), "")
			}
			expectText(t, arrange(w.converted(t, input, "parquet", "jsonl")), arrange(objects.String()+`{"id":null,"v":2.5,"late":{"a":[true]}}`+"\n"))
			expectText(t, arrange(w.converted(t, input, "csv")), arrange("id,v,late\n"+cells.String()+`,2.5,"{""a"":[true]}"`+"\n"))
		}
	}
}

func TestConvertKeepsTypesBetweenParquetAndArrow(t *testing.T) {
	type sale struct {
		Price  string    `parquet:",decimal(9,2)"`
		Day    time.Time `parquet:",date"`
		Count  uint8
		Lookup map[int32]*float32
	}
	for _, sales := range [][]sale{nil, {{"1.50", time.Unix(0, 0), 200, map[int32]*float32{7: nil}}}} {
		dir := t.TempDir()
		_, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
			files.Write(values.Slice(env, sales), dir, parquet.Of[sale]())
			return nil
		}, dataflow.WithParallelism(1))
		parts, _ := filepath.Glob(dir + "/part-*")
		if err != nil || len(parts) != 1 {
			t.Fatal(parts, err)
		}
		original, _ := os.ReadFile(parts[0])
		expectText(t, inOrder.converted(t, dir, "arrow", "arrows", "parquet"), string(original))
		expectText(t, inOrder.converted(t, dir, "jsonl"), strings.Repeat(`{"price":1.50,"day":"1970-01-01","count":200,"lookup":{"7":null}}`+"\n", len(sales)))
	}
}

func TestConvertReadsEachFileByItsExtension(t *testing.T) {
	binary := func(format, text string) string {
		return inOrder.converted(t, named(t, "in.jsonl", text), format)
	}
	dir := named(t, "1.tsv", "a\tb\n1\t2\n", "2.ndjson.gz", `{"c":3}`, "3.parquet.gz", binary("parquet", `{"b":4}`),
		"4.feather", binary("arrow", `{"a":5}`), "5.arrows.gz", binary("arrows", `{"d":6}`), "6.csv", "e\n", "7.parquet", binary("parquet", ""), "_SUCCESS", "")
	expectText(t, inOrder.converted(t, dir, "csv"), "a,b,c,d\n1,2,,\n,,3,\n,4,,\n5,,,\n,,,6\n")
	expectError(t, `one file cannot hold rows with the columns`, convert.Define, "--input", dir, "--format", "parquet")
}

func TestConvertCountsAMalformedLineOnce(t *testing.T) {
	dir := named(t, "in.jsonl", "{\"a\":1}\n{\"b\":\n{\"a\":2}\n")
	expectError(t, "in.jsonl: line 2", convert.Define, "--input", dir, "--format", "arrow")
	plainly.expect(t, table{{"1"}, {"2"}}, convert.Define, "--input", dir, "--skip-malformed")
	_, result, err := plainly.try(t, convert.Define, "--input", dir, "--skip-malformed", "--format", "parquet")
	if err != nil || result.Counters["malformed records skipped"] != 1 || result.Read != 2 || result.Written != 2 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestConvertCountsRows(t *testing.T) {
	input := named(t, "1.csv", "a\n1\n2\n3\n", "2.jsonl", `{"a":"4"}`)
	for _, format := range []string{"parquet", "arrow", "csv", "jsonl", "csv"} {
		output := t.TempDir()
		if _, result, err := plainly.try(t, convert.Define, "--input", input, "--format", format, "--output", output); err != nil || result.Read != 4 || result.Written != 4 {
			t.Fatalf("to %s: %+v, %v", format, result, err)
		}
		input = output
	}
}

func TestConvertKeepsTheColumnsOfATableWithNoRows(t *testing.T) {
	dir := named(t, "in.csv", "a,b\n", "in.csv.gz", "a,b\r\n\r\n", "blank.csv", "\n")
	for _, w := range []way{inOrder, {3, 64, 1, true, true, true}} {
		for _, input := range []string{dir, dir + "/in.csv", dir + "/in.csv.gz"} {
			expectText(t, w.converted(t, input, "csv"), "a,b\n")
			expectText(t, w.converted(t, input, "parquet", "arrow", "csv", "csv"), "a,b\n")
		}
	}
	mixed := named(t, "1.csv", "x\n", "2.parquet", inOrder.converted(t, named(t, "in.jsonl", `{"b":4}`), "parquet"), "3.parquet", inOrder.converted(t, dir, "parquet"))
	expectText(t, inOrder.converted(t, mixed, "parquet", "csv"), "b\n4\n")
}

func TestConvertWithANamedFormatSurveysAFolderButNoPipe(t *testing.T) {
	dir, pipe := named(t, "1.txt", "a\nx\n", "2.txt", "b\ny\n"), filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	go func() { _ = os.WriteFile(pipe, []byte("c\nz\n"), 0) }()
	for input, want := range map[string]string{dir: "a,b\nx,\n,y\n", pipe: "c\nz\n"} {
		got, _, err := inOrder.try(t, convert.Define, "--input", input, "--input-format", "csv")
		if expectText(t, got, want); err != nil {
			t.Error(err)
		}
	}
}

func TestConvertRefusals(t *testing.T) {
	dir := named(t, "notes.txt", "a\n1\n", "fake.parquet", "a,b\n1,2\n")
	expectError(t, "--input is required", convert.Define)
	expectError(t, "needs --input-format", convert.Define, "--input", "-")
	expectError(t, "notes.txt: its extension is not", convert.Define, "--input", dir+"/notes.txt")
	expectError(t, "fake.parquet: it is not a Parquet file", convert.Define, "--input", dir+"/fake.parquet")
	expectError(t, "the input is not text", convert.Define, "--input", dir+"/fake.parquet", "--encoding", "latin1")
	expectError(t, `not "lz4"`, convert.Define, "--input", dir, "--format", "parquet", "--codec", "lz4")
	expectError(t, "--codec is for Parquet and Arrow", convert.Define, "--input", dir, "--codec", "zstd")
	expectError(t, "a topic needs --input-format", convert.Define, "--input", "kafka://127.0.0.1:1/in")
	expectError(t, "a topic takes --format csv or jsonl", convert.Define, "--input", dir, "--format", "arrow", "--output", "kafka://127.0.0.1:1/out")
	plainly.expect(t, table{{"1"}}, convert.Define, "--input", dir+"/notes.txt", "--input-format", "csv")
}
