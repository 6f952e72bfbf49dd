package files_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

var modes = []dataflow.RunOption{dataflow.WithMode(dataflow.Batch), dataflow.WithMode(dataflow.Streaming)}

func someRows(n int) []row {
	rows := make([]row, n)
	for i := range rows {
		rows[i] = row{fmt.Sprint("r", i%3), i}
	}
	return rows
}

func writeRows(t *testing.T, rows []row, dir string, options ...dataflow.Option) error {
	_, err := runJob(t.Context(), func(env *dataflow.Env) {
		files.Write(values.Slice(env, rows), dir, csv.Of[row](), options...)
	}, dataflow.WithBatchSize(2))
	return err
}

func wantRows(t *testing.T, dir string, want []row) {
	t.Helper()
	got, err := readWith(t, nil, dir, csv.Of[row]())
	slices.SortFunc(got, func(a, b row) int { return a.Count - b.Count })
	wantRecords(t, got, err, want...)
}

func wantTree(t *testing.T, dir string, want tree) {
	t.Helper()
	if got := treeOf(t, dir); !maps.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

// partsOf returns the content of a complete output's part files, by name.
func partsOf(t *testing.T, dir string) (parts []string) {
	t.Helper()
	found := treeOf(t, dir)
	if text, ok := found["_SUCCESS"]; !ok || text != "" {
		t.Fatalf("no empty _SUCCESS in %q", found)
	}
	for _, name := range slices.Sorted(maps.Keys(found))[1:] {
		if !strings.HasPrefix(filepath.Base(name), "part-") {
			t.Fatalf("%s is no part file", name)
		}
		parts = append(parts, found[name])
	}
	return parts
}

func TestWriteReadsBack(t *testing.T) {
	for _, mode := range modes {
		for _, count := range []int{0, 1, 20_000} {
			inFolder(t, nil)
			_, err := runJob(t.Context(), func(env *dataflow.Env) {
				files.Write(values.Slice(env, someRows(count)), "new/out", csv.Of[row](), files.RollAge(time.Hour))
			}, dataflow.WithParallelism(3), dataflow.WithWireEncoding(), mode)
			must(t, err)
			if parts := partsOf(t, "new/out"); count == 0 {
				wantRecords(t, parts, nil, "name,count\n")
			} else if count == 1 {
				wantRecords(t, parts, nil, "name,count\nr0,0\n")
			}
			wantRows(t, "new/out", someRows(count))
		}
	}
}

func TestRollSizeKeepsOrder(t *testing.T) {
	inFolder(t, nil)
	must(t, writeRows(t, someRows(48), "out", files.RollSize(30)))
	if parts := partsOf(t, "out"); len(parts) != 12 || parts[0] != "name,count\nr0,0\nr1,1\nr2,2\nr0,3\n" {
		t.Errorf("got %q", parts)
	}
	got, err := readWith(t, nil, "out", csv.Of[row]())
	wantRecords(t, got, err, someRows(48)...)
}

func TestBuckets(t *testing.T) {
	inFolder(t, nil)
	folders := map[string]string{"r0": "", "r1": "a", "r2": "a/b"}
	must(t, writeRows(t, someRows(6), "out", files.Bucket(func(r row) string { return folders[r.Name] })))
	wantRows(t, "out/part-*", []row{{"r0", 0}, {"r0", 3}})
	wantRows(t, "out/a/b", []row{{"r2", 2}, {"r2", 5}})
	wantRows(t, "out", someRows(6))

	wantError(t, writeRows(t, nil, "out/a"), "--overwrite")
	must(t, writeRows(t, someRows(1), "out", files.Overwrite()))
	wantRecords(t, partsOf(t, "out"), nil, "name,count\nr0,0\n")

	inFolder(t, nil)
	for _, name := range []string{"..", "../x", "a/../../x", "/x", "a//b", ".x", "a/_x", "a\x00"} {
		err := writeRows(t, someRows(6), "new/out", files.RollSize(1), files.Bucket(func(r row) string {
			if r.Count < 4 {
				return "fine/too"
			}
			return name
		}))
		wantError(t, err, fmt.Sprintf("bucket %q", name))
		wantTree(t, ".", tree{})
	}
	wantError(t, writeRows(t, nil, "out", files.Bucket(strings.ToLower)), "func(string) string", "func(files_test.row) string")
	wantError(t, writeRows(t, nil, "-", files.Bucket(func(row) string { return "" })), "not standard output")
}

func TestOverwrite(t *testing.T) {
	others := tree{"notes.txt": "n", "part-list.txt": "l", "sub/part-00000.csv": "s", "empty/": ""}
	inFolder(t, tree{"out/notes.txt": "n", "out/part-list.txt": "l", "out/sub/part-00000.csv": "s"})
	must(t, os.Mkdir("out/empty", 0o777))
	must(t, writeRows(t, someRows(2), "out/nested"))
	must(t, writeRows(t, someRows(3), "out"))
	put(t, "out/part-r-00000", "name,count\nhadoop,1\n")
	before := treeOf(t, "out")
	wantError(t, writeRows(t, someRows(4), "out"), "out already holds output", "--overwrite")
	wantTree(t, "out", before)

	must(t, writeRows(t, someRows(4), "out", files.Overwrite()))
	wantRows(t, "out/part-0*", someRows(4))
	wantRows(t, "out/nested", someRows(2))
	after := treeOf(t, "out")
	for name := range others {
		if text, ok := after[name]; !ok || text != others[name] {
			t.Errorf("%s was touched", name)
		}
	}
}

func failAt(rows dataflow.DataSet[row], count int) dataflow.DataSet[row] {
	return op.TryMap(rows, func(r row) (row, error) {
		if r.Count == count {
			return r, errors.New("the last row is bad")
		}
		return r, nil
	})
}

func TestFailedJobLeavesNothing(t *testing.T) {
	inFolder(t, nil)
	must(t, writeRows(t, someRows(2), "earlier"))
	before := treeOf(t, ".")
	for _, dir := range []string{"new/out", "earlier", "-"} {
		var printed strings.Builder
		_, err := runJob(t.Context(), func(env *dataflow.Env) {
			rows := failAt(values.Slice(env, someRows(30_000)), 29_999)
			files.Write(rows, dir, csv.Of[row](), files.Overwrite(), files.RollSize(70_000))
		}, dataflow.WithParallelism(2), dataflow.WithStdout(&printed))
		wantError(t, err, "the last row is bad")
		wantTree(t, ".", before)
		if printed.Len() > 0 {
			t.Errorf("printed %.50q", printed.String())
		}
	}
}

func TestDestinationsThatAreRefused(t *testing.T) {
	inFolder(t, tree{"out/part-00000": "a\n", "out/_SUCCESS": "", "other/f": "b\n"})
	must(t, errors.Join(os.Symlink("out", "alias"), os.Symlink("../out/part-00000", "other/link")))
	before := treeOf(t, ".")
	const ownInput = "holds the job's own input"
	for _, c := range []struct {
		in   string
		outs []string
		want string
	}{
		{"out", []string{"out"}, ownInput},
		{"out/part-*", []string{"alias/"}, ownInput},
		{"alias", []string{"out"}, ownInput},
		{"other", []string{"out"}, ownInput},
		{"other/link", []string{"out"}, ownInput},
		{".", []string{"out"}, ownInput},
		{"other/f", []string{"out", "./alias"}, "share a folder"},
		{"other/f", []string{"new", "new/."}, "share a folder"},
		{"out", []string{"other/f"}, "output other/f is a file"},
		{"out", []string{"other/f/below"}, "not a directory"},
		{"out", []string{"ftp://host/out"}, "ftp:// is not supported"},
	} {
		_, err := runJob(t.Context(), func(env *dataflow.Env) {
			text := files.Read(env, c.in, lines.Text())
			for _, out := range c.outs {
				files.Write(text, out, lines.Text(), files.Overwrite())
			}
		})
		wantError(t, err, c.want)
		wantTree(t, ".", before)
	}
}

func TestOneOutputInsideAnother(t *testing.T) {
	inFolder(t, nil)
	for count := range 2 {
		_, err := runJob(t.Context(), func(env *dataflow.Env) {
			files.Write(values.Slice(env, someRows(count+1)), "out", csv.Of[row](), files.Overwrite())
			files.Write(values.Slice(env, someRows(count+3)), "out/inner", csv.Of[row](), files.Overwrite())
		})
		must(t, err)
		wantRows(t, "out/part-*", someRows(count+1))
		wantRows(t, "out/inner", someRows(count+3))
	}
}

func printed[T any](t *testing.T, records []T, f format.Output[T], mode dataflow.RunOption) string {
	t.Helper()
	var out strings.Builder
	_, err := runJob(t.Context(), func(env *dataflow.Env) { files.Write(values.Slice(env, records), "", f) },
		dataflow.WithParallelism(3), dataflow.WithBatchSize(7), dataflow.WithStdout(&out), dataflow.WithWireEncoding(), mode)
	must(t, err)
	return out.String()
}

func TestPrintHasOneHeader(t *testing.T) {
	for _, mode := range modes {
		for _, count := range []int{0, 100} {
			var want []string
			for _, r := range someRows(count) {
				want = append(want, fmt.Sprint(r.Name, ",", r.Count))
			}
			slices.Sort(want)
			got := strings.Fields(printed(t, someRows(count), csv.Of[row](), mode))
			slices.Sort(got[1:])
			wantRecords(t, got, nil, append([]string{"name,count"}, want...)...)
		}
		type point struct {
			ID int
			X  []int `csv:"x"`
		}
		got := printed(t, slices.Repeat([]point{{1, []int{2, 3}}}, 30), csv.Of[point](), mode)
		wantRecords(t, []string{got}, nil, "id,x1,x2\n"+strings.Repeat("1,2,3\n", 30))
		got = printed(t, slices.Repeat([]cells{{[]int{2, 3}}}, 30), csv.Of[cells](), mode)
		wantRecords(t, []string{got}, nil, "x1,x2\n"+strings.Repeat("2,3\n", 30))
	}
}

// cells has no column until a record gives it some.
type cells struct {
	X []int `csv:"x"`
}

func TestPrintRefusesTwoHeaders(t *testing.T) {
	_, err := runJob(t.Context(), func(env *dataflow.Env) {
		files.Write(values.Slice(env, []cells{{[]int{1}}, {[]int{1, 2}}}), "-", csv.Of[cells](), dataflow.Parallelism(2))
	}, dataflow.WithBatchSize(1), dataflow.WithStdout(io.Discard))
	wantError(t, err, "one header")
}

func TestPrintSpoolsBeyondMemory(t *testing.T) {
	spools := t.TempDir()
	t.Setenv("TMPDIR", spools)
	records := make([]string, 100)
	for i := range records {
		records[i] = fmt.Sprintf("%03d%*s", i, 150_000, "")
	}
	got := strings.Split(printed(t, records, lines.Text(), modes[0]), "\n")
	wantRecords(t, slices.Sorted(slices.Values(got))[1:], nil, records...)
	wantTree(t, spools, tree{})
}

// bracketed is a format whose files have a footer.
type bracketed struct{ w io.Writer }

func (bracketed) Check() error      { return nil }
func (bracketed) Extension() string { return ".b" }

func (bracketed) Create(w io.Writer) (format.Writer[string], error) {
	return bracketed{w}, bracketed{w}.Write([]string{"["})
}

func (b bracketed) Write(batch []string) error {
	_, err := io.WriteString(b.w, strings.Join(batch, ""))
	return err
}

func (b bracketed) Close() error { return b.Write([]string{"]"}) }

func TestFormatWithAFooter(t *testing.T) {
	records := slices.Repeat([]string{"x"}, 30)
	want := "[" + strings.Repeat("x", 30) + "]"
	for _, mode := range modes {
		inFolder(t, nil)
		_, err := runJob(t.Context(), func(env *dataflow.Env) {
			files.Write(values.Slice(env, records), "out", bracketed{}, files.RollAge(time.Hour))
		}, mode)
		wantRecords(t, append(partsOf(t, "out"), printed(t, records, bracketed{}, mode)), err, want, want)
	}
}
