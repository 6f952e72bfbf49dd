package files_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/jsonl"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// wantSetAside expects each of want to be a record's place, after the file's name, and its data.
func wantSetAside[T any](t *testing.T, f format.Input[T], text string, good int, want ...string) {
	t.Helper()
	inFolder(t, tree{"f": text, "f.zst": zstdFrame(text)})
	for _, name := range []string{"f", "f.zst"} {
		for _, mode := range modes {
			var records *values.Collected[T]
			var bad *values.Collected[dataflow.Malformed]
			result, err := runJob(t.Context(), func(env *dataflow.Env) {
				side := op.NewSideOutput[dataflow.Malformed]()
				read := files.Read(env, name, f, op.DroppedTo(side), files.SplitSize(7))
				records, bad = values.Collect(read), values.Collect(op.Side(read, side))
			}, mode, dataflow.WithParallelism(2), dataflow.WithWireEncoding())
			must(t, err)
			var got []string
			for _, m := range bad.Records() {
				if got = append(got, fmt.Sprintf("%s %s", strings.TrimPrefix(m.Where, name+": "), m.Data)); m.Reason == "" {
					t.Errorf("%+v has no reason", m)
				}
			}
			slices.Sort(got)
			wantRecords(t, got, nil, want...)
			if counted := result.Counters["malformed records skipped"]; int(counted) != len(want) || len(records.Records()) != good {
				t.Errorf("counted %d, beside the records %v", counted, records.Records())
			}
		}
	}
}

func TestMalformedRecordsGoToASideOutput(t *testing.T) {
	wantSetAside(t, lines.Text(), "a\r\nb\xff\r\nc", 2, "line 2, column 2 b\xff")
	wantSetAside(t, jsonl.Of[row](), "\uFEFF{\"count\":\"x\"}\r\n{}\r\n{\"na", 1, `line 1, column 10 (count) {"count":"x"}`, `line 3, column 5 {"na`)
	wantSetAside(t, csv.Of[row](), "name,count\r\na,1\r\n\"b\r\nb\",x\r\nc\r\n\"d,4\r\ne,5\r\nTotal,6\r\n", 2,
		"line 3, column 2 (count) \"b\r\nb\",x", "line 5, column 2 (count) c", `line 6, column 1 (name) "d,4`, "line 8, column 1 (name) Total,6")
	wantSetAside(t, csv.Rows(), "a,b\n1,2\n3\n\xff,4\n5,6", 2, "line 3, column 2 (b) 3", "line 4, column 1 (a) \xff,4")
	wantSetAside(t, csv.Numbers(), "1,2\n3,x\n", 1, "line 2, column 2 3,x")
}

// With event time, a source may read the start of a split again after a restart.
func TestSideOutputIsExactlyOnceAcrossRestarts(t *testing.T) {
	content, good, want := tree{}, []row(nil), []string(nil)
	for file := range 6 {
		name := fmt.Sprint("in/", file)
		for i := range 18 {
			if n := file*100 + i; i%3 == file%3 {
				content[name] += fmt.Sprintf("bad%d\n", n)
				want = append(want, fmt.Sprint("bad", n))
			} else if content[name] += fmt.Sprintf("{\"count\":%d}\n", n); i > 0 {
				good = append(good, row{Count: n})
			}
		}
	}
	inFolder(t, content)
	synctest.Test(t, func(t *testing.T) {
		for runs := 1; ; runs++ {
			err := runFor(t, 2500*time.Millisecond, func(env *dataflow.Env) {
				side := op.NewSideOutput[dataflow.Malformed]()
				read := files.Read(env, "in", jsonl.Of[row](), op.DroppedTo(side))
				kept := op.Filter(read, func(r row) bool { return r.Count%100 > 0 })
				files.Write(op.EventTime(kept, func(r row) time.Time { return time.Unix(int64(r.Count), 0) }, 0), "out", csv.Of[row]())
				files.Write(op.Map(op.Side(read, side), func(m dataflow.Malformed) string { return string(m.Data) }), "bad", lines.Text())
			}, dataflow.WithMaxRate(10))
			if err == nil && runs > 2 {
				break
			}
			wantCancelled(t, err)
		}
		wantRows(t, "out", good)
		got, err := readLines(t, "bad")
		wantRecords(t, slices.Sorted(slices.Values(got)), err, slices.Sorted(slices.Values(want))...)
	})
}
