package sizing

import (
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/control"
)

const (
	exampleJob      = "--tasks 100000 --task-time 1s --task-memory 1GB --overhead 30s --overhead-memory 1GB "
	exampleInstance = "--cores 2 --memory 17GB "
)

// runCommand splits args at blanks, and adds paths as they are.
func runCommand(args string, paths ...string) (string, error) {
	flags := flag.NewFlagSet("size", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	run := Define(flags)
	if err := flags.Parse(append(strings.Fields(args), paths...)); err != nil {
		return "", control.Misuse{Err: err}
	}
	var out strings.Builder
	err := run(&out)
	return out.String(), err
}

func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func expectError(t *testing.T, err error, misuse bool, parts ...string) {
	t.Helper()
	if err == nil || control.IsMisuse(err) != misuse {
		t.Errorf("got %#v, want an error with %q whose being a misuse is %v", err, parts, misuse)
		return
	}
	expectText(t, err.Error(), parts...)
}

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "types.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheBestCluster(t *testing.T) {
	for args, want := range map[string]string{
		"--deadline 1h": "2-core 15 2 of 2 56m3s 1h 15.00",
		// 10 would do, but for two hours each.
		"--deadline 90m":             "2-core 15 2 of 2 56m3s 1h 15.00",
		"--deadline 2h --billing 0":  "2-core 7 2 of 2 1h59m33s 1h59m33s 13.95",
		"--deadline 1h --memory 2GB": "2-core 29 1 of 2",
		"--budget 3 --price 0.1":     "2-core 30 2 of 2 28m17s 1h 3.00",
	} {
		out, err := runCommand(exampleJob + exampleInstance + args)
		if err != nil {
			t.Errorf("%s: %v", args, err)
		}
		expectText(t, out, want)
	}
}

func TestTypesComeBestFirst(t *testing.T) {
	path := writeFile(t, "name,cores,memory,price\ntiny,1,1GB,0.02\ncompute,16,8GiB,0.60\nsmall,2,17GB,0.10\nlarge,16,64GiB,0.70\n")
	out, err := runCommand(exampleJob+"--deadline 1h --budget 5 --instances", path)
	const want = `Cheapest within 1h:
  TYPE     INSTANCES  USABLE CORES  TIME    BILLED  COST
  large    2          16 of 16      52m35s  1h      1.40
  small    15         2 of 2        56m3s   1h      1.50
  compute  5          7 of 16       48m7s   1h      3.00
  tiny will not do: it has 1 GB of memory, and the overhead and one task need 2 GB.

Fastest for at most 5.00:
  TYPE     INSTANCES  USABLE CORES  TIME    BILLED  COST
  large    7          16 of 16      15m23s  1h      4.90
  small    50         2 of 2        17m10s  1h      5.00
  compute  8          7 of 16       30m16s  1h      4.80
  tiny will not do: it has 1 GB of memory, and the overhead and one task need 2 GB.
`
	if out != want || err != nil {
		t.Errorf("got %v and\n%s", err, out)
	}
}

func TestJSON(t *testing.T) {
	out, err := runCommand(exampleJob + exampleInstance + "--deadline 1h --json")
	if err != nil || !json.Valid([]byte(out)) {
		t.Fatal(out, err)
	}
	expectText(t, out, `"work_seconds": 100000`, `"cheapest": [`, `"memory": 17000000000`, `"instances": 15`, `"billed_seconds": 3600, "cost": 15`)
}

func TestATypeThatCannotDoItSaysWhy(t *testing.T) {
	for args, want := range map[string][]string{
		"--deadline 30s":                    {"the overhead of 30s leaves no time"},
		"--deadline 30.5s":                  {"the overhead and one task take 31s"},
		"--deadline 1h --max-instances 14":  {"it takes 1h0m1s with --max-instances 14"},
		"--deadline 1h --memory 1.5GB":      {"it has 1.5 GB of memory"},
		"--budget 13":                       {"its cheapest cluster costs 14.00"},
		"--budget 14 --deadline 1h":         {"meeting the deadline costs 15.00", "takes 1h59m33s, which misses the deadline"},
		"--deadline 1h --task-time 999999h": {"take 114 years"},
	} {
		out, err := runCommand(exampleJob + exampleInstance + args)
		expectError(t, err, false, "no instance type")
		expectText(t, out, want...)
	}
}

func TestWrongUsage(t *testing.T) {
	const good = exampleJob + exampleInstance + "--deadline 1h "
	for args, want := range map[string]string{
		exampleJob + exampleInstance:           "--deadline, --budget or both",
		exampleJob + "--deadline 1h":           "--instances",
		exampleJob + "--deadline 1h --cores 2": "--memory",
		"--tasks 5 --cores 2 --budget 1":       "--task-time",
		good + "--instances types.csv":         "either",
		good + "--experiment kmeans":           "needs --results",
		good + "--tasks 0":                     "above 0",
		good + "--task-time 1":                 "as in 250ms",
		good + "--overhead -1s":                "expected a time",
		good + "--billing -1s":                 "negative",
		good + "--budget NaN":                  "amount",
		good + "--budget 1,500":                "amount",
		good + "--price Inf":                   "amount",
		good + "--memory 16":                   "with its unit",
		good + "--task-memory 9EB":             "expected a size",
		good + "--max-instances 0":             "from 1 to",
	} {
		_, err := runCommand(args)
		expectError(t, err, true, want)
	}
}
