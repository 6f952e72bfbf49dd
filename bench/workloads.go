package main

import "github.com/sluice-engine/sluice/bench/internal/checkout"

// A workload is one input and the job that each system runs on it.
type workload struct {
	name string

	kind string // of input, as sluice gen names it
	rows int64
	// warmUpRows, if not 0, gives the warm-up a smaller input of its own.
	warmUpRows int64
	// generates is for a job that makes its own rows, and is told how many in place of an input.
	generates bool

	// jobs gives the arguments for each system that takes part; --input and
	// --output are added. $scratch stands for an empty folder made for the run,
	// and $centroids for a file of the input's first rows. A job that names files
	// in the folder $input gives its own --input.
	jobs map[string]string
	jvm  map[string]string // each peer's JVM flags, beyond those in its jvm.options

	inKafka    bool    // the input is loaded into a topic, and the output must be a copy of it
	sorted     bool    // the output is the sort's records, and not CSV
	keyColumns int     // how many leading columns identify a row of CSV
	target     float64 // times faster than the best peer, or 0 for none
}

func (w workload) String() string { return w.name }

const kmeansJob = "kmeans --centroids $centroids --iterations 10"

var workloads = []workload{
	{
		name: "wordcount", kind: "wordcount", rows: checkout.WordCountRows,
		jobs: folding("wordcount"), jvm: on(foldingPeers, "-Xmx1g"), keyColumns: 1, target: 3,
	},
	{
		name: "greenbuildings", kind: "greenbuildings", rows: checkout.GreenBuildingsRows,
		jobs: folding("greenbuildings"), jvm: on(foldingPeers, "-Xmx1g"), keyColumns: 2, target: 7,
	},
	{
		name: "kmeans", kind: "kmeans", rows: 10_000_000,
		jobs: folding(kmeansJob), jvm: on(foldingPeers, "-Xmx1g"), keyColumns: 1, target: 5,
	},
	{
		name: "kmeans-60m", kind: "kmeans", rows: 60_000_000,
		jobs: folding(kmeansJob), jvm: on(foldingPeers, "-Xmx3g -Xmn340m"), keyColumns: 1, target: 5,
	},
	{
		name: "levenshtein", kind: "levenshtein", rows: 159_624, keyColumns: 1, target: 3,
		jobs: folding("levenshtein --dictionary $input/dictionary.txt --input $input/words.txt"), jvm: on(foldingPeers, "-Xmx1g"),
	},
	{
		name: "logreg", kind: "logreg", rows: 80_000,
		jobs: regression("200", "128m"), jvm: on(foldingPeers, "-Xmx1g"), keyColumns: 1, target: 3,
	},
	{
		// Spark keeps the 1.3 GB of rows on its heap, and Flink beside it.
		name: "logreg-2m", kind: "logreg", rows: 2_000_000,
		jobs: regression("20", "2700m"), jvm: map[string]string{"flink": "-Xmx1g", "spark": "-Xms3g -Xmx3g -Xmn340m"}, keyColumns: 1,
	},
	{
		name: "startup", kind: "wordcount", rows: 13,
		jobs: folding("wordcount"), jvm: on(foldingPeers, "-Xmx1g -XX:TieredStopAtLevel=1"), keyColumns: 1, target: 50,
	},
	{
		name: "streaming-heap", kind: "greenbuildings", rows: checkout.GreenBuildingsRows,
		jobs: streamingOn("heap", "hashmap"), jvm: on(foldingPeers, "-Xmx1g"), keyColumns: 2, target: 5,
	},
	{
		name: "streaming-disk", kind: "greenbuildings", rows: checkout.GreenBuildingsRows,
		jobs: streamingOn("badger", "rocksdb"), jvm: on(foldingPeers, "-Xmx1g"), keyColumns: 2, target: 10,
	},
	{
		// No window closes before the input ends, and there is room for few of them.
		name: "streaming-spilled", kind: "greenbuildings", rows: checkout.GreenBuildingsRows, keyColumns: 2,
		jobs: map[string]string{"sluice": "--mode streaming --state badger --memory 32MiB " + checkpoints + " greenbuildings --max-delay 24h"},
	},
	{
		name: "kafka", kind: "greenbuildings", rows: 20_000_000, inKafka: true, jvm: on(foldingPeers, "-Xms1g -Xmx1g"), target: 2,
		jobs: map[string]string{"sluice": "--mode streaming " + checkpoints + " " + copyJob, "flink": "kafkacopy " + checkpoints},
	},
	nexmark("q0", 5),
	nexmark("q1", 5),
	nexmark("q2", 2),
	nexmark("q3", 4),
	nexmark("q4", 3),
	nexmark("q5", 3),
	nexmark("q6", 1),
	nexmark("q7", 5),
	nexmark("q8", 1),
	inEqualMemory(workload{name: "sort", kind: "sort", rows: 20_000_000, sorted: true}, "sort", tuning{
		flinkManagedMiB: 800,
		spark:           "--split-mib 128 --partition-mib 4 --spark.shuffle.file.buffer 1m",
		sparkSQL:        "--split-mib 1024 --partition-mib 64 --spark.shuffle.file.buffer 256k",
	}),
	inEqualMemory(workload{name: "tpch-q3", kind: "tpch-q3", rows: 3_000_000, keyColumns: 1}, "tpch-q3", tuning{
		flinkManagedMiB: 512,
	}),
	inEqualMemory(workload{name: "pagerank", kind: "pagerank", rows: 10_000_000, keyColumns: 1}, "pagerank --iterations 10", tuning{
		flinkManagedMiB: 864, spark: "--partition-mib 4",
	}),
	inEqualMemory(workload{name: "components", kind: "pagerank", rows: 10_000_000, keyColumns: 1}, "components", tuning{
		flinkManagedMiB: 864, spark: "--partition-mib 4",
	}),
}

const checkpoints = "--checkpoint-dir $scratch --checkpoint-interval 1s"

func streamingOn(sluiceState, flinkState string) map[string]string {
	return map[string]string{
		"sluice": "--mode streaming --state " + sluiceState + " " + checkpoints + " greenbuildings",
		"flink":  "greenbuildings-streaming --state " + flinkState + " " + checkpoints,
	}
}

// regression needs managed memory of twice the rows' size, since Flink gives its cache half.
func regression(rounds, flinkManaged string) map[string]string {
	jobs := folding("logreg --iterations " + rounds)
	jobs["flink"] += " --taskmanager.memory.managed.size " + flinkManaged
	return jobs
}

// foldingPeers run the jobs whose work is all in code written for the job, to
// which the DataFrame API would add nothing.
var foldingPeers = []string{"flink", "spark"}

func folding(job string) map[string]string { return on(append(foldingPeers, "sluice"), job) }

func on(names []string, arguments string) map[string]string {
	bySystem := map[string]string{}
	for _, name := range names {
		bySystem[name] = arguments
	}
	return bySystem
}
