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
	"github.com/sluice-engine/sluice/peel/internal/results"
)

const onYARN = `version: 1
systems:
  hdfs: {lifespan: provided, address: "%s"}
  input:
    needs: [hdfs]
    lifespan: suite
    start: ${sluice} gen wordcount --rows 1000 --output ${system.hdfs}/words.txt
    stop: "true"
  session: {kind: yarn, workers: 2, memory: 1GiB}
experiments:
  here: {workload: count, needs: [input], job: "wordcount --input ${system.hdfs}/words.txt", check: {}}
  there: {workload: count, needs: [input], system: session, job: "wordcount --input ${system.hdfs}/words.txt", check: {}}
suites:
  all: {experiments: [here, there], warmups: 0, repetitions: 1}
`

func TestASessionOnYARN(t *testing.T) {
	must(t, services.Load("hdfs", "yarn"))
	c := runBundle(t, fmt.Sprintf(onYARN, os.Getenv("HDFS_URI")+"/"+rand.Text()))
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
