//go:build services

package clustertest

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/services"
	"github.com/sluice-engine/sluice/internal/storage"
)

var localityRuns = flag.Int("locality-runs", 0, "how many more runs of TestHDFSSplitsAreReadOnTheirHosts to measure, at a wait of zero and the default")

const blockSize, blockCount = 1 << 20, 120

// putBlocks has Hadoop write a file in which each block's second line is a star and the block's number.
func (r remote) putBlocks(copies int) (uri string, blocks []storage.Block) {
	var text strings.Builder
	for block := range blockCount {
		fmt.Fprintf(&text, "%63s\n*%62d\n%s", "", block, strings.Repeat(strings.Repeat("x", 63)+"\n", blockSize/64-2))
	}
	r.write("blocks", text.String())
	name := fmt.Sprint(r.root, "/blocks-", copies)
	r.check(r.store.Create(r.Context(), name+".note", nil)) // which makes the folder
	r.check(services.Hadoop(r.Context(), "org.apache.hadoop.fs.FsShell", fmt.Sprint("-Ddfs.blocksize=", blockSize), fmt.Sprint("-Ddfs.replication=", copies), "-put", r.path("blocks"), name))
	blocks, err := r.store.Blocks(r.Context(), name)
	r.check(err)
	return r.store.URI(name), blocks
}

// localShare reads the file, and returns the share of its blocks that were read on a host of theirs.
func (c *cluster) localShare(uri string, blocks []storage.Block, flags string) float64 {
	c.Helper()
	local, seen := 0, map[int]bool{}
	rows := c.run("sluice run -p 3 --speculation 0 " + flags + " userjob --kind readers --input " + uri)
	for row := range strings.Lines(rows) {
		var block int
		var host string
		_, err := fmt.Sscanf(row, "*%d %s", &block, &host)
		c.check(err)
		if hosts, _ := storage.Holders(blocks, int64(block)*blockSize, blockSize); slices.Contains(hosts, host) {
			local++
		}
		seen[block] = true
	}
	if len(seen) != blockCount || strings.Count(rows, "\n") != blockCount {
		c.Fatalf("not each of %d blocks was read once:\n%s", blockCount, rows)
	}
	return float64(local) / blockCount
}

func TestHDFSSplitsAreReadOnTheirHosts(t *testing.T) {
	r := newRemote(t, "HDFS_URI")
	c := newCluster(r.site, 0, 0, "")
	for _, node := range services.DataNodes {
		c.addTaskManager(c.alone, node.Host, "--slots 1 --rack "+node.Rack)
	}
	c.awaitMembers(len(services.DataNodes))
	// With one copy, chance would put a third of the splits on their host. The wait keeps the clock out of it.
	uri, blocks := r.putBlocks(1)
	share := c.localShare(uri, blocks, "--locality-wait 1h")
	if job := c.job("userjob"); share < 0.95 || job.Locality["NODE_LOCAL"] == 0 || job.LocalBytes != blockCount*blockSize {
		t.Errorf("%.0f%% of the splits were local, with %d bytes, and the tasks were %v", 100*share, job.LocalBytes, job.Locality)
	}
	for copies := 1; copies <= 2 && *localityRuns > 0; copies++ {
		if copies > 1 {
			uri, blocks = r.putBlocks(copies)
		}
		shares, times := map[string][]float64{}, map[string][]time.Duration{}
		waits := []string{"--locality-wait 0", "", "--locality-wait 3s"}
		for range *localityRuns {
			for _, wait := range waits {
				began := time.Now()
				shares[wait] = append(shares[wait], 100*c.localShare(uri, blocks, wait))
				times[wait] = append(times[wait], time.Since(began).Round(10*time.Millisecond))
			}
		}
		for _, wait := range waits {
			slices.Sort(shares[wait])
			slices.Sort(times[wait])
			t.Logf("%d copies, %q: local %.1f %%, in %v", copies, wait, shares[wait], times[wait])
		}
	}
}
