package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"time"
)

func checkpointCost() {
	const rounds, n = 5, 60_000_000
	var with, without []time.Duration
	for range rounds {
		without = append(without, runStreaming("count", 100_000, n, false).elapsed)
		with = append(with, runStreaming("count", 100_000, n, true).elapsed)
	}
	slices.Sort(with)
	slices.Sort(without)
	rate := func(d []time.Duration) string {
		return fmt.Sprintf("%.1f million events/s (%.1f-%.1f)", n/1e6/d[rounds/2].Seconds(), n/1e6/d[rounds-1].Seconds(), n/1e6/d[0].Seconds())
	}
	fmt.Printf("100,000 keys: %s with checkpoints every second, %s with none; they cost %.1f%% (target: 10%%)\n",
		rate(with), rate(without), 100*(1-without[rounds/2].Seconds()/with[rounds/2].Seconds()))
}

func largeState() {
	const keys, n = 20_000_000, 21_000_000
	r := runStreaming("count", keys, n, true, "SLUICE_STATE=badger", "SLUICE_MEMORY=1GiB")
	fmt.Printf("20 million keys on Badger, --memory 1GiB, checkpoints every second: %.2f GiB resident at most (target: 1.3), %.0f events/s\n",
		float64(r.resident)/(1<<30), n/r.elapsed.Seconds())
}

func latency() {
	fmt.Printf("%d events/s, 100,000 keys, checkpoints every second: %s (target: p99 under 10ms)\n",
		eventsPerSecond, bytes.TrimSpace(runStreaming("latency", 100_000, 20*eventsPerSecond, true).output))
}

func runStreaming(job string, keys, events int64, checkpoints bool, variables ...string) outcome {
	folder, err := os.MkdirTemp("", "checkpoints")
	must(err)
	defer os.RemoveAll(folder)
	if variables = append(variables, "SLUICE_MODE=streaming"); checkpoints {
		variables = append(variables, "SLUICE_CHECKPOINT_DIR="+folder, "SLUICE_CHECKPOINT_INTERVAL=1s")
	}
	return run(variables, "-job", job, "-keys", fmt.Sprint(keys), "-events", fmt.Sprint(events))
}
