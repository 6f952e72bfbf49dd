package edges_test

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/edges"
	op "github.com/sluice-engine/sluice/operators"
)

func save(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "edges.txt")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, text string, args ...string) ([]edges.Edge, error) {
	flags := flag.NewFlagSet("job", flag.ContinueOnError)
	dialect := edges.Flags(flags)
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	var all *values.Collected[edges.Edge]
	_, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
		all = values.Collect(edges.Read(env, save(t, text), dialect, files.SplitSize(1000)))
		return nil
	}, dataflow.WithParallelism(1))
	if err != nil {
		return nil, err
	}
	return all.Records(), nil
}

func TestEdgeListsAsPeopleHaveThem(t *testing.T) {
	want := []edges.Edge{{0, 1}, {math.MaxInt64, math.MinInt64}, {1<<53 + 1, -7}}
	for i := range int64(300) {
		want = append(want, edges.Edge{Source: i * i * i, Target: i})
	}
	for name, layout := range map[string]struct{ top, row string }{
		"commas":            {"", "%d,%d\n"},
		"header":            {"source,target\r\n", "%d,%d\r\n"},
		"unknown header":    {"follower,followed\n", "%d,%d\n"},
		"named columns":     {"weight;Dst;Src\n", "0,5;%[2]d;%[1]d\n"},
		"SNAP":              {"# Directed graph: links from page to page\n# Nodes: 3 Edges: 3\n# FromNodeId\tToNodeId\n", "%d\t%d\n"},
		"spaces":            {"# each line leads from source to target\n", "%d %d\n"},
		"spaces and header": {"src dst\n", "%d %d\n"},
		"SNAP with spaces":  {"# FromNodeId\tToNodeId\n", "%d %d \n"},
		"aligned":           {"", "%22d %22d\n"},
		"weights":           {"", "%d,%d,0.25\n"},
		"weights, spaces":   {"", "%d %d 0.25 1700000000\n"},
		"comments between":  {"", "%d\t%d\n#a\t\"b\n\n"},
	} {
		text := layout.top
		for _, e := range want {
			text += fmt.Sprintf(layout.row, e.Source, e.Target)
		}
		if got, err := read(t, text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %d edges differ from the %d written: %v", name, len(got), len(want), err)
		}
	}
}

func TestFlagsReachTheFormat(t *testing.T) {
	if got, err := read(t, "0:1\n5:6\n", "--separator", ":", "--header", "yes"); err != nil || !slices.Equal(got, []edges.Edge{{5, 6}}) {
		t.Errorf("got %v and %v", got, err)
	}
}

func TestWhatIsNoEdgeIsRefused(t *testing.T) {
	for text, message := range map[string]string{
		"1,2\n3,9223372036854775808\n": "line 2, column 2 (target)",
		"1 2\n3\n":                     "line 2, column 2 (target)",
		"1,2\n3,4.5\n":                 "has a fraction",
		"ann,bob\nbob,cy\n":            `"ann" is not a number`,
		"1,2\n#N/A,4\n":                "line 2, column 1",
		"1,x\n3,4\n":                   "line 1, column 2",
		"id,a,b\n1,2,3\n":              "no header with the expected names",
		"1 200\t5\n1 2 3\t4\n":         "line 2, column 1",
	} {
		if got, err := read(t, text); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%q: got %v and %v, want an error with %q", text, got, err, message)
		}
	}
}

func generated(t testing.TB, rows int64) string {
	var text strings.Builder
	if err := edges.Generate(&text, rows, 1); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestGenerateHasHubsAnywhere(t *testing.T) {
	const rows, vertices = 36_000, 3000
	all, err := read(t, generated(t, rows))
	if err != nil || len(all) != rows {
		t.Fatalf("%d edges: %v", len(all), err)
	}
	degrees, low := make([]int, vertices), 0
	for _, e := range all {
		degrees[e.Source]++
		if degrees[e.Target]++; e.Source < vertices/2 {
			low++
		}
	}
	if low < rows*4/10 || low > rows*6/10 {
		t.Errorf("%d of %d edges start in the lower half of the ids", low, rows)
	}
	slices.Sort(degrees)
	if median, most := degrees[vertices/2], degrees[vertices-1]; median == 0 || most < 100*median {
		t.Errorf("the median degree is %d and the highest %d", median, most)
	}
}

func BenchmarkRead(b *testing.B) {
	const rows = 3_000_000
	text := generated(b, rows)
	for name, separator := range map[string]string{"commas": ",", "spaces": " "} {
		b.Run(name, func(b *testing.B) {
			path := save(b, strings.ReplaceAll(text, ",", separator))
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := dataflow.Run(b.Context(), func(env *dataflow.Env) error {
					values.Collect(op.Filter(edges.Read(env, path), func(edges.Edge) bool { return false }))
					return nil
				}, dataflow.WithParallelism(1)); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/rows, "ns/row")
		})
	}
}
