package parquet_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"log/slog"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	apache "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"go.uber.org/goleak"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
	"github.com/sluice-engine/sluice/connectors/parquet"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write[T any](f format.Output[T], records []T) string {
	var out bytes.Buffer
	w := must(f.Create(&out))
	for batch := range slices.Chunk(records, 1000) {
		must(0, w.Write(batch))
	}
	must(0, w.Close())
	return out.String()
}

func rowsIn(file string) string {
	got := scantest.Read(parquet.Rows(), &scantest.File{Text: file}, 1, false)
	return fmt.Sprint(got.Records, got.Failure)
}

type event struct {
	ID     int64
	Detail struct {
		Kind    int8
		Payload [64]byte
	}
}

func events(n int) []event {
	records, random := make([]event, n), rand.NewChaCha8([32]byte{})
	for i := range records {
		records[i].ID = int64(i)
		must(random.Read(records[i].Detail.Payload[:]))
	}
	return records
}

func TestRowGroupsAreTheSplits(t *testing.T) {
	f := parquet.Of[event](parquet.RowGroupSize(80_000))
	in := &scantest.File{Text: write(f, events(10_000))}
	for size, want := range map[int64]int{1: 10, in.Size() * 3 / 20: 5, in.Size(): 1} {
		parts := must(f.Split(t.Context(), in, size))
		if len(parts) != want || parts[0].Start != 0 || parts[want-1].End != in.Size() {
			t.Errorf("parts of %d bytes are %v, want %d", size, parts, want)
		}
	}
	if served := in.Served.Load(); served > in.Size()/10 {
		t.Errorf("splitting read %d bytes", served)
	}
}

func TestOnlyTheNeededColumnsAreRead(t *testing.T) {
	type narrow struct {
		ID     int
		Detail struct{ Kind int }
	}
	in := &scantest.File{Text: write(parquet.Of[event](), events(10_000))}
	typed, untyped := scantest.Read(parquet.Of[narrow](), in, 1, false), scantest.Read(parquet.Rows(parquet.Columns("id")), in, 1, false)
	if typed.Records[9999].ID != 9999 || untyped.Records[9999].String() != `{"id":9999}` || in.Served.Load() > in.Size()/5 {
		t.Errorf("%d of %d bytes were read", in.Served.Load(), in.Size())
	}
}

// Other engines pass over a row group by its statistics, so wrong ones lose rows.
func TestStatisticsCoverEmptyStrings(t *testing.T) {
	many := make([]string, 60_000) // for several pages
	for i := range many {
		many[i] = fmt.Sprintf("%040d", i)
	}
	for _, texts := range [][]string{{""}, {"b", "", "a"}, slices.Concat([]string{"", "z"}, many), slices.Concat(many, []string{"z", ""}), slices.Concat(make([]string, 300_000), many)} {
		footer := must(file.NewParquetReader(strings.NewReader(write(parquet.Of[string](), texts)))).MetaData()
		bounds := must(must(footer.RowGroup(0).ColumnChunk(0)).Statistics())
		if !bounds.HasMinMax() || string(bounds.EncodeMin()) != "" || string(bounds.EncodeMax()) != slices.Max(texts) {
			t.Errorf("%d strings are said to be from %q to %q", len(texts), bounds.EncodeMin(), bounds.EncodeMax())
		}
	}
}

var required, optional, repeated = apache.Repetitions.Required, apache.Repetitions.Optional, apache.Repetitions.Repeated

func group(name string, repetition apache.Repetition, as schema.ConvertedType, fields ...schema.Node) *schema.GroupNode {
	return must(schema.NewGroupNodeConverted(name, repetition, fields, as, -1))
}

// byLibrary writes a file in which each column has the values 1, 2 and 3 at these levels.
func byLibrary(field schema.Node, defs, reps []int16, options ...apache.WriterProperty) string {
	var out bytes.Buffer
	w := file.NewParquetWriter(&out, group("root", required, schema.ConvertedTypes.None, field), file.WithWriterProps(apache.NewWriterProperties(options...)))
	rows := must(w.AppendBufferedRowGroupChecked())
	for i := range w.NumColumns() {
		must(must(rows.Column(i)).(*file.Int32ColumnChunkWriter).WriteBatch([]int32{1, 2, 3}, defs, reps))
	}
	must(0, w.Close())
	return out.String()
}

func TestOlderListsAndMaps(t *testing.T) {
	is := schema.ConvertedTypes
	number := func(name string, repetition apache.Repetition) schema.Node {
		return schema.NewInt32Node(name, repetition, -1)
	}
	list := func(item schema.Node) schema.Node { return group("v", required, is.List, item) }
	const plain, structs = `[{"v":[1,2]} {"v":[]} {"v":[3]}]`, `[{"v":[{"a":1},{"a":2}]} {"v":[]} {"v":[{"a":3}]}]`
	for _, c := range []struct {
		field schema.Node
		want  string
	}{
		{number("v", repeated), plain},
		{list(number("element", repeated)), plain},
		{list(group("bag", repeated, is.None, number("a", required))), plain},
		{group("v", required, is.Map, group("key_value", repeated, is.None, number("key", required))), plain},
		{group("v", repeated, is.None, number("a", required)), structs},
		{list(group("array", repeated, is.None, number("a", required))), structs},
		{list(group("v_tuple", repeated, is.None, number("a", required))), structs},
		{list(group("e", repeated, is.None, number("a", required), number("b", required))), `[{"v":[{"a":1,"b":1},{"a":2,"b":2}]} {"v":[]} {"v":[{"a":3,"b":3}]}]`},
		{group("v", required, is.MapKeyValue, group("map", repeated, is.None, number("k", required), number("x", required))), `[{"v":{"1":1,"2":2}} {"v":{}} {"v":{"3":3}}]`},
	} {
		if got := rowsIn(byLibrary(c.field, []int16{1, 1, 0, 1}, []int16{0, 1, 0, 0})); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	nested := list(group("array", repeated, is.List, number("array", repeated)))
	if got := rowsIn(byLibrary(nested, []int16{2, 2, 1, 2}, []int16{0, 2, 1, 0})); got != `[{"v":[[1,2],[]]} {"v":[[3]]}]` {
		t.Error(got)
	}
}

func TestAFileBeyondTheLimitsIsRefused(t *testing.T) {
	deep := schema.Node(schema.NewInt32Node("v", required, -1))
	for range 100 {
		deep = group("v", optional, schema.ConvertedTypes.None, deep)
	}
	footer := func(stored string) string {
		return "PAR1" + stored + string(binary.LittleEndian.AppendUint32(nil, uint32(len(stored)))) + "PAR1"
	}
	for file, want := range map[string]string{
		byLibrary(deep, []int16{0}, nil):                   "nested more than 32 deep",
		footer("\x29\x1c\x55\xfe\xff\xff\xff\x0f\x00\x00"): "more than 32768 columns",
		footer("\x29\xfc\xff\xff\xff\x20"):                 "damaged or cut short",
		footer(strings.Repeat("\x1c", 1<<20)):              "nested too deeply",
		"PARE\x00\x00\x00\x00PARE":                         "encrypted",
	} {
		if got := rowsIn(file); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAPagesChecksumIsVerified(t *testing.T) {
	column := schema.NewInt32Node("v", required, -1)
	plain := byLibrary(column, nil, nil, apache.WithDictionaryDefault(false))
	// The library writes no checksum. One takes the place of the page's statistics, which are longer.
	const body = "\x01\x00\x00\x00\x02\x00\x00\x00\x03\x00\x00\x00"
	header := binary.AppendVarint([]byte("PAR1\x15\x00\x15\x18\x15\x18\x15"), int64(int32(crc32.ChecksumIEEE([]byte(body)))))
	summed := string(header) + "\x1c\x15\x06\x15\x00\x15\x06\x15\x06\x00\x00" + body
	summed += plain[len(summed):]
	if got := rowsIn(summed); got != `[{"v":1} {"v":2} {"v":3}]` {
		t.Error(got)
	}
	if got := rowsIn(strings.Replace(summed, body, "\x07"+body[1:], 1)); !strings.Contains(got, `row group 1: column "v": a page does not match its checksum`) {
		t.Error(got)
	}
}

func TestAStreamingSinkRollsAtCheckpointsAndWarnsOnce(t *testing.T) {
	dir, checkpoints := t.TempDir(), t.TempDir()
	var log bytes.Buffer
	parts := func() []string { return must(filepath.Glob(dir + "/part-*.parquet")) }
	// The second run resumes.
	for _, wanted := range []int{20, 24} {
		job := must(dataflow.Start(t.Context(), func(env *dataflow.Env) error {
			files.Write(values.Endless(env, func(i int64) int64 { return i }), dir, parquet.Of[int64](), files.RollAge(time.Hour))
			return nil
		}, dataflow.WithParallelism(2), dataflow.WithMaxRate(20_000), dataflow.WithCheckpoints(checkpoints, 10*time.Millisecond),
			dataflow.WithLogger(slog.New(slog.NewTextHandler(&log, nil)))))
		for deadline := time.Now().Add(time.Minute); len(parts()) < wanted && time.Now().Before(deadline); {
			time.Sleep(5 * time.Millisecond)
		}
		must(0, job.Stop(t.Context(), ""))
		must(job.Wait())
		if warnings := strings.Count(log.String(), "the output files are tiny"); len(parts()) < wanted || wanted == 20 && warnings != 1 {
			t.Fatalf("%d files and %d warnings", len(parts()), warnings)
		}
	}
	var numbers *values.Collected[int64]
	must(dataflow.Run(t.Context(), func(env *dataflow.Env) error {
		numbers = values.Collect(files.Read(env, dir, parquet.Of[int64]()))
		return nil
	}))
	got := slices.Sorted(slices.Values(numbers.Records()))
	if distinct := len(slices.Compact(slices.Clone(got))); len(got) < 24 || distinct != len(got) {
		t.Errorf("%d numbers were committed, %d of them distinct", len(got), distinct)
	}
}

func TestAJobLinksOnlyTheLibraryThatItImports(t *testing.T) {
	for packages, unwanted := range map[string]string{
		".":        "apache/arrow/go/v14",
		"../arrow": "apache/arrow-go/v18",
		"../files ../csv ../jsonl ../row ../internal/columnar ../../operators": "apache/arrow",
	} {
		linked := string(must(exec.Command("go", append([]string{"list", "-deps"}, strings.Fields(packages)...)...).Output()))
		if strings.Contains(linked, unwanted) {
			t.Errorf("%s links %s", packages, unwanted)
		}
	}
}
