package docs_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v14/arrow/array"
	"github.com/apache/arrow/go/v14/arrow/math"

	"github.com/sluice-engine/sluice/connectors/arrow"
	"github.com/sluice-engine/sluice/connectors/binary"
	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/jsonl"
	"github.com/sluice-engine/sluice/connectors/parquet"
	"github.com/sluice-engine/sluice/connectors/row"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
	"github.com/sluice-engine/sluice/workflow"
)

// among starts a test in a folder with some files, given as names and contents.
func among(t *testing.T, pairs ...string) {
	t.Chdir(t.TempDir())
	for ; len(pairs) > 0; pairs = pairs[2:] {
		if err := errors.Join(os.MkdirAll(filepath.Dir(pairs[0]), 0o700), os.WriteFile(pairs[0], []byte(pairs[1]), 0o700)); err != nil {
			t.Fatal(err)
		}
	}
}

func run(t *testing.T, define func(*dataflow.Env)) {
	t.Helper()
	if _, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error { define(env); return nil }, dataflow.WithLabels("gpu")); err != nil {
		t.Fatal(err)
	}
}

func expectIn(t *testing.T, folder, want string) {
	t.Helper()
	if got := fmt.Sprint(contentsOf(t, folder+"/part-*")); !strings.Contains(got, want) {
		t.Errorf("%s has %s, and not %s", folder, got, want)
	}
}

func TestCSV(t *testing.T) {
	type Reading struct {
		Sensor string    `csv:",required,nfc"`
		At     time.Time `csv:"timestamp|time"`
		Value  float64   `csv:",finite"`
	}
	const table = "sensor,time,value\na,2025-01-01T09:00:00Z,1.5\n"
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, table)
	w.Close()
	among(t, "logs/2025/a.csv.gz", packed.String(), "in", table+"b,2025-01-01T09:00:00Z,many\n")
	os.Args, flag.CommandLine = os.Args[:1], flag.NewFlagSet("job", flag.PanicOnError)
	_ = flag.CommandLine.Parse(nil)
	defer func(own *flag.FlagSet) { flag.CommandLine = own }(testFlags)

	fileFlags := files.Flags(flag.CommandLine) // --encoding, --overwrite and the others below
	dataflow.Main(func(env *dataflow.Env) error {
		readings := files.Read(env, "logs/**/*.csv.gz", csv.Of[Reading](), fileFlags)
		files.Write(readings, "out", csv.Of[Reading](), fileFlags)
		return nil
	})
	expectIn(t, "out", "a,2025-01-01T09:00:00Z,1.5")
	run(t, func(env *dataflow.Env) {
		rejected := op.NewSideOutput[dataflow.Malformed]()
		readings := files.Read(env, "in", csv.Of[Reading](), op.DroppedTo(rejected))
		files.Write(op.Side(readings, rejected), "rejected", jsonl.Of[dataflow.Malformed]())
		values.Discard(readings)
	})
	expectIn(t, "rejected", "many")
}

var testFlags = flag.CommandLine

func TestJSONLinesAndBinary(t *testing.T) {
	among(t, "orders.jsonl", `{"id": 1, "status": "open"}`, "in.jsonl", `{"sensor": "a", "at": "2025-01-01T09:00:00Z", "value": 2}`, "in.bin", strings.Repeat("x", 100))
	run(t, func(env *dataflow.Env) {
		orders := files.Read(env, "orders.jsonl", jsonl.Rows())
		open := op.Filter(orders, func(r row.Row) bool { return r.Get("status").String() == "open" })
		files.Write(open, "out", csv.Rows())
	})
	expectIn(t, "out", "1,open")
	expect(t, "a", func(env *dataflow.Env) dataflow.DataSet[string] {
		type Reading struct {
			Sensor string    `json:"sensor"`
			At     time.Time `json:"at"`
			Value  float64   `json:"value"`
		}
		readings := files.Read(env, "in.jsonl", jsonl.Of[Reading](jsonl.Require("sensor", "at", "value")))
		return op.Map(readings, func(r Reading) string { return r.Sensor })
	})
	expect(t, "xxxxxxxxxx", func(env *dataflow.Env) dataflow.DataSet[string] {
		type Record struct {
			Key  [10]byte
			Rest [90]byte
		}
		records := files.Read(env, "in.bin", binary.Of[Record]())
		return op.Map(records, func(r Record) string { return string(r.Key[:]) })
	})
}

func TestParquet(t *testing.T) {
	type Sale struct {
		At    time.Time
		Cents int64   `parquet:"price,decimal(12,2)"`
		Buyer *string // may be null
		Items []struct {
			SKU   string
			Count int32
		}
	}
	among(t)
	isLarge := func(s Sale) bool { return s.Cents > 100 }
	run(t, func(env *dataflow.Env) {
		files.Write(values.Slice(env, []Sale{{At: noon, Cents: 5}, {At: noon, Cents: 500}}), "sales", parquet.Of[Sale]())
	})
	run(t, func(env *dataflow.Env) {
		sales := files.Read(env, "sales", parquet.Of[Sale]())
		files.Write(op.Filter(sales, isLarge), "large", parquet.Of[Sale]())
	})
	expect(t, "500", func(env *dataflow.Env) dataflow.DataSet[int64] {
		return op.Map(files.Read(env, "large", parquet.Of[Sale]()), func(s Sale) int64 { return s.Cents })
	})
}

func TestArrowBatches(t *testing.T) {
	type weighed struct{ Weight float64 }
	among(t)
	run(t, func(env *dataflow.Env) {
		files.Write(values.Slice(env, []weighed{{1.5}, {2}}, dataflow.Parallelism(1)), "sales", parquet.Of[weighed]())
	})
	expect(t, "3.5", func(env *dataflow.Env) dataflow.DataSet[float64] {
		batches := files.Read(env, "sales", parquet.Of[arrow.Batch](parquet.Columns("weight")))
		sums := op.Map(batches, func(b arrow.Batch) float64 {
			return math.Float64.Sum(b.Record().Column(0).(*array.Float64)) // Arrow's package math
		})
		return sums
	})
}

// items is a source of numbers, one of which is none, and its own reader.
type items struct{ next int }

func (items) Splits(*dataflow.Coordinator) ([]dataflow.Split[int], error) {
	return []dataflow.Split[int]{{ID: "all"}}, nil
}

func (items) Open(_ *dataflow.Subtask, at int) (dataflow.Reader[int, int], error) {
	return &items{at}, nil
}
func (r items) Position() int { return r.next }
func (items) Close() error    { return nil }

func (r *items) Read(into []int) (n int, err error) {
	for _, item := range bytes.Fields([]byte("1 two 3"))[r.next:] {
		r.next++
		if into[n], err = strconv.Atoi(string(item)); err != nil {
			return n, dataflow.Reject(err, func() dataflow.Malformed {
				return dataflow.Malformed{Where: fmt.Sprint("item ", r.next), Reason: err.Error(), Data: bytes.Clone(item)}
			})
		}
		n++
	}
	return n, io.EOF
}

func TestASourceOfYourOwn(t *testing.T) {
	expect(t, "1 3", func(env *dataflow.Env) dataflow.DataSet[int] {
		return dataflow.Read(env, items{}, dataflow.SkipMalformed())
	})
}

func TestAWorkflow(t *testing.T) {
	among(t, "subjects/one/scan", "", "bin/align", "#!/bin/sh\nprintf aligned")
	programs, _ := filepath.Abs("bin")
	t.Setenv("PATH", programs)
	run(t, func(env *dataflow.Env) {
		subjects := workflow.Paths(env, "subjects")
		aligned := workflow.Command(subjects, func(path string) workflow.Call {
			return workflow.Call{Args: []string{"align", path}}
		}, dataflow.Name("align"), dataflow.On("gpu"), workflow.Timeout(time.Hour), workflow.Retries(2))
		files.Write(workflow.Results(aligned), "report", csv.Of[workflow.Output[string]]())
	})
	expectIn(t, "report", "one,aligned,")
}
