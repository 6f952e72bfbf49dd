//go:build services

package peel

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/services"
	"github.com/sluice-engine/sluice/internal/storage"
	"github.com/sluice-engine/sluice/peel/internal/results"
)

const onYARN = `version: 1
systems:
  hdfs: {kind: hdfs, lifespan: provided, address: "%s"}
  session: {kind: yarn, workers: 2, memory: 1GiB}
data:
  text: {generate: wordcount, rows: 1000, on: hdfs}
experiments:
  here: {workload: count, job: "wordcount --input ${data.text}", check: {}}
  there: {workload: count, system: session, job: "wordcount --input ${data.text}", check: {}}
suites:
  all: {experiments: [here, there], warmups: 0, repetitions: 1}
`

func TestASessionOnYARN(t *testing.T) {
	must(t, services.Load("hdfs", "yarn"))
	home := os.Getenv("HDFS_URI") + "/" + rand.Text()
	c := runBundle(t, fmt.Sprintf(onYARN, home))
	store, folder, err := storage.For(t.Context(), home)
	must(t, err)
	if left, err := store.List(t.Context(), folder); err != nil || len(left) > 0 {
		t.Errorf("HDFS has %v left: %v", left, err)
	}
	run, err := results.Read(filepath.Join(c.Folder, "results/all/there/run-1"))
	must(t, err)
	if run.Workers != 2 || run.Check != "the first output of its workload" {
		t.Errorf("the run on YARN is %+v", run)
	}
	running, all := runProgram(t, c.Sluice, "yarn", "session", "list"), runProgram(t, c.Sluice, "yarn", "session", "list", "--all")
	if strings.Contains(running, "peel-session") || !strings.Contains(all, "peel-session") {
		t.Errorf("the session should have come and gone:\n%s", all)
	}
}
