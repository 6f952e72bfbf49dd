package arrow_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"

	apache "github.com/apache/arrow/go/v14/arrow"
	"github.com/apache/arrow/go/v14/arrow/array"
	"github.com/apache/arrow/go/v14/arrow/ipc"
	"github.com/apache/arrow/go/v14/arrow/memory"
	"go.uber.org/goleak"

	"github.com/sluice-engine/sluice/connectors/arrow"
	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
	"github.com/sluice-engine/sluice/connectors/row"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func recordOf(rows string, fields ...apache.Field) apache.Record {
	record, _, err := array.RecordFromJSON(memory.NewGoAllocator(), apache.NewSchema(fields, nil), strings.NewReader(rows))
	return must(record, err)
}

func field(name string, t apache.DataType) apache.Field {
	return apache.Field{Name: name, Type: t, Nullable: true}
}

func write(f arrow.Format[arrow.Batch], records ...apache.Record) (string, error) {
	var file bytes.Buffer
	w := must(f.Create(&file))
	for _, record := range records {
		if err := w.Write([]arrow.Batch{arrow.NewBatch(record)}); err != nil {
			return "", err
		}
	}
	err := w.Close()
	return file.String(), err
}

func rowsIn(file string) string {
	got := scantest.Read(arrow.Rows(), &scantest.File{Text: file}, 1, true)
	return fmt.Sprint(got.Records, got.Failure)
}

var (
	text       = apache.BinaryTypes.String
	number     = apache.PrimitiveTypes.Int16
	dictionary = &apache.DictionaryType{IndexType: apache.PrimitiveTypes.Int8, ValueType: text}
)

func TestSlicesOfBatchesKeepTheirRows(t *testing.T) {
	var rows []string
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 40 {
		cells := []string{`"b":true`, fmt.Sprintf(`"s":"%d"`, i*i), fmt.Sprintf(`"d":"%d"`, i%3), fmt.Sprintf(`"f":[%d,null]`, i),
			fmt.Sprintf(`"l":[{"s":"%d"},null,{"m":[{"key":"k%[1]d","value":%[1]d}]}]`, i), fmt.Sprintf(`"m":[{"key":"k","value":%d}]`, i), fmt.Sprintf(`"w":["%d"]`, i)}
		random.Shuffle(len(cells), func(i, j int) { cells[i], cells[j] = cells[j], cells[i] })
		rows = append(rows, "{"+strings.Join(cells[:5], ",")+"}")
	}
	lookup := field("m", apache.MapOf(text, number))
	record := recordOf("["+strings.Join(rows, ",")+"]", field("b", apache.FixedWidthTypes.Boolean), field("s", text), field("d", dictionary), lookup,
		field("f", apache.FixedSizeListOf(2, number)), field("l", apache.ListOf(apache.StructOf(field("s", text), lookup))), field("w", apache.LargeListOf(apache.BinaryTypes.LargeString)))
	all := must(arrow.Unpack[row.Row](arrow.NewBatch(record)))
	for range 100 {
		from := random.IntN(len(all))
		to := from + random.IntN(len(all)-from+1)
		slice, want := record.NewSlice(int64(from), int64(to)), fmt.Sprint(all[from:to])
		var back arrow.Batch
		if err := back.UnmarshalBinary(must(arrow.NewBatch(slice).MarshalBinary())); err != nil || !back.Record().Schema().Equal(record.Schema()) {
			t.Fatal(err, back.Record().Schema())
		}
		for _, got := range []string{
			fmt.Sprint(must(arrow.Unpack[row.Row](arrow.NewBatch(slice)))), fmt.Sprint(must(arrow.Unpack[row.Row](back))), rowsIn(must(write(arrow.Batches(), slice))),
		} {
			if got != want {
				t.Fatalf("rows %d to %d are\n%s\nwant\n%s", from, to, got, want)
			}
		}
	}
}

func TestABatchOutlivesEveryRelease(t *testing.T) {
	record := recordOf(`[{"n":1}]`, field("n", number))
	batch := arrow.NewBatch(record)
	record.Release()
	batch.Record().Release()
	var zero arrow.Batch
	if err := zero.UnmarshalBinary(must(zero.MarshalBinary())); err != nil || zero.Record().NumCols() != 0 || batch.Record().Column(0).ValueStr(0) != "1" {
		t.Error(err, zero.Record(), batch.Record())
	}
}

func TestBatchesGoThroughExchanges(t *testing.T) {
	type reading struct {
		ID     int64
		Sensor string
	}
	const batches, rows = 64, 10_000
	for name, options := range map[string][]dataflow.RunOption{
		"as they are": nil,
		"encoded":     {dataflow.WithWireEncoding()},
		"streaming":   {dataflow.WithWireEncoding(), dataflow.WithMode(dataflow.Streaming)},
		"spilled":     {dataflow.WithMemory(16 << 20), dataflow.WithSpillDir(t.TempDir())},
	} {
		t.Run(name, func(t *testing.T) {
			var sums *values.Collected[int64]
			result, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
				made := values.Generate(env, batches, func(i int64) arrow.Batch {
					readings := make([]reading, rows)
					for j := range readings {
						readings[j] = reading{i*rows + int64(j), "a sensor on the roof"}
					}
					return must(arrow.Pack(readings))
				})
				first := func(b arrow.Batch) int64 { return b.Record().Column(0).(*array.Int64).Value(0) }
				moved := op.Union(op.Rebalance(made), op.Sort(made, op.Descending(first)))
				sums = values.Collect(op.Map(moved, func(b arrow.Batch) (sum int64) {
					for _, r := range must(arrow.Unpack[reading](b)) {
						sum += r.ID + int64(len(r.Sensor))
					}
					return sum
				}))
				return nil
			}, append(options, dataflow.WithParallelism(2), dataflow.WithLogger(slog.New(slog.DiscardHandler)))...)
			if err != nil {
				t.Fatal(err)
			}
			var total int64
			for _, sum := range sums.Records() {
				total += sum
			}
			if n := int64(batches * rows); total != n*(n-1)+2*20*n || name == "spilled" && result.Spilled == 0 {
				t.Errorf("the total is %d, and %d bytes were spilled", total, result.Spilled)
			}
		})
	}
}

func TestALargeBatchIsReadAsSeveral(t *testing.T) {
	file := must(write(arrow.Batches(), must(arrow.Pack(make([]int64, 1_200_000))).Record()))
	var sizes []int64
	var total int64
	for _, b := range scantest.Read(arrow.Batches(), &scantest.File{Text: file}, 1, true).Records {
		sizes, total = append(sizes, b.Record().NumRows()), total+b.Record().NumRows()
	}
	if len(sizes) != 3 || total != 1_200_000 {
		t.Errorf("got batches of %v rows", sizes)
	}
}

func TestAFileIsSplitBetweenItsBatches(t *testing.T) {
	one, two := recordOf(`[{"d":"a"},{"d":null}]`, field("d", dictionary)), recordOf(`[{"d":"b"}]`, field("d", dictionary))
	file := must(write(arrow.Batches(), one, two, one))
	if parts := must(arrow.Rows().Split(t.Context(), &scantest.File{Text: file}, 1)); len(parts) != 3 {
		t.Errorf("got %d parts", len(parts))
	}
	if got := rowsIn(file); got != `[{"d":"a"} {"d":null} {"d":"b"} {"d":"a"} {"d":null}]` {
		t.Error(got)
	}
}

func TestAStreamIsReadAsItArrives(t *testing.T) {
	var arrived bytes.Buffer
	if err := must(arrow.Of[int](arrow.Stream()).Create(&arrived)).Write([]int{1, 2}); err != nil {
		t.Fatal(err)
	}
	got := scantest.Read(arrow.Of[int](), &scantest.Pipe{Arrived: arrived.String()}, 0, false)
	if fmt.Sprint(got.Records) != "[1 2]" || got.Failure != scantest.ErrWouldWait.Error() {
		t.Errorf("%+v", got)
	}
}

// streamOf is written by the library alone.
func streamOf(records ...apache.Record) string {
	var stream bytes.Buffer
	w := ipc.NewWriter(&stream, ipc.WithSchema(records[0].Schema()))
	for _, record := range records {
		must(0, w.Write(record))
	}
	must(0, w.Close())
	return stream.String()
}

func TestWhatIsRefused(t *testing.T) {
	deep := number
	for range 40 {
		deep = apache.ListOf(deep)
	}
	odd := streamOf(recordOf(`[{"n":1}]`, field("n", number), field("gap", apache.FixedWidthTypes.MonthInterval)))
	required, absent := recordOf(`[{"n":1}]`, apache.Field{Name: "n", Type: number}), recordOf(`[{}]`, field("n", number))
	failure := func(_ string, err error) string { return fmt.Sprint(err) }
	for want, got := range map[string]string{
		"nested more than 32 deep": rowsIn(streamOf(recordOf(`[]`, field("deep", deep)))),
		`column "gap" has the type month_interval, which is not supported`: rowsIn(odd),
		"[{1}]":                        fmt.Sprint(scantest.Read(arrow.Of[struct{ N int }](), &scantest.File{Text: odd}, 1, false).Records),
		`"n" as both int16 and string`: failure(write(arrow.Batches(), required, recordOf(`[{}]`, field("n", text)))),
		`column "n" has a null`:        failure(write(arrow.Batches(), required, absent)),
		`[{"n":null} {"n":1}]`:         rowsIn(must(write(arrow.Batches(), absent, required))),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func ExamplePack() {
	type reading struct {
		Sensor string
		Value  float64
	}
	batch, err := arrow.Pack([]reading{{"roof", 21.5}, {"cellar", 9}})
	if err != nil {
		panic(err)
	}
	fmt.Println(batch.Record().ColumnName(1), batch.Record().Column(1).(*array.Float64).Float64Values())
	// Output: value [21.5 9]
}
