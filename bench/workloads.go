package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A workload is one input and the job that each system runs on it.
type workload struct {
	name string

	kind string // of input, as sluice gen names it
	rows int64

	// jobs gives the arguments for each system that takes part; --input and
	// --output are added. $scratch stands for an empty folder made for the run,
	// and $centroids for a file of the input's first rows.
	jobs map[string]string
	jvm  string // the peers' JVM flags, beyond those in their jvm.options

	keyColumns int     // how many leading columns identify an output row
	target     float64 // times faster than the best peer, or 0 for none
}

func (w workload) String() string { return w.name }

const kmeansJob = "kmeans --centroids $centroids --iterations 10"

var workloads = []workload{
	{
		name: "wordcount", kind: "wordcount", rows: 5_450_000,
		jobs: onAllSystems("wordcount"), jvm: "-Xmx1g", keyColumns: 1, target: 3,
	},
	{
		name: "greenbuildings", kind: "greenbuildings", rows: 7_200_000,
		jobs: onAllSystems("greenbuildings"), jvm: "-Xmx1g", keyColumns: 2, target: 7,
	},
	{
		name: "kmeans", kind: "kmeans", rows: 10_000_000,
		jobs: onAllSystems(kmeansJob), jvm: "-Xmx1g", keyColumns: 1, target: 5,
	},
	{
		name: "kmeans-60m", kind: "kmeans", rows: 60_000_000,
		jobs: onAllSystems(kmeansJob), jvm: "-Xmx3g -Xmn340m", keyColumns: 1, target: 5,
	},
	{
		name: "startup", kind: "wordcount", rows: 13,
		jobs: onAllSystems("wordcount"), jvm: "-Xmx1g -XX:TieredStopAtLevel=1", keyColumns: 1, target: 50,
	},
	{
		name: "streaming-heap", kind: "greenbuildings", rows: 7_200_000,
		jobs: streamingOn("heap", "hashmap"), jvm: "-Xmx1g", keyColumns: 2, target: 5,
	},
	{
		name: "streaming-disk", kind: "greenbuildings", rows: 7_200_000,
		jobs: streamingOn("badger", "rocksdb"), jvm: "-Xmx1g", keyColumns: 2, target: 10,
	},
	{
		// No window closes before the input ends, and there is room for few of them.
		name: "streaming-spilled", kind: "greenbuildings", rows: 7_200_000, keyColumns: 2,
		jobs: map[string]string{"sluice": "--mode streaming --state badger --memory 32MiB " + checkpoints + " greenbuildings --max-delay 24h"},
	},
}

const checkpoints = "--checkpoint-dir $scratch --checkpoint-interval 1s"

func streamingOn(sluiceState, flinkState string) map[string]string {
	return map[string]string{
		"sluice": "--mode streaming --state " + sluiceState + " " + checkpoints + " greenbuildings",
		"flink":  "greenbuildings-streaming --state " + flinkState + " " + checkpoints,
	}
}

func onAllSystems(job string) map[string]string {
	jobs := map[string]string{}
	for _, s := range systems {
		jobs[s.String()] = job
	}
	return jobs
}

const (
	centroidCount = 64
	minScaledRows = 1000
)

// prepareInput returns the path of the workload's input, which it generates
// unless an earlier run has.
func (w workload) prepareInput(ctx context.Context, scale float64) (string, error) {
	rows := max(int64(float64(w.rows)*scale), min(w.rows, minScaledRows))
	path := filepath.Join(workDir, "inputs", fmt.Sprintf("%s-%d", w.kind, rows))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if _, err := (sluice{}).build(ctx); err != nil {
		return "", err
	}
	log.Print("generating ", path)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	partial := path + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	_, err := output(ctx, sluiceBinary, "gen", w.kind, "--rows", strconv.FormatInt(rows, 10), "--seed", "1", "--output", partial)
	if err != nil {
		return "", err
	}
	return path, os.Rename(partial, path)
}

// A trial is one run of a workload.
type trial struct {
	workload
	input  string
	dir    string // holds all that the run writes
	warmUp bool
}

func (t trial) run(ctx context.Context, s system) (measurement, *answer, error) {
	scratch, centroids, out := filepath.Join(t.dir, "scratch"), filepath.Join(t.dir, "centroids.csv"), filepath.Join(t.dir, "output")
	temp := filepath.Join(t.dir, "tmp")
	for _, dir := range []string{scratch, temp} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return measurement{}, nil, err
		}
	}
	job := t.jobs[s.String()]
	if strings.Contains(job, "$centroids") {
		if err := copyFirstLines(centroids, t.input, centroidCount); err != nil {
			return measurement{}, nil, err
		}
	}
	job = strings.NewReplacer("$scratch", scratch, "$centroids", centroids).Replace(job)
	command, err := s.command(t, temp, append(strings.Fields(job), "--input", t.input, "--output", out))
	if err != nil {
		return measurement{}, nil, err
	}
	measured, err := measure(ctx, command)
	if err != nil {
		return measurement{}, nil, err
	}
	got, err := readAnswer(out, t.keyColumns)
	return measured, got, err
}

func copyFirstLines(to, from string, count int) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	var text []byte
	lines := bufio.NewScanner(file)
	for ; count > 0 && lines.Scan(); count-- {
		text = append(append(text, lines.Bytes()...), '\n')
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return os.WriteFile(to, text, 0o666)
}
