// Command streaming measures what has no peer beside it: the cost of
// checkpoints, state far larger than memory, and latency. Each run is a process
// of its own, which is this program again with -job.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
)

var (
	only   = flag.String("only", "checkpoints,badger,latency", "the measurements to take")
	job    = flag.String("job", "", "run this job, count or latency, and nothing else")
	keys   = flag.Int64("keys", 100_000, "a job's number of keys")
	events = flag.Int64("events", 0, "a job's number of events")
)

func main() {
	log.SetFlags(0)
	if flag.Parse(); *job == "count" {
		dataflow.Main(countJob)
	} else if *job == "latency" {
		dataflow.Main(latencyJob)
	}
	for name := range strings.SplitSeq(*only, ",") {
		measure := map[string]func(){"checkpoints": checkpointCost, "badger": largeState, "latency": latency}[name]
		if measure == nil {
			log.Fatalf("%q is not one of %s", name, flag.Lookup("only").DefValue)
		}
		measure()
	}
}

func checkpointCost() {
	const rounds, n = 5, 60_000_000
	var with, without []time.Duration
	for range rounds {
		without = append(without, run("count", 100_000, n, false).elapsed)
		with = append(with, run("count", 100_000, n, true).elapsed)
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
	r := run("count", keys, n, true, "SLUICE_STATE=badger", "SLUICE_MEMORY=1GiB")
	fmt.Printf("20 million keys on Badger, --memory 1GiB, checkpoints every second: %.2f GiB resident at most (target: 1.3), %.0f events/s\n",
		float64(r.resident)/(1<<30), n/r.elapsed.Seconds())
}

func latency() {
	fmt.Printf("%d events/s, 100,000 keys, checkpoints every second: %s (target: p99 under 10ms)\n",
		eventsPerSecond, bytes.TrimSpace(run("latency", 100_000, 20*eventsPerSecond, true).output))
}

type outcome struct {
	elapsed  time.Duration
	resident int64
	output   []byte
}

func run(job string, keys, events int64, checkpoints bool, variables ...string) outcome {
	self, err := os.Executable()
	must(err)
	command := exec.Command(self, "-job", job, "-keys", fmt.Sprint(keys), "-events", fmt.Sprint(events))
	command.Env = slices.Concat(os.Environ(), []string{"SLUICE_MODE=streaming"}, variables)
	folder, err := os.MkdirTemp("", "checkpoints")
	must(err)
	defer os.RemoveAll(folder)
	if checkpoints {
		command.Env = append(command.Env, "SLUICE_CHECKPOINT_DIR="+folder, "SLUICE_CHECKPOINT_INTERVAL=1s")
	}
	var summary bytes.Buffer
	command.Stderr = &summary
	began := time.Now()
	output, err := command.Output()
	if log.Print(strings.Join(strings.Fields(summary.String()), " ")); err != nil {
		must(fmt.Errorf("%s: %w", job, err))
	}
	resident := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		resident *= 1024
	}
	return outcome{time.Since(began), resident, output}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
