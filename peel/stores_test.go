//go:build services

package peel

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/sluice-engine/sluice/internal/services"
	"github.com/sluice-engine/sluice/peel/internal/results"
)

const withStores = `version: 1
hosts:
  pair:
    - {address: 127.0.0.1, ssh: %[1]s, folder: %[2]s/one}
    - {address: 127.0.0.2, ssh: %[1]s, folder: %[2]s/two}
systems:
  hdfs: {kind: hdfs, lifespan: suite, classpath: "%[3]s", hosts: pair, workers: 2, memory: 256MiB}
  kafka: {kind: kafka, lifespan: suite, classpath: "%[4]s", memory: 512MiB, settings: {num.partitions: 2, transaction.state.log.num.partitions: 1}}
data:
  stored: {generate: wordcount, rows: 1000, on: hdfs}
  sent: {generate: wordcount, rows: 1000, on: kafka}
experiments:
  hdfs:
    workload: count
    job: wordcount --input ${data.stored} --output ${output}
    output: hdfs
    check: {command: "${sluice} run convert --input ${output}", expected: counts.csv}
  kafka: {workload: count, job: "wordcount --input ${data.sent}", check: {expected: counts.csv}}
  topic:
    job: wordcount --input ${data.sent} --output ${output}
    output: kafka
    check: {command: "${sluice} run wordcount --input ${output}"}
suites:
  all: {experiments: [hdfs, kafka, topic], warmups: 0, repetitions: 2}
`

func TestItsOwnHDFSAndKafka(t *testing.T) {
	must(t, services.Load("hdfs", "kafka"))
	remote := t.TempDir()
	c := newBundle(t, fmt.Sprintf(withStores, startSSHD(t), remote, os.Getenv("HADOOP_CLASSPATH"), os.Getenv("KAFKA_CLASSPATH")))
	text := filepath.Join(c.Folder, "text")
	runProgram(t, c.Sluice, "gen", "wordcount", "--rows", "1000", "--seed", "1", "--output", text)
	runProgram(t, "sh", "-c", `"$0" run wordcount --input "$1" >"$2"`, c.Sluice, text, filepath.Join(c.Folder, "counts.csv"))
	must(t, Run(t.Context(), c))
	for name, nodes := range map[string]int{"hdfs": 3, "kafka": 1} {
		run, err := results.Read(filepath.Join(c.Folder, "results/all", name, "run-2"))
		if must(t, err); len(run.Nodes) != nodes || run.Versions[name] == "" || run.Check != "counts.csv" {
			t.Errorf("the run on %s is %+v", name, run)
		}
	}
	if left, _ := filepath.Glob(remote + "/*/*"); len(left) > 0 {
		t.Errorf("%q are left", left)
	}
	expectNoProcessWith(t, remote)
	expectNoProcessWith(t, c.Folder)
}
