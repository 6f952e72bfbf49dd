package tracking

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/dataflow"
)

func rowsOf(t *testing.T, policy string, args ...string) []string {
	flags, printed := flag.NewFlagSet("", flag.PanicOnError), new(strings.Builder)
	build := Define(flags)
	_ = flags.Parse(args)
	if _, err := dataflow.Run(t.Context(), build, dataflow.WithStdout(printed), dataflow.WithScheduler(policy), dataflow.WithParallelism(3)); err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(printed.String()), "\n")[1:]
}

func TestOneCameraKeepsEachObjectsTrack(t *testing.T) {
	rows := rowsOf(t, "lpt", "--cameras", "1", "--frames", "120")
	for frame := range 120 {
		var want []string
		for lane, at := range street(1, 1, frame) {
			want = append(want, fmt.Sprintf("1.%d@%d:%d", lane+1, at.X, at.Y))
		}
		if row := fmt.Sprintf("%d,10,10,%s", frame, strings.Join(want, " ")); rows[frame] != row {
			t.Fatalf("got %s, want %s", rows[frame], row)
		}
	}
}

func TestThreeCamerasSeeEachObjectOnceUnderEveryPolicy(t *testing.T) {
	rows, twice := rowsOf(t, "fifo", "--frames", "60"), 0
	for frame, row := range rows {
		var number, detections, objects int
		if _, err := fmt.Sscanf(row, "%d,%d,%d,", &number, &detections, &objects); err != nil || number != frame || objects != lanes {
			t.Fatalf("frame %d is %s", frame, row)
		}
		twice += detections - objects
	}
	if len(rows) != 60 || twice == 0 {
		t.Errorf("there are %d rows, with %d objects seen twice", len(rows), twice)
	}
	for _, policy := range []string{"lns", "lnsnl", "spt", "lpt", "critical-path"} {
		if got := rowsOf(t, policy, "--frames", "60"); fmt.Sprint(got) != fmt.Sprint(rows) {
			t.Errorf("%s gives other rows", policy)
		}
	}
}
