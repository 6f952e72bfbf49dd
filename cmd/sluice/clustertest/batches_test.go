package clustertest

import (
	"slices"
	"strings"
	"testing"
)

// One subtask prints a file with a footer, so the batches of the others must reach it.
func TestArrowBatchesCrossBetweenWorkers(t *testing.T) {
	c := newCluster(newSite(t), 3, 1, "")
	c.run("sluice gen convert --rows 50000 --output in.csv")
	want := slices.Sorted(strings.Lines(c.read(c.glob("in.csv")[0])))
	for _, mode := range []string{"batch", "streaming"} {
		c.write("all.parquet", c.run("sluice run -p 3 --name "+mode+" --mode "+mode+" convert --input in.csv --split-size 64KiB --format parquet"))
		if got := slices.Sorted(strings.Lines(c.alone.run("sluice run convert --input all.parquet"))); !slices.Equal(got, want) {
			t.Errorf("in %s mode, %d lines came back of %d, or other ones", mode, len(got), len(want))
		}
		if c.job(mode).RemoteBytes == 0 {
			t.Errorf("in %s mode, nothing was read from another worker", mode)
		}
	}
}
