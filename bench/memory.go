package main

import "fmt"

const (
	equalMemoryMiB  = 1024
	flinkNetworkMiB = 32

	// The sort shuffle is out of reach, since its read buffers would come on top.
	flinkMemory = " --taskmanager.memory.managed.size %dm" +
		" --taskmanager.memory.network.min %dm --taskmanager.memory.network.max %[2]dm" +
		" --taskmanager.network.sort-shuffle.min-parallelism 100000 --taskmanager.network.compression.codec NONE"
)

// A tuning is what suits each peer in a workload of equal memory.
type tuning struct {
	flinkManagedMiB int    // the heap has what this and the network buffers leave
	spark, sparkSQL string // further arguments
}

// inEqualMemory completes a workload in which every system runs job with its
// own operators and in the same memory.
func inEqualMemory(w workload, job string, t tuning) workload {
	w.warmUpRows, w.target = w.rows/100, 3
	w.jobs = map[string]string{
		"sluice":    fmt.Sprintf("--memory %dMiB %s", equalMemoryMiB, job),
		"flink":     job + fmt.Sprintf(flinkMemory, t.flinkManagedMiB, flinkNetworkMiB),
		"spark":     job + " " + t.spark,
		"spark-sql": job + " " + t.sparkSQL,
	}
	w.jvm = map[string]string{
		"flink":     fixedHeap(equalMemoryMiB - t.flinkManagedMiB - flinkNetworkMiB),
		"spark":     fixedHeap(equalMemoryMiB),
		"spark-sql": fixedHeap(equalMemoryMiB),
	}
	return w
}

func fixedHeap(mebibytes int) string { return fmt.Sprintf("-Xms%dm -Xmx%[1]dm", mebibytes) }
